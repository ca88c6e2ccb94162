"""The queries. Each covers any number of variables in one pass, and none knows a rule for bins."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import ibis

from psi_xl import limits
from psi_xl.sources.population import COMMON_SHARE

PLAIN_NUMBER = r"^ *-?(0|[1-9][0-9]{0,16})([.][0-9]+)? *$"
# How many odd texts of a withheld column come back, to tell NA among numbers from an identifier.
_FEW_WORDS = 5


def exact(number: float) -> Any:
    """A double by way of its text. As a literal, some engines would take it for a decimal."""
    return ibis.literal(repr(number)).cast("float64")


def stacked(table: Any, values: Sequence[Any], weight: Any, **keys: Any) -> Any:
    """The rows and the weight of each value of each variable, by `keys`."""
    return _grouped(_long(table, weight, keys, value=values), [*keys, "variable", "value"])


def stacked_cells(
    table: Any, values: Sequence[Any], cells: Sequence[Any], weight: Any, slot: Any
) -> Any:
    """`stacked` by cell. A value comes back too if it is common in its slot."""
    long = _long(table, weight, {"slot": slot}, value=values, cell=cells)
    long = long.filter(long.slot.notnull(), long.cell.notnull())
    counts = _grouped(long, ["slot", "variable", "cell", "value"])
    in_slot = counts.rows.sum().over(ibis.window(group_by=["slot", "variable"]))
    is_common = (counts.rows > 1) & (counts.rows >= in_slot * exact(COMMON_SHARE))
    shown = counts.mutate(value=is_common.ifelse(counts.value, ibis.null("float64")))
    return shown.group_by(["slot", "variable", "cell", "value"]).aggregate(
        rows=shown.rows.sum(), weight=shown.weight.sum()
    )


def _long(table: Any, weight: Any, keys: Mapping[str, Any], **columns: Sequence[Any]) -> Any:
    """A row for each row and variable. Each of `columns` has an expression for each variable."""
    places = range(len(columns["value"]))
    named = {f"{name}{n}": found[n] for name, found in columns.items() for n in places}
    wide = table.select(weight=weight, **keys, **named)
    long = wide.mutate(variable=ibis.literal(list(places), "array<int32>").unnest())
    picked = {
        name: long.variable.cases(*((n, long[f"{name}{n}"]) for n in places)) for name in columns
    }
    return long.select(*keys, "variable", "weight", **picked)


def _grouped(long: Any, keys: Sequence[str]) -> Any:
    return long.group_by(keys).aggregate(rows=long.count(), weight=long.weight.sum())


def cell_of(number: Any, cuts: Sequence[float], names: Sequence[int] = ()) -> Any:
    """How many of the ascending `cuts` lie below a number, by halving; -1 if it is missing.

    `names` gives another answer for each of these, with that for a missing number last.
    """
    answers = names or [*range(len(cuts) + 1), -1]

    def search(low: int, high: int) -> Any:
        middle = (low + high) // 2
        if len(set(answers[low : high + 1])) == 1:
            return ibis.literal(answers[low], "int32")
        return (number <= exact(cuts[middle])).ifelse(search(low, middle), search(middle + 1, high))

    return number.isnull().ifelse(ibis.literal(answers[-1], "int32"), search(0, len(cuts)))


def looked_up(text: Any, numbers: Mapping[str, int], otherwise: Any) -> Any:
    spellings = defaultdict(list)
    for spelling, number in numbers.items():
        spellings[number].append(spelling)
    cases = [(text.isin(found), ibis.literal(n, "int32")) for n, found in spellings.items()]
    return ibis.cases(*cases, else_=otherwise) if cases else otherwise


def crossed(
    table: Any, bins: Sequence[Any], leads: Mapping[int, Sequence[int]], weight: Any, slot: Any
) -> Any:
    """The weight in each pair of bins: of a slot's `leads`, and of every variable."""
    places, all_leads = range(len(bins)), sorted({lead for own in leads.values() for lead in own})
    wide = table.select(weight=weight, slot=slot, **{f"bin{n}": bins[n] for n in places})
    wide = wide.filter(wide.slot.notnull())
    led = wide.mutate(lead=ibis.literal(all_leads, "array<int32>").unnest())
    pairs = [place * len(bins) + lead for place, own in leads.items() for lead in own]
    led = led.filter((led.slot * len(bins) + led.lead).isin(pairs))
    led = led.mutate(lead_bin=led.lead.cases(*((n, led[f"bin{n}"]) for n in all_leads)))
    long = led.mutate(variable=ibis.literal(list(places), "array<int32>").unnest())
    long = long.mutate(bin=long.variable.cases(*((n, long[f"bin{n}"]) for n in places)))
    keys = ["slot", "lead", "lead_bin", "variable", "bin"]
    return long.group_by(keys).aggregate(weight=long.weight.sum())


