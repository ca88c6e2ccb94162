"""Everything that could lead the Summary, each with its level. The worst becomes the banner."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from psi_xl.analysis.verdict import rows_alerts
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets import checks, quality, segments, trend, workings

ACT, WATCH, UNSURE, STABLE = 4, 3, 2, 1
_BREACH = ("Status_act", "Status_watch")
# More earlier periods than this share one sentence.
_MOST_NAMED_PERIODS = 3


@dataclass
class _Point:
    """It holds if `count` is above 0. `blanks` fill in the wording's `[verdict]` entry."""

    key: str
    count: str
    level: object
    blanks: Mapping[str, object]


def write_points(book: Book, sheet: Sheet, ranking: Table) -> Table:
    """A row for each point. Among equally bad ones, the first wins."""
    points = list(_points(book, ranking))
    sheet.heading(book.words("ranking.points"))
    columns = dict.fromkeys(("count", "level", "rank"), (theme.NUMBER, 9)) | {
        "sentence": (theme.PLAIN, 9)
    }
    table = sheet.table(len(points), columns, book.headers)
    period = workings.write(book).label(book.current.labels[-1])
    for row, point in zip(table, points, strict=True):
        blanks = {
            "count": row["count"],
            "all": len(book.variables),
            "period": period,
            **point.blanks,
        }
        sentence = words_formula(book.words.template(f"verdict.{point.key}"), **blanks)
        row.set(
            count=Formula(point.count),
            level=Formula(f"IF({row['count']}>0,{point.level},0)"),
            rank=formulas.rank(row["level"], table["level"]),
            sentence=Formula(f'IF({row["level"]}>0,{sentence},"")'),
        )
    return table


def _worse(words: Ref) -> str:
    return f"IF({formulas.how_many(words, 'Status_act')}>0,{ACT},{WATCH})"


def _points(book: Book, ranking: Table) -> Iterator[_Point]:
    statuses, names = ranking["status"], ranking["variable"]
    passes = words_formula(book.words("checks.passes"))
    yield _Point("checks", f"IF({checks.write(book)}={passes},0,1)", ACT, {})

    act, watch = (formulas.how_many(statuses, name) for name in _BREACH)
    highest = f"MAX({ranking['breach_psi']})"
    top = names.pick(ranking["breach_psi"].find(highest))
    moved = {"act": act, "watch": watch, "top": top, "psi": formulas.fixed(highest, 3)}
    yield _Point("both", f"{act}*{watch}", ACT, moved)
    yield _Point("act", f"IF({watch}=0,{act},0)", ACT, moved)
    yield _Point("watch", f"IF({act}=0,{watch},0)", WATCH, moved)
    yield _Point("no_data", formulas.how_many(statuses, "Status_no_data"), ACT, {})
    yield from _earlier_periods(book, names)
    if worst := segments.write(book):
        breaches = formulas.how_many(worst.newest, *_BREACH)
        yield _Point("segments", breaches, _worse(worst.newest), {})
        if worst.earlier:
            breaches = formulas.how_many(worst.earlier, *_BREACH)
            yield _Point("segments_earlier", breaches, _worse(worst.earlier), {})
    for alert in rows_alerts(book.history, book.in_view):
        blanks: dict[str, object] = {"rows": words_formula(f"{alert.rows:,}")}
        blanks["period"] = workings.write(book).label(alert.period)
        yield _Point(alert.status, "1", ACT if alert.level == "act" else WATCH, blanks)
    if warnings := quality.write(book).in_view:
        first = warnings["warning"].find(1)
        blanks = {key: warnings[key].pick(first) for key in ("variable", "sentence")}
        yield _Point("warnings", f"SUM({warnings['warning']})", WATCH, blanks)
    yield _Point("too_few", formulas.how_many(statuses, "Status_too_few"), WATCH, {})
    yield _Point("inconclusive", formulas.how_many(statuses, "Status_inconclusive"), UNSURE, {})
    if worst:
        unsure = formulas.how_many(worst.newest, "Status_inconclusive")
        yield _Point("segments_inconclusive", unsure, UNSURE, {})
    yield _Point("stable", "1", STABLE, {})


def _earlier_periods(book: Book, names: Ref) -> Iterator[_Point]:
    found, earlier = trend.write(book), book.in_view[:-1]
    places = [book.all_periods.index(label) for label in earlier]
    if len(earlier) > _MOST_NAMED_PERIODS:
        words = found.statuses.column(places[0]).to(found.statuses.column(places[-1]))
        yield _Point("others", formulas.how_many(words, *_BREACH), _worse(words), {})
        return
    for label, place in zip(earlier, places, strict=True):
        words, psi = found.statuses.column(place), found.psi.column(place)
        blanks = {
            "period": workings.write(book).label(label),
            "top": names.pick(psi.find(f"MAX({psi})")),
            "psi": formulas.fixed(f"MAX({psi})", 3),
        }
        yield _Point("earlier", formulas.how_many(words, *_BREACH), _worse(words), blanks)
