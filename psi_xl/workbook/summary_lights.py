"""The Summary's lights, and the lines under them that say what the drift costs."""

from psi_xl.analysis.costs import score_drivers
from psi_xl.analysis.lights import WORST_FIRST, lights_of
from psi_xl.history.finding import DATA_KINDS
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, Value
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets import performance, workings

# A status, and the sentence beside it.
_Light = tuple[Value | Ref, Value]


def write(book: Book, sheet: Sheet, variables: Table) -> None:
    judged, lights = performance.write(book), lights_of(book.results)
    found: dict[str, _Light] = {
        "stability": _stability(book, variables),
        "data": _data(book, lights["data"]),
    }
    found |= _of_outcomes(book, judged) if judged.has_target else {}
    for key, (status, sentence) in found.items():
        cell = _line(sheet, status, book.words(f"light.{key}"), sentence)
        formulas.colour_statuses(sheet, cell)
        if word := lights[key]:
            book.expected[cell] = book.words(f"status.{word}")
    if outlook := _outlook(book, judged):
        _line(sheet, None, book.words("lights.outlook"), outlook)
    if drivers := score_drivers(book.results):
        shifts = (f"{book.label(name)} {shift:+.1f}" for name, shift in drivers.items())
        _line(sheet, None, book.words("lights.drivers"), book.words("word.comma").join(shifts))
    if misscored := book.current.periods[-1].misscored:
        rows = book.current.periods[-1].whole.size.rows
        said = book.words("lights.misscored", count=misscored, rows=rows)
        sheet.highlight(_line(sheet, "!", book.name("scorecard"), said), "TRUE", theme.WATCH)


def _line(sheet: Sheet, status: Value | Ref, name: str, sentence: Value) -> Ref:
    cell = sheet.line(status, theme.WORD)
    sheet.put(cell.moved(right=1), name, theme.LABEL._replace(bold=True))
    sheet.put(cell.moved(right=2), sentence, theme.PROSE)
    return cell


def _stability(book: Book, variables: Table) -> _Light:
    statuses = variables["status"]
    moved = formulas.how_many(statuses, "Status_act", "Status_watch")
    count = book.say("lights.variables", count=moved, all=len(book.variables))
    if book.score:
        block = workings.write(book).of(book.score)
        psi = formulas.fixed_or_text(block.newest("psi"), 3)
        said = book.say("lights.score", name=block.heading, psi=psi)
        return block.newest("status"), Formula(f"{said}&{count}")
    worst = f"{statuses.row(0)}"
    for word in reversed(WORST_FIRST):
        worst = f"IF({formulas.how_many(statuses, f'Status_{word}')}>0,Status_{word},{worst})"
    return Formula(worst), count


def _data(book: Book, status: str | None) -> _Light:
    faults = [each.finding.id for each in book.standing if each.finding.cause.kind in DATA_KINDS]
    said = (
        book.words("lights.faults", ids=book.text.listed(faults))
        if faults
        else book.words("lights.no_faults")
    )
    return Formula(f"Status_{status}"), said


def _of_outcomes(book: Book, judged: performance.Judged) -> dict[str, _Light]:
    found: dict[str, _Light] = {}
    if row := judged.discrimination:
        ginis = {
            "now": formulas.fixed(row["gini"], 2),
            "usual": formulas.fixed(judged.baseline_gini, 2),
        }
        found["discrimination"] = (
            row["discrimination"],
            book.say("lights.gini", period=row["period"], **ginis),
        )
    if row := judged.calibration:
        rates = {key: formulas.percent(row[key]) for key in ("bad_rate", "expected_rate")}
        found["calibration"] = (
            row["calibration"],
            book.say("lights.bad_rate", period=row["period"], **rates),
        )
    unjudged = (
        formulas.NONE,
        book.words("lights.unjudged" if judged.is_mature else "lights.immature"),
    )
    return {key: found.get(key, unjudged) for key in ("discrimination", "calibration")}


def _outlook(book: Book, judged: performance.Judged) -> Formula | None:
    parts = []
    for key, (usual, now) in judged.outlook.items():
        rates = {"usual": formulas.percent(usual), "now": formulas.percent(now)}
        parts.append(
            f'IF(COUNT({usual},{now})=2,{book.say(f"lights.{key}", cutoff="Cut_off", **rates)},"")'
        )
    return Formula(f"TRIM({'&'.join(parts)})") if parts else None