def thinned(counts: Any, bins: Sequence[int], one_row: float, fine_bins: int) -> Any:
    """Of each variable's values in each `part`, those that an edge can come from."""
    counts = counts.filter(counts.value.notnull(), counts.weight > 0)
    keys = ["variable", "part"]
    whole, in_order = ibis.window(group_by=keys), ibis.window(group_by=keys, order_by="value")
    so_far = ibis.cumulative_window(group_by=keys, order_by="value")
    running = counts.mutate(
        cumulative=counts.weight.sum().over(so_far),
        cumulative_rows=counts.rows.sum().over(so_far),
        following=counts.weight.lead().over(in_order).fill_null(0),
        place=ibis.row_number().over(in_order),
        total=counts.weight.sum().over(whole),
        heaviest=counts.weight.max().over(whole),
        all_rows=counts.rows.sum().over(whole),
        distinct_values=counts.value.count().over(whole),
        bins=counts.variable.cases(*enumerate(bins)),
    )

    def holds_a_quantile(steps: Any, cumulative: Any, total: Any) -> Any:
        # With a margin of two rows, for interpolation and for rounding in the running weight.
        low = (cumulative - running.weight) / one_row - 2
        high = (cumulative + running.following) / one_row + 2
        last = ibis.greatest(total / one_row - 1, 1)
        return (high * steps / last).floor() > (low * steps / last).floor()

    # Beside a heavy value, the edges are quantiles of the others.
    others = running.total - running.heaviest
    among_others = running.cumulative - (running.cumulative > others).ifelse(running.heaviest, 0)
    steps = ibis.greatest(
        ibis.least(running.bins, 4), (running.bins * others / running.total).floor()
    )
    kept = running.filter(
        # A value may stand in several precisions.
        (running.place <= 3 * running.bins)
        | (running.place >= running.distinct_values - 2)
        | holds_a_quantile(running.bins, running.cumulative, running.total)
        | holds_a_quantile(fine_bins, running.cumulative, running.total)
        | ((others < running.total / 3) & holds_a_quantile(steps, among_others, others))
    )
    columns = (*keys, "value", "cumulative", "cumulative_rows", "all_rows", "distinct_values")
    return kept.select(columns).order_by([*keys, "value"])


def levels(counts: Any, named: Sequence[int]) -> Any:
    """Each variable's levels. Those of a column that is nearly all unique are withheld, as NULL."""
    counts = counts.filter(counts.value.notnull())
    counts = counts.group_by(["variable", "value"]).aggregate(
        rows=counts.rows.sum(), weight=counts.weight.sum(), spread=counts.count()
    )
    whole = ibis.window(group_by="variable")
    is_word = ~counts.value.re_search(PLAIN_NUMBER)
    sized = counts.mutate(
        is_word=is_word,
        levels=counts.value.count().over(whole),
        all_rows=counts.rows.sum().over(whole),
        once=(counts.rows == 1).ifelse(1, 0).sum().over(whole),
        words=is_word.ifelse(1, 0).sum().over(whole),
    )
    is_unique = (sized.once > 0.9 * sized.all_rows) & (sized.once > 20)
    is_unique &= ~sized.variable.isin([-1, *named])
    is_withheld = is_unique | (sized.levels > limits.LEVELS.most)
    is_shown = ~is_withheld | (sized.is_word & (sized.words <= _FEW_WORDS))
    shown = sized.select(
        "variable",
        "rows",
        "weight",
        "words",
        "spread",
        value=is_shown.ifelse(sized.value, ibis.null("string")),
    )
    return shown.group_by(["variable", "value", "words"]).aggregate(
        rows=shown.rows.sum(), weight=shown.weight.sum(), spread=shown.spread.sum()
    )
