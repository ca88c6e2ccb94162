"""The monitoring workbook: write its sheets, calculate them, check them, seal them."""

from psi_xl.analysis.results import Figures
from psi_xl.analysis.review import KEY_FIELDS, NOTE_FIELDS, SIGN_OFF_FIELDS, Review
from psi_xl.errors import PsiXlError
from psi_xl.history.embedding import Values
from psi_xl.history.stored import FORMAT
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.spreadsheet.grid import Formula, Ref, without_cycle_collection
from psi_xl.spreadsheet.package import package
from psi_xl.workbook.agreement import STEPS, disagreements
from psi_xl.workbook.book import SHEETS, Book
from psi_xl.workbook.record import Layout, Place, Record, SeriesRows, ValueCells, record_sheet
from psi_xl.workbook.seal import checksums_of, seal, sums_of
from psi_xl.workbook.sheets import (
    about,
    binning,
    checks,
    explore,
    performance,
    quality,
    ranking,
    review,
    scorecard,
    segments,
    settings,
    summary,
    trend,
    values,
    variables,
    workings,
)


@without_cycle_collection()
def build_workbook(figures: Figures, embedded: Values, notes: Review) -> bytes:
    book = Book(figures)
    inputs = settings.write(book)
    embeddings = values.write(book, embedded)
    worked = workings.write(book, inputs, embeddings)
    details = variables.write(book, worked)
    ranked = ranking.write(book, worked, inputs, details.headings)
    lookups = book.sheet("lookups")
    lookups.frozen = lookups.at(2)
    explore.write(book, worked, inputs, lookups)
    for sheet in (quality, performance, scorecard, binning):
        sheet.write(book, worked)
    trends, statuses = trend.write(book, worked, inputs, ranked)
    reviewed = review.write(book, notes)
    sources = summary.Sources(
        period=worked.newest_label,
        ranking=ranked,
        trend=trends,
        statuses=statuses,
        checks=checks.write(book, worked, inputs, details),
        open_actions=reviewed.open_actions,
        segments=segments.write(book, worked, inputs, lookups),
    )
    summary.write(book, sources, lookups)
    about.write(book, embedded)

    sheets = [book.sheets[key] for key in SHEETS if key in book.sheets]
    layout = _layout(book, inputs, worked, embedded, embeddings, reviewed)
    sheets.append(record_sheet(Record(FORMAT, book.history, layout), book.words))
    calculated = Calculated.of(sheets)
    for cell, problem in disagreements(figures, layout, calculated):
        raise PsiXlError(f"Nothing was written, because a formula is wrong. {cell}: {problem}.")
    return package(sheets, calculated, book.words("word.report"))


def _place(cell: Ref) -> Place:
    return cell.top, cell.left


def _layout(
    book: Book,
    inputs: settings.SettingsCells,
    worked: workings.Workings,
    embedded: Values,
    embeddings: values.Embeddings,
    reviewed: review.ReviewCells,
) -> Layout:
    headers = (
        *KEY_FIELDS,
        *review.FIGURE_FIELDS,
        *NOTE_FIELDS,
        "signed_period",
        *SIGN_OFF_FIELDS,
    )
    counts = {"workings": _counts(book, worked)}
    return Layout(
        sheets={key: sheet.name for key, sheet in book.sheets.items()},
        names={name: cells for s in book.sheets.values() for name, cells in s.names.items()},
        inputs={key: _place(cell) for key, cell in inputs.inputs.items()},
        thresholds={
            name: (_place(row["own_watch"]), _place(row["own_act"]))
            for name, row in inputs.by_variable.items()
        },
        statuses=book.words.tables["status"],
        review_headers={key: book.headers[key] for key in headers},
        period_columns={p: n for n, p in enumerate(book.all_periods, workings.FIRST_PERIOD)},
        series=[
            SeriesRows(
                *key,
                {name: block.rows[step].top for name, step in STEPS.items() if step in block.rows},
            )
            for key, block in worked.blocks.items()
        ],
        embedded=list(embedded),
        values=[
            ValueCells(*part, name, _place(e.cells), e.cells.height, e.ordinary, sums_of(e.numbers))
            for (part, name), e in embeddings.items()
        ],
        seals={
            key: seal(sheet, counts.get(key, {}))
            for key, sheet in book.sheets.items()
            if key != "review"
        },
        review_breaches=reviewed.breaches,
        review_checksums=checksums_of(book.sheets["review"]),
    )


def _counts(book: Book, worked: workings.Workings) -> dict[Place, float]:
    """The counts that formulas give. Sums of weights are left out: they vary in the last digit."""
    counts: dict[Place, float] = {}
    for block in () if book.settings.weight or book.settings.binned else worked.blocks.values():
        track = book.history.tracks[block.track]
        for key, sample in track.samples.items():
            cells, tally = (
                block.at("count", key),
                sample.part(block.segment).tallies.get(block.variable.name),
            )
            if tally and isinstance(worked.sheet.cells[_place(cells)][0], Formula):
                counts.update(zip(cells.places(), tally.counts, strict=True))
    return counts
