"""What a column's name suggests that it holds."""

import re
from typing import Literal

Hint = Literal[
    "key", "numbered", "account", "person", "party", "prose", "measure", "date", "outcome"
]

_PARTY = (
    "cust|customer|client|user|member|borrower|applicant|obligor|guarantor|debtor|signer|holder"
    "|spouse|payee|contact"
)
_OWNER = f"{_PARTY}|app|appl|application|acct?|account|card|policy"
_KEY = rf"ids?|uuid|guid|({_OWNER}|loan)_?(id|no|nbr|num|number|key|ref|code)"
# Each is matched against the name as lower-case words joined by "_".
_HINTS: dict[Hint, str] = {
    "key": rf"(^|_)({_KEY}|key|ref|pk|cif|ssn|sin|nino)$|((?<!型)号|号码|编码|序列|客户代码|借据)$",
    # These are in the names of counts and scores too.
    "numbered": rf"(^|_)(no|nbr|num|number)$|(^|_)({_KEY})_",
    "account": rf"(^|_)(\w*phone|mobile|cell|tel|iban|pan|passport|contract|agreement|{_OWNER})"
    r"(_\d)?$|(手机|电话|身份证)\d?$",
    "person": r"^surname$|e_?mail$|^(?!(years|months|days|time|type)_).*address$"
    rf"|(first|last|full|given|family|acct|account|{_PARTY})_?(name|nm)(_[a-z]{{2}})?$"
    r"|姓名|^名字$|户名称?$|人名称$|地址$|邮箱$",
    # These hold either people's names or a few kinds of people.
    "party": rf"^(name|(co|account|card)?_?({_PARTY})|客户|(借款|担保|联系|申请|持卡)人)$",
    "prose": r"(^|_)(comments?|notes?|remarks?|memo|desc|description)$|备注|描述|说明",
    "measure": r"amount|income|salary|balance|limit|score"
    r"|(^|_)(amt|amnt|inc|bal|price|value|debt|assets?|revenue|turnover|exposure|ead|upb|principal"
    r"|payment|points|count|cnt|mortgage|collateral|deposits?|savings|rent|costs?|fees?|spend|sales"
    r"|wages?|total|days|age|since|to_date)(_|$)"
    r"|额|分$|评分|收入|工资|资产|负债|价|本金|消费|存款|天数|月均",
    "date": r"(^|_)(date|dt|timestamp|dob)$|^date_|^(year|month|quarter|period)$"
    r"|日期$|^年份?$|^月份?$|年月日?$",
    "outcome": r"^(is_)?(y|(good_?)?bad(_\d+m)?|gb|fpd\d*|target|label|outcome|overdue"
    r"|default(ed)?|loan_status|creditability)(_flag|_ind)?$|^是否(逾期|违约|坏.*)$|^好坏",
}


def plain_name(name: str) -> str:
    """`LoanNo`, `LOAN NO` and `loan#` all become `loan_no`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.replace("#", " no "))
    return re.sub(r"[\W_]+", "_", spaced).casefold().strip("_")


def hints_of(name: str) -> set[Hint]:
    plain = plain_name(name)
    return {hint for hint, pattern in _HINTS.items() if re.search(pattern, plain)}


def is_named_as_key(name: str) -> bool:
    return bool(hints_of(name) & {"key", "numbered", "account"})
