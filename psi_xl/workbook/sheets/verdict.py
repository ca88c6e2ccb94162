"""The sentences on top of the Summary, from its facts and its ranked table."""

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, Table, words_formula
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book


def write_caveats(book: Book, sheet: Sheet, line: Ref, facts: dict[str, Ref]) -> None:
    """What the verdict on the newest period's whole population does not cover."""
    words, rows = book.words, book.history.runs[-1].rows
    counts: dict[str, object] = dict(facts)
    shown: list[str] = [key for key in ("others", "segments", "warnings") if key in facts]
    conditions = {key: f"{facts[key]}>0" for key in shown}
    # With no breach, the verdict itself says how many variables were not judged.
    breaches = f"{facts['act']}+{facts['watch']}"
    counts["unjudged"] = f"{len(book.variables)}-({breaches}+{facts['stable']})"
    conditions["unjudged"] = f"AND({breaches}>0,{counts['unjudged']}>0)"
    if "no_period" in facts:
        conditions["no_period"] = f"{facts['no_period']}>=Warning_share*{rows.get('compared', 0)}"
    conditions["checks"] = f"{facts['checks']}<>{words_formula(words('checks.passes'))}"
    parts = (
        f'IF({condition},{words_formula(words.template(f"caveat.{key}"), count=counts[key])},"")'
        for key, condition in conditions.items()
    )
    style = theme.PLAIN._replace(color=theme.WATCH.color, bold=True)
    sheet.put(line, Formula("&".join(parts)), style)


def write_verdicts(
    book: Book,
    sheet: Sheet,
    lines: Ref,
    table: Table,
    facts: dict[str, Ref],
    period: Ref,
    caveats: Ref,
) -> None:
    words, count = book.words, len(book.variables)
    act, watch, stable = facts["act"], facts["watch"], facts["stable"]
    # With a score on top, the variable that moved most is the one below it.
    top = table.row(lines.height - 1)
    blanks = {
        "act": act,
        "watch": watch,
        "unjudged": f"{count}-{stable}",
        "count": count,
        "period": period,
        "top": top["variable"],
        "psi": f'IFERROR({formulas.fixed(top["psi"], 3)},"")',
    }

    def say(key: str, **changes: object) -> Formula:
        return words_formula(words.template(f"verdict.{key}"), **(blanks | changes))

    moved = say("characteristic" if lines.height > 1 else "moved")
    overall = (
        f"IF({act}+{watch}>0,IF({act}=0,{say('watch')},IF({watch}=0,{say('act')},{say('both')}))&{moved},"
        f"IF({stable}={count},{say('stable')},{say('unjudged')}))"
    )
    line = lines.row(-1)
    if book.score:
        score, headline = table.row(0), lines.row(0)
        psi = f"IFERROR({formulas.fixed(score['psi'], 3)},{score['psi']})"
        sheet.put(
            headline,
            say("score", top=score["variable"], status=score["status"], psi=psi),
            theme.VERDICT,
        )
        # A stable score is green only if nothing below it needs a look.
        rest = f'OR({stable:$}<{count},{caveats:$}<>"")'
        sheet.highlight(headline, f"AND({score['status']:$}=Status_stable,{rest})", theme.UNKNOWN)
        formulas.colour_statuses(sheet, headline, f"{score['status']:$}")
        if lines.height > 1:
            sheet.put(line, Formula(overall), theme.VERDICT._replace(size=11))
        return
    sheet.put(line, Formula(overall), theme.VERDICT)
    sheet.highlight(line, f"{act:$}>0", theme.ACT)
    sheet.highlight(line, f"{watch:$}>0", theme.WATCH)
    sheet.highlight(line, f'AND({stable:$}={count},{caveats:$}="")', theme.GOOD)
    sheet.highlight(line, "TRUE", theme.UNKNOWN)
