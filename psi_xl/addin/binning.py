"""The arguments that say how to bin, and edges that can be kept in cells."""

from psi_xl.addin.headers import samples
from psi_xl.addin.ranges import Block
from psi_xl.errors import InputError
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Column, Levels, as_column, clean_text
from psi_xl.kernel.edges import typeable
from psi_xl.kernel.fit import BINS, Rule
from psi_xl.kernel.given_counts import are_shares_for_a_sample

# How many slacks under a value its lower edge lies, so as not to count as that value.
_CLEARANCE = 2
_MOST_SHARES = 50


def rule_of(bins: Block | None, method: str, special: Block | None) -> Rule:
    """One cell of `bins` is a count. More cells are edges, even if only one is filled."""
    values = () if special is None else _special_values(special)
    if bins is None:
        return Rule.of(BINS, method, values)
    return Rule.of(bins.number() if bins.is_one_cell else samples(bins)[0].column, method, values)


def _special_values(special: Block) -> list[float | str]:
    cells = [value for each in special.columns for value in each.values if value is not None]
    values: list[float | str] = []
    for value in cells:
        column = as_column([value], "special")
        values.append(clean_text(value) if isinstance(column, Levels) else float(column[0]))
    is_headed = len(values) > 1 and all(isinstance(value, float) for value in values[1:])
    return values[1:] if is_headed and samples(special)[0].header else values


def refuse_shares(actual: Column, expected: Column) -> None:
    """Shares by bin, taken for samples, would give a plausible and meaningless PSI."""
    if isinstance(actual, Levels) or isinstance(expected, Levels):
        return
    is_short = 1 < len(actual) == len(expected) <= _MOST_SHARES
    if is_short and are_shares_for_a_sample(actual) and are_shares_for_a_sample(expected):
        raise InputError(
            "actual and expected each add up to 100%, so they are shares by bin, not samples. "
            "Use PSI_COUNTS."
        )


def edges_of(bins: Bins) -> list[float]:
    """Edges that count as `bins` do. A value with a bin of its own gets an edge on each side."""
    if bins.kind == "text" or bins.is_blank:
        raise InputError("expected holds no numbers, so it has no edges.")
    under = [typeable(value - _CLEARANCE * bins.tolerance.at(value)) for value in bins.values]
    return sorted({*bins.edges, *under, *(typeable(value, keep=value) for value in bins.values)})
