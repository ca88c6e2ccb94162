"""Lookups: the way from Explore's drop-downs to cells of Workings, and the data of its charts.

It reads Explore through names, such as Chosen_variable and Step_terms, which Explore defines.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from psi_xl.analysis.figures import places_of
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import explaining, formulas
from psi_xl.workbook.book import Book, PeriodTable, tab
from psi_xl.workbook.sheets import settings, workings
from psi_xl.workbook.step_table import if_shown

CHARTED_BINS = 12
# The cells of Explore's step table that are read here, each under the name Step_<key>.
STEP_CELLS = ("actual", "expected", "share", "expected_share", "terms", "places", "labels")
_STEPS = (
    "count",
    "total",
    "rows",
    "effective",
    "outside",
    "new_levels",
    "psi",
    "p_value",
    "status",
)
_PLACE = (theme.NUMBER, 11)


@dataclass
class Chosen:
    """What the drop-downs chose. `block` has the rows of its steps in Workings."""

    names: dict[str, Ref]
    block: Table
    column: Ref
    are_known: str
    most_bins: int

    def cell(self, step: str, column: int | None = None, offset: str = "") -> str:
        """A cell of the chosen block, in the chosen period unless `column` is given."""
        across = column or f"{self.column:$}"
        return f"INDEX(Workings_cells,{self.block[f'row_{step}']:$}{offset},{across})"


@dataclass
class Lookups:
    chosen: Chosen
    figures: Table
    charted: Table
    trend: PeriodTable
    mix: PeriodTable


@tab("lookups", 210, "nobody", is_workings=True)
def write(book: Book, sheet: Sheet) -> Lookups:
    book.title(sheet)
    sheet.frozen = sheet.at(2)
    chosen = _chosen(book, sheet)
    figures, charted = _figures(book, sheet, chosen), _charted_bins(book, sheet, chosen.most_bins)
    return Lookups(
        chosen, figures, charted, _trend(book, sheet, chosen), _mix(book, sheet, chosen, charted)
    )


def write_list(book: Book, sheet: Sheet, key: str, labels: Sequence[str]) -> Table:
    """Returns the row that repeats the chosen entry. Its `match` is 0 if there is none."""
    sheet.heading(book.words(f"lookups.{key}"))
    layout = {key: (theme.LABEL, 22), "match": _PLACE, "loose_match": _PLACE}
    whole = sheet.table(len(labels) + 1, layout, book.headers)
    table, chosen = whole.row(0, len(labels)), whole.row(-1).as_total()
    for place, (row, label) in enumerate(zip(table, labels, strict=True), 1):
        # MATCH would take web for Web, and * for any text.
        exact = f"IF(EXACT({row[key]},Chosen_{key}),{place},0)"
        loose = f"IF(EXACT(LOWER({row[key]}),LOWER(TRIM(Chosen_{key}))),{place},0)"
        row.set(**{key: label}, match=Formula(exact), loose_match=Formula(loose))
    exact, loose = (f"MAX({table[column]})" for column in ("match", "loose_match"))
    chosen.set(
        match=Formula(f"IF({exact}>0,{exact},{loose})"), **{key: table[key].pick(_place(chosen))}
    )
    sheet.define(f"List_of_{key}s", table[key])
    return chosen


def _place(chosen: Table) -> str:
    return f"MAX({chosen['match']:$},1)"


def _chosen(book: Book, sheet: Sheet) -> Chosen:
    worked, series = workings.write(book), book.current
    last_column = worked.columns[book.all_periods[-1]]
    sheet.define("Workings_cells", worked.sheet.at(1, 1, worked.sheet.next_row, last_column))
    segments = [None, *series.segments]
    lists = {"variable": [book.label(v.name) for v in book.variables], "period": series.labels}
    lists |= {"segment": list(map(book.sentences.segment, segments))} if series.segments else {}
    picked = {key: write_list(book, sheet, key, labels) for key, labels in lists.items()}

    sheet.heading(book.words("lookups.columns"))
    columns = sheet.table(len(series.labels) + 1, {"column": _PLACE}, book.headers)
    listed = sheet.fill(
        columns["column"].row(0, len(series.labels)),
        [worked.columns[p] for p in series.labels],
        theme.NUMBER,
    )
    column = sheet.put(
        columns["column"].row(-1), listed.pick(_place(picked["period"])), theme.NUMBER.total
    )

    place = _place(picked["variable"])
    if "segment" in picked:
        place = f"({_place(picked['segment'])}-1)*{len(book.variables)}+{place}"
    # The segment's own column is followed for the whole population only.
    blocks = [
        worked.blocks.get((worked.current, segment, variable.name)) or worked.of(variable.name)
        for segment in segments
        for variable in book.variables
    ]
    block = _blocks(book, sheet, blocks, place)
    names = {key: block[key] if key == "segment" else row[key] for key, row in picked.items()}
    are_known = "MIN({})>0".format(",".join(f"{row['match']:$}" for row in picked.values()))
    return Chosen(names, block, column, are_known, max(len(b.results.counts.bins) for b in blocks))


def _blocks(book: Book, sheet: Sheet, blocks: Sequence[workings.Block], place: str) -> Table:
    sheet.heading(book.words("lookups.series"))
    steps = book.words.tables["figure"] | book.words.tables["step"]
    rows = {f"row_{step}": book.words("lookups.row_of", step=steps[step]) for step in _STEPS}
    layout = {
        "variable": (theme.LABEL, 24),
        "segment": (theme.LABEL, 11),
        **dict.fromkeys(
            [*rows, *places_of(blocks[0].results.counts), "watch_from", "act_from"], _PLACE
        ),
    }
    whole = sheet.table(len(blocks) + 1, layout, book.headers | rows)
    table, chosen = whole.row(0, len(blocks)), whole.row(-1).as_total()
    for row, block in zip(table, blocks, strict=True):
        _, segment, name = block.results.key
        watch, act = settings.write(book).limits(name)
        row.set(
            variable=book.label(name),
            segment=book.sentences.segment(segment),
            watch_from=Formula(watch),
            act_from=Formula(act),
            **{f"row_{step}": block.rows[block.step_for(step)].top for step in _STEPS},
            **places_of(block.results.counts),
        )
    chosen.set(**{key: table[key].pick(place) for key in layout})
    return chosen


def _figures(book: Book, sheet: Sheet, chosen: Chosen) -> Table:
    sheet.heading(book.words("lookups.figures"))
    columns = {
        "n": (theme.COUNT, 24),
        "m": (theme.COUNT, 11),
        "freedom": _PLACE,
        "bins_shown": _PLACE,
    }
    found = sheet.table(
        1, columns | {k: (s, min(w, 24)) for k, (s, w) in explaining.COLUMNS.items()}, book.headers
    )
    unknown = words_formula(book.words("explore.unknown"))
    total, expected_total = chosen.cell("total"), chosen.cell("total", workings.EXPECTED)
    judged = {
        "rows": chosen.cell("rows"),
        "expected_rows": chosen.cell("rows", workings.EXPECTED),
        **{key: found[key] for key in ("psi", "p_value")},
        **{key: chosen.block[f"{key}_from"] for key in ("watch", "act")},
    }
    # Workings has no status for a segment's earlier periods.
    worked = f'IF(ISNUMBER({found["psi"]}),{formulas.figure("status", judged)},"{formulas.NONE}")'
    status = f'IF({chosen.cell("status")}<>"",{chosen.cell("status")},{worked})'
    found.set(
        n=Formula(chosen.cell("effective")),
        m=Formula(chosen.cell("effective", workings.EXPECTED)),
        freedom=Formula("MAX(COUNT(Step_places)-COUNTIFS(Step_expected,0,Step_actual,0)-1,1)"),
        bins_shown=Formula(f"IF(ISNUMBER({found['psi']}),{chosen.block['missing_place']},0)"),
        psi=Formula(f'IF({chosen.are_known},{chosen.cell("psi")},"{formulas.NONE}")'),
        status=Formula(f"IF({chosen.are_known},{status},{unknown})"),
        p_value=Formula(chosen.cell("p_value")),
        outside_share=Formula(f"IF({total}>0,N({chosen.cell('outside')})/{total},0)"),
        new_levels=Formula(f'{chosen.cell("new_levels")}&""'),
        **{key: chosen.block[key] for key in ("missing_place", "new_place", "last_interval")},
    )
    cells = {
        **{key: f"Step_{key}" for key in STEP_CELLS},
        **{key: found[key] for key in ("n", "m", "freedom")},
        "total": total,
        "expected_total": expected_total,
        **{key: chosen.block[f"{key}_from"] for key in ("watch", "act")},
    }
    explaining.explain(found, cells, book.words)
    return found


def _charted_bins(book: Book, sheet: Sheet, most_bins: int) -> Table:
    """The bins that add most to PSI, in their own order. A chart has a fixed number of places."""
    sheet.heading(book.words("lookups.order"))
    order = sheet.table(
        most_bins, dict.fromkeys(("sort_key", "rank", "charted"), _PLACE), book.headers
    )
    for place, row in enumerate(order, 1):
        key, term = row["sort_key"], f"INDEX(Step_terms,{place})"
        so_far = f"SUMPRODUCT(--({order['rank'].row(0):$}:{row['rank'].address()}<={CHARTED_BINS}))"
        row.set(
            sort_key=Formula(f'IF({term}="",-1,ROUND({term},9))'),
            rank=formulas.rank(key, order["sort_key"]),
            charted=Formula(f"IF(AND({key}>=0,{row['rank']}<={CHARTED_BINS}),{so_far},0)"),
        )
    sheet.heading(book.words("lookups.charted"))
    columns = {
        "bin": (theme.LABEL, 24),
        "place": _PLACE,
        "expected_share": (theme.SHARE, 11),
        "actual_share": (theme.SHARE, 11),
        "contribution": (theme.STEP, 12),
    }
    charted = sheet.table(min(CHARTED_BINS, most_bins), columns, book.headers)
    sources = {
        "bin": "labels",
        "expected_share": "expected_share",
        "actual_share": "share",
        "contribution": "terms",
    }
    for place, row in enumerate(charted, 1):
        row.set(
            place=Formula(f'IFERROR(MATCH({place},{order["charted"]:$},0),"")'),
            **{
                key: if_shown(row)(f"INDEX(Step_{step},{row['place']})")
                for key, step in sources.items()
            },
        )
    return charted


def _trend(book: Book, sheet: Sheet, chosen: Chosen) -> PeriodTable:
    sheet.heading(book.words("lookups.trend"))
    trend, keys = (
        book.period_table(sheet, 3, {"series": (theme.LABEL, 24)}),
        ("watch_from", "act_from"),
    )
    sheet.fill(trend.table["series"], [book.headers[key] for key in ("psi", *keys)], theme.LABEL)
    columns = [workings.write(book).columns[period] for period in book.current.labels]
    cells = [chosen.cell("psi", column) for column in columns]
    cells += [f"{chosen.block[key]:$}" for key in keys for _ in columns]
    sheet.fill(trend.periods, list(map(Formula, cells)), theme.FIGURE)
    return trend


def _mix(book: Book, sheet: Sheet, chosen: Chosen, charted: Table) -> PeriodTable:
    sheet.heading(book.words("lookups.mix"))
    slots, has_rest = charted.body.height, chosen.most_bins > CHARTED_BINS
    labels = [book.words("word.baseline"), *book.current.labels]
    mix = book.period_table(sheet, slots + has_rest, {"bin": (theme.LABEL, 24)}, labels)
    columns = [workings.EXPECTED, *(workings.write(book).columns[period] for period in labels[1:])]
    for slot, row in enumerate(charted):
        # LibreOffice would call a series with an empty name "Row 131".
        mix.table.row(slot)["bin"] = Formula(f'IF({row["place"]}=""," ",{row["bin"]})')
        offset = f"+{row['place']:$c}-1"
        counts = [if_shown(row)(f"N({chosen.cell('count', column, offset)})") for column in columns]
        sheet.fill(mix.periods.row(slot), counts, theme.COUNT)
    if has_rest:
        mix.table.row(slots)["bin"] = book.words("explore.rest")
        shown = mix.periods.row(0, slots)
        rest = [
            Formula(f"{chosen.cell('total', column)}-SUM({shown.column(n)})")
            for n, column in enumerate(columns)
        ]
        sheet.fill(mix.periods.row(slots), rest, theme.COUNT)
    return mix
