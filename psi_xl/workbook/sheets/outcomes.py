"""Outcomes: the counts by score band and by cut-off that Performance is worked out from."""

from dataclasses import dataclass

from psi_xl.analysis.performance import Measured, mature_periods, measured_samples
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook.book import Book, tab

_RATE = theme.SHARE._replace(format="0.00%")
_STEPS = ("weight", "known", "bad", "rate")


@dataclass
class BandCells:
    """One sample's column. `rate` is the bad rate to expect, and `passes` go by `cutoffs`."""

    labels: Ref
    weight: Ref
    known: Ref
    bad: Ref
    rate: Ref
    cutoffs: Ref | None = None
    passes: Ref | None = None


# By a series' place, a sample's key and a segment.
Outcomes = dict[tuple[int, str, str | None], BandCells]


def in_segments(sample: Measured) -> list[Measured]:
    """A period's segments that have outcomes."""
    found = (Measured(sample.history, sample.place, sample.key, s) for s in sample.series.segments)
    return [each for each in found if each.performance.known]


@tab("outcomes", 135, "validator", is_workings=True)
def write(book: Book, sheet: Sheet) -> Outcomes:
    samples, found = [s for s in measured_samples(book.history) if s.bands.weight], Outcomes()
    if samples:
        book.title(sheet)
        sheet.frozen = sheet.at(2, 3)
    for place in dict.fromkeys(sample.place for sample in samples):
        own = [sample for sample in samples if sample.place == place]
        sheet.heading(book.words("trend.against", baseline=own[0].series.baseline.sample.label))
        found |= _counts(book, sheet, own)
    for judged in mature_periods(book.history)[-1:]:
        for sample in in_segments(judged):
            sheet.heading(book.sentences.segment(sample.segment))
            found |= _counts(book, sheet, [s for s in (sample.baseline, sample) if s.bands.weight])
    return found


def _counts(book: Book, sheet: Sheet, samples: list[Measured]) -> Outcomes:
    words, series = book.words, samples[0].series
    score, bands = book.history.score_of(series), len(samples[0].bands.weight)
    labels = (
        book.sentences.bins(book.results.by_key[samples[0].place, None, score])
        if score
        else [words("word.all_segments")] * bands
    )
    cutoffs = sorted({cutoff for sample in samples for cutoff in sample.pass_rates})
    columns = {"step": (theme.LABEL, 30), "bin": (theme.LABEL, 20)}
    names = [sample.key or words("word.baseline") for sample in samples]
    table = book.period_table(sheet, len(_STEPS) * bands + len(cutoffs), columns, names)
    steps = [words(f"outcomes.{step}") for step in _STEPS for _ in labels]
    sheet.fill(table.table["step"], steps + [words("outcomes.passes")] * len(cutoffs), theme.LABEL)
    sheet.fill(table.table["bin"], [*labels * len(_STEPS), *cutoffs], theme.LABEL)
    found: Outcomes = {}
    for column, sample in enumerate(samples):
        whole = table.periods.column(column)
        cells = BandCells(
            table.table["bin"].row(0, bands),
            *(whole.row(n * bands, bands) for n in range(len(_STEPS))),
        )
        found[sample.place, sample.key, sample.segment] = cells
        for step in _STEPS[:-1]:
            sheet.fill(getattr(cells, step), getattr(sample.bands, step), theme.COUNT.carried)
        if sample.band_rates is not None and sample.uses_pd:
            sheet.fill(cells.rate, sample.band_rates.tolist(), _RATE.carried)
        elif sample.band_rates is not None:
            sheet.fill(cells.rate, _baseline_rates(next(iter(found.values()))), _RATE)
        if cutoffs:
            cells.cutoffs, cells.passes = (
                part.row(-len(cutoffs), len(cutoffs)) for part in (table.table["bin"], whole)
            )
            sheet.fill(
                cells.passes,
                [sample.pass_rates.get(cutoff, "–") for cutoff in cutoffs],
                _RATE.carried,
            )
    return found


def _baseline_rates(baseline: BandCells) -> list[Formula]:
    """A band with no outcomes in the baseline gets the rate of all."""
    overall = f"SUM({baseline.bad:$})/SUM({baseline.known:$})"
    pairs = zip(baseline.known.cells(), baseline.bad.cells(), strict=True)
    return [Formula(f"IF({known:$c}>0,{bad:$c}/{known:$c},{overall})") for known, bad in pairs]
