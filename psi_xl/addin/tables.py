"""The tables that cell functions spill."""

from collections.abc import Mapping
from typing import Any

from psi_xl import limits
from psi_xl.addin.declaration import Failure, Rows
from psi_xl.addin.ranges import Cells
from psi_xl.baseline.guessing import reason_to_leave_out
from psi_xl.errors import InputError
from psi_xl.kernel.column import Column, settle_kind
from psi_xl.kernel.compare import Comparison, compare
from psi_xl.kernel.fit import Rule, profile_of
from psi_xl.kernel.significance import critical_value, degrees_of_freedom, p_value_of_counts
from psi_xl.kernel.stability import Steps, check_floor, status
from psi_xl.sources.population import Profile, match_column
from psi_xl.wording import words_for

VERDICT_HEADERS = ["PSI", "Status", "Critical value"]
_STEP_HEADERS = {
    "bin": "Bin",
    "expected_count": "Expected count",
    "actual_count": "Actual count",
    "expected_share": "Expected share",
    "actual_share": "Actual share",
    "difference": "Difference",
    "ratio": "Ratio",
    "psi": "PSI",
}


def step_rows(comparison: Comparison) -> Rows:
    columns, steps = comparison.table(), comparison.steps
    total = {
        "bin": "Total",
        "expected_count": float(steps.expected.sum()),
        "actual_count": float(steps.actual.sum()),
        "psi": steps.psi,
    }
    return [
        list(_STEP_HEADERS.values()),
        *map(list, zip(*(columns[key] for key in _STEP_HEADERS), strict=True)),
        [total.get(key, "") for key in _STEP_HEADERS],
    ]


def verdict(steps: Steps) -> list[Any]:
    sizes = float(steps.actual.sum()), float(steps.expected.sum())
    critical = critical_value(*sizes, int(degrees_of_freedom(steps.actual, steps.expected)) + 1)
    p_value = float(p_value_of_counts(steps.actual, steps.expected))
    return [steps.psi, status(steps.psi, min(sizes), p_value=p_value), critical]


def refuse_tree(rule: Rule) -> None:
    if rule.method == "tree":
        raise InputError("method 'tree' overstates PSI, so it cannot give a status.")


def ranking(
    actual: Mapping[str, Cells], expected: Mapping[str, Cells], rule: Rule, floor: float
) -> Rows:
    """Variables that failed, then the others by PSI, then the columns that were left out."""
    refuse_tree(rule)
    check_floor(floor)
    limits.VARIABLES.check(len(expected), "expected")
    partners = {name: match_column(name, list(actual)) for name in expected}
    if not any(partners.values()):
        raise InputError("actual and expected have no header in common.")
    failed: Rows = []
    ranked: Rows = []
    left_out = {name: "not_in_baseline" for name in actual if name not in partners.values()}
    for name, partner in partners.items():
        if partner is None:
            failed.append([name, Failure.VALUE, "actual has no such column.", ""])
            continue
        try:
            baseline = expected[name].column("expected")
            # One variable alone was chosen by the user, whatever it looks like.
            if len(expected) > 1 and (reason := reason_to_leave_out(name, _profile(baseline))):
                left_out[name] = reason
                continue
            steps = compare(actual[partner].column("actual"), baseline, rule, floor).steps
            ranked.append([name, *verdict(steps)])
        except InputError as error:
            failed.append([name, Failure.VALUE, str(error), ""])
    ranked.sort(key=lambda row: -row[1])
    notes = [
        [name, "", f"left out: {words_for('en')(f'left_out.{why}').lower()}", ""]
        for name, why in left_out.items()
    ]
    return [["Variable", *VERDICT_HEADERS], *failed, *ranked, *notes]


def _profile(baseline: Column) -> Profile:
    try:
        baseline = settle_kind(baseline)
    except InputError as error:
        raise InputError(f"expected {error}.") from None
    return profile_of(baseline, Rule())
