"""Performance: whether the model still works, and what the drift costs before outcomes are in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from psi_xl.analysis.performance import Measured, mature_periods, measured_samples
from psi_xl.history.stored import BASELINE
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.spreadsheet.theme import Style
from psi_xl.workbook import formulas
from psi_xl.workbook import performance_rows as rows
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import outcomes, workings

_CHART_ROWS, _CHART_COLUMNS = 14, 7
_LABEL = (theme.LABEL, 16)


@dataclass
class Judged:
    """The rows that the lights come from. `outlook` has cells of the baseline and the newest."""

    has_target: bool = False
    is_mature: bool = False
    discrimination: Table | None = None
    calibration: Table | None = None
    baseline_gini: Ref | None = None
    outlook: dict[str, tuple[Ref, Ref]] = field(default_factory=dict)


@tab("performance", 80, "analyst")
def write(book: Book, sheet: Sheet) -> Judged:
    if not (samples := list(measured_samples(book.history))):
        return Judged()
    series, words = samples[-1].series, book.words
    has_numbers = any(sample.performance.mean_score is not None for sample in samples)
    direction = (
        "no_score" if not has_numbers else "high_is_good" if series.high_is_good else "high_is_bad"
    )
    book.title(sheet, direction=words(f"performance.{direction}"))
    sheet.frozen = sheet.at(2, 2)
    judged, mature = Judged(), mature_periods(book.history)[-1:]
    if with_target := [s for s in samples if book.history.settings_of(s.series).target]:
        table = _judged(book, sheet, with_target, words("performance.by_period"))
        judged.has_target, judged.is_mature = True, bool(mature)
        _charts(book, sheet, table)
        for sample in mature:
            row, baseline = (table.row(with_target.index(s)) for s in (sample, sample.baseline))
            judged.discrimination = row if sample.discrimination else None
            judged.calibration = row if sample.calibration else None
            judged.baseline_gini = baseline["gini"] if sample.discrimination else None
            _bands(book, sheet, sample)
            if segments := [s for own in outcomes.in_segments(sample) for s in (own.baseline, own)]:
                _judged(book, sheet, segments, words("performance.by_segment", period=sample.key))
    judged.outlook = _outlook(book, sheet, samples)
    return judged


def _cells(book: Book, sample: Measured) -> outcomes.BandCells | None:
    return outcomes.write(book).get((sample.place, sample.key, sample.segment))


def _table(
    book: Book,
    sheet: Sheet,
    samples: Sequence[Measured],
    columns: Mapping[str, tuple[Style, float]],
) -> Table:
    """A row for each sample, with its name."""
    headers = book.headers | book.words.tables["performance_column"]
    table = sheet.table(len(samples), {"period": _LABEL, **columns}, headers)
    for row, sample in zip(table, samples, strict=True):
        label = sample.key or book.words("word.baseline")
        if sample.key == BASELINE and samples[0].place != samples[-1].place:
            label += f" {sample.sample.label}"
        if sample.segment is not None:
            label = f"{book.sentences.segment(sample.segment)} · {label}"
        row.set(period=label)
    return table


def _judged(book: Book, sheet: Sheet, samples: Sequence[Measured], heading: str) -> Table:
    sheet.page_starts.append(sheet.heading(heading).top)
    columns = {
        "rows": (theme.COUNT.carried, 10),
        **{
            key: column
            for key, column in rows.OUTCOMES.items()
            if key != "known" or book.settings.weight
        },
        **(rows.CALIBRATION if any(sample.ratio is not None for sample in samples) else {}),
        **(rows.DISCRIMINATION if any(sample.auc is not None for sample in samples) else {}),
        "remark": (theme.PROSE, 26),
    }
    table = _table(book, sheet, samples, columns)
    for row, sample in zip(table, samples, strict=True):
        baseline, cells = table.row(samples.index(sample.baseline)), _cells(book, sample)
        row.set(
            rows=sample.sample.part(sample.segment).size.rows,
            remark=_remark(book, sample, "auc" in columns),
        )
        rows.put_outcomes(book, row, sample, cells)
        rows.put_calibration(book, row, sample, baseline, cells)
        rows.put_discrimination(book, row, sample, baseline)
    for key in columns.keys() & {"discrimination", "calibration"}:
        formulas.colour_statuses(sheet, table[key])
    return table


def _remark(book: Book, sample: Measured, has_auc: bool) -> str:
    if sample.sample.whole.withheld:
        return book.words("status.too few rows")
    if not sample.performance.known:
        return book.words("performance.no_outcomes")
    if sample.key and not sample.is_mature:
        return book.words("performance.immature", share=f"{sample.known_share:.0%}")
    if has_auc and sample.auc is None:
        return book.words("performance.one_outcome")
    return book.words("performance.partly_known", share=f"{sample.known_share:.0%}") * (
        sample.known_share < 1
    )


def _columns_chart(
    table: Table, place: Ref, title: str, labels: str, keys: Sequence[str], form: str
) -> Chart:
    colors = (theme.BASELINE_BAR, theme.CURRENT_BAR)[-len(keys) :]
    series = [
        Series(table.header(key), table[key], color)
        for key, color in zip(keys, colors, strict=True)
    ]
    return Chart("columns", place, title, table[labels], series, form)


def _charts(book: Book, sheet: Sheet, table: Table) -> None:
    sheet.take()
    place = sheet.take(_CHART_ROWS, width=_CHART_COLUMNS)
    rates = [key for key in ("expected_rate", "bad_rate") if key in table.styles]
    sheet.charts.append(
        _columns_chart(table, place, book.headers["bad_rate"], "period", rates, "0.0%")
    )
    if "gini" in table.styles:
        beside = place.moved(right=_CHART_COLUMNS)
        sheet.charts.append(
            _columns_chart(table, beside, book.headers["gini"], "period", ["gini"], "0.00")
        )


def _bands(book: Book, sheet: Sheet, sample: Measured) -> None:
    """The bad rate by score band. A band is marked if it is worse than a lower-rated neighbour."""
    now, usual, score = (
        _cells(book, sample),
        _cells(book, sample.baseline),
        book.history.score_of(sample.series),
    )
    if not (now and usual and score):
        return
    sheet.page_starts.append(
        sheet.heading(book.words("performance.by_band", period=sample.key)).top
    )
    bins = sample.series.variable(score).bins
    shown = [n for n in range(len(bins)) if sample.bands.known[n] or sample.baseline.bands.known[n]]
    columns = {
        "bin": _LABEL,
        "known_rows": (theme.COUNT, 10),
        "bad": (theme.COUNT, 11),
        "usual_rate": (theme.SHARE, 11),
        "bad_rate": (theme.SHARE, 11),
        "reversal": (theme.WORD, 11),
    }
    table = sheet.table(len(shown), columns, book.headers | book.words.tables["performance_column"])
    ordered = [n for n in shown if bins.roles[n] in ("interval", "level")]
    for place, (row, band) in enumerate(zip(table, shown, strict=True)):
        rates = {
            key: Formula(
                f'IF({cells.known.row(band)}>0,{cells.bad.row(band)}/{cells.known.row(band)},"{formulas.NONE}")'
            )
            for key, cells in (("usual_rate", usual), ("bad_rate", now))
        }
        row.set(
            bin=now.labels.row(band), known_rows=now.known.row(band), bad=now.bad.row(band), **rates
        )
        if place and band in ordered:
            pair, sign = (
                row["bad_rate"].moved(down=-1).to(row["bad_rate"]),
                ">" if _falls(sample, len(ordered)) else "<",
            )
            is_reversed = f"AND(COUNT({pair})=2,{pair.row(1)}{sign}{pair.row(0)})"
            row["reversal"] = Formula(f'IF({is_reversed},{book.say("performance.reversed")},"")')
    sheet.highlight(table["reversal"], f'{table["reversal"].row(0)}<>""', theme.WATCH)
    beside = sheet.at(table.header_row, _CHART_COLUMNS + 1, _CHART_ROWS, _CHART_COLUMNS)
    sheet.charts.append(
        _columns_chart(
            table, beside, book.headers["bad_rate"], "bin", ["usual_rate", "bad_rate"], "0%"
        )
    )
    sheet.next_row = max(sheet.next_row, beside.bottom + 1)


def _falls(sample: Measured, bands: int) -> bool:
    """Whether the bad rate should fall from band to band. For grades, the baseline shows it."""
    if sample.auc is not None:
        return sample.series.high_is_good
    usual, half = sample.baseline.bands, bands // 2
    return sum(usual.bad[:half]) * sum(usual.known[half:bands]) > sum(usual.bad[half:bands]) * sum(
        usual.known[:half]
    )


def _outlook(book: Book, sheet: Sheet, samples: Sequence[Measured]) -> dict[str, tuple[Ref, Ref]]:
    has_rate, cutoff = any(s.expected_bad_rate is not None for s in samples), book.settings.cutoff
    if not (has_rate or any(book.history.score_of(sample.series) for sample in samples)):
        return {}
    sheet.page_starts.append(sheet.heading(book.words("performance.outlook")).top)
    cells = _cells(book, samples[-1]) or _cells(book, samples[-1].baseline)
    if cutoff is not None and cells and cells.cutoffs:
        _cutoff(book, sheet, cutoff, cells.cutoffs)
    rates = ["expected_bad_rate"] * has_rate + ["pass_rate"] * ("Cut_off" in sheet.names)
    columns = {
        "score_psi": (theme.FIGURE, 10),
        "score_status": (theme.WORD, 11),
        "mean_score": (theme.STATISTIC.carried._replace(format="#,##0.000"), 11),
        **dict.fromkeys(rates, (theme.SHARE, 11)),
    }
    table = _table(book, sheet, samples, columns)
    for row, sample in zip(table, samples, strict=True):
        rows.put_outlook(book, row, sample, _cells(book, sample))
        if (score := book.history.score_of(sample.series)) and sample.key != BASELINE:
            block = workings.write(book).blocks[sample.place, None, score]
            row.set(
                score_psi=block.at("psi", sample.key), score_status=block.at("status", sample.key)
            )
    formulas.colour_statuses(sheet, table["score_status"])
    if samples[-1].series is not book.current:
        return {}
    baseline = table.row(samples.index(samples[-1].baseline))
    return {key: (baseline[key], table.row(-1)[key]) for key in rates}


def _cutoff(book: Book, sheet: Sheet, cutoff: float, choices: Ref) -> None:
    cell = sheet.put(
        sheet.line(book.words("performance.cutoff"), theme.LABEL).moved(right=1),
        cutoff,
        theme.NUMBER.input,
    )
    sheet.put(cell.moved(right=1), "  " + book.words("performance.choose"), theme.NOTE)
    sheet.define("Cut_off", cell)
    sheet.define("List_of_cut_offs", choices)
    sheet.validations.append((cell, {"type": "list", "formula1": "List_of_cut_offs"}))
