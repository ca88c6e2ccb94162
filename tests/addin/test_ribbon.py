"""The ribbon's macros, run in a VBA interpreter with the answers to their dialogs given."""

import datetime as dt
import io
import json
import re
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
import programs
import pytest
from addin_hosts import calculated, close_to, excel, modules_of
from data import p_value_by_scipy
from openpyxl import Workbook, load_workbook
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.xml.constants import REL_NS

import psi_xl
from psi_xl import udfs
from psi_xl.addin import excel as add_in
from psi_xl.addin import ribbon
from psi_xl.addin.declaration import declared_in

SHEET = "O'Neil 数据!"
DIALOGS = """Public Function AskRange(question) As Range
    Set AskRange = Worksheets(1).Range(IIf(InStr(question, "actual"), "{actual}", "{expected}"))
End Function
"""
RANDOM = np.random.default_rng(3)


def opened(folder, lines, actual="A:A", expected="B:B"):
    book = Workbook()
    book.active.title = SHEET
    # The step table's own name must win. Nor can the interpreter save names in a book with none.
    book.defined_names["Share_floor"] = DefinedName("Share_floor", attr_text="0.5")
    for line in lines:
        book.active.append(line)
    for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(saved := io.BytesIO())
    # The interpreter takes it that the root declares r:. With lxml, each sheet declares its own.
    declaration = f' xmlns:r="{REL_NS}"'.encode()
    with ZipFile(saved) as parts, ZipFile(folder / "data.xlsx", "w") as data:
        for name in parts.namelist():
            part = parts.read(name)
            if name == "xl/workbook.xml":
                part = part.replace(declaration, b"").replace(b" xmlns=", declaration + b" xmlns=")
            data.writestr(name, part)
    dialogs = DIALOGS.format(actual=actual, expected=expected)
    return excel(folder / "data.xlsx", dialogs)[0]


def drawn(*choices):
    return [choices[0], *(choices[n] for n in RANDOM.integers(0, len(choices), 120)), choices[0]]


SAMPLES = {
    "numbers": (drawn(*range(5, 60), None), drawn(*np.arange(0.1, 50, 0.3).round(1).tolist())),
    "flags": (drawn(1, 0, 2, None), drawn(0, 0, 0, 1)),
    "booleans": (drawn(True, False), drawn(True, True, False)),
    "text": (drawn("a", "b", "新", "=1+1", None), drawn("a", "a*", "=1+1", "'q", "01")),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_step_table_needs_no_add_in(tmp_path, kind):
    programs.need("soffice")
    actual, expected = SAMPLES[kind]
    lines, places = [["Now", "Before"], *zip(actual, expected, strict=True)], {}
    if kind == "flags":
        lines, places = list(zip(*lines, strict=True)), {"actual": "1:1", "expected": "2:2"}
    app = opened(tmp_path, lines, **places)
    app.run("InsertStepTable")
    assert app.dialogs == []
    app.save(tmp_path / "steps.xlsx")
    # Saving again drops the interpreter's results, so that LibreOffice has to calculate.
    book = load_workbook(tmp_path / "steps.xlsx")
    assert book.worksheets[1]["I9"].value == "=G9*LN(H9)"
    book.save(tmp_path / "steps.xlsx")
    page = calculated(tmp_path, tmp_path / "steps.xlsx").worksheets[1]
    wanted = psi_xl.psi(actual, expected)
    table = psi_xl.psi_table(actual, expected)
    p_value = float(p_value_by_scipy(table["actual_count"], table["expected_count"]))
    word = psi_xl.status(wanted, p_value=p_value)
    assert close_to([page[cell].value for cell in ("C4", "C5", "C6")], [wanted, word, p_value])


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([*([n, n] for n in range(50)), ["7", 7]], "'7', which formulas would not count"),
        ([["a", "a"], ["a ", "b"], ["b", "b"]], "'a ', which formulas would not count as 'a'"),
        ([[1, 1], ["n/a", 1], [1, 1]], "would not count as a blank"),
        ([[None, 1], [None, 2]], "actual is empty"),
    ],
)
def test_cells_that_formulas_would_miscount_are_refused(tmp_path, lines, words):
    app = opened(tmp_path, lines)
    app.run("InsertStepTable")
    assert words in str(app.dialogs)
    assert len(app.sheets()) == 1


@pytest.fixture
def windows(monkeypatch, tmp_path):
    """What each window would be opened with. The ribbon's Python runs in this process."""
    started = []

    def invoke(_, module, name, given):
        # xlwings sends a single row as a flat array.
        (row,) = getattr(ribbon, name).declared(*given)
        return row

    def start(command, **_):
        assert command[-2] == "psi_xl.window"
        started.append(json.loads(command[-1]))

    monkeypatch.setattr("addin_hosts.add_in_server", lambda: SimpleNamespace(invoke=invoke))
    monkeypatch.setattr(ribbon, "subprocess", SimpleNamespace(Popen=start, DEVNULL=None))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return started


def test_a_new_report_opens_the_window_on_the_selected_table(tmp_path, windows):
    days = [dt.datetime(2024, 1 + n % 4, 9) for n in range(480)]
    frame = pd.DataFrame({"申请日期": days, "score": RANDOM.normal(600, 50, 480).round(1)})
    app = opened(tmp_path, [list(frame), *frame.to_numpy().tolist()])
    app.run("OpenWithTable")
    ((job, given, folder),) = windows
    assert (app.dialogs, job, given["model"]) == ([], "report", SHEET)
    assert Path(given["data"]).parent == Path(folder)
    found, wanted = (
        psi_xl.report(data, period="申请日期", baseline="2024-01:2024-02").results["psi"].tolist()
        for data in (given["data"], frame)
    )
    assert close_to(found, wanted)


@pytest.mark.parametrize(
    ("job", "field"), [("update", "book"), ("verify", "book"), ("pack", "books")]
)
def test_the_window_gets_the_active_workbook_with_its_unsaved_notes(tmp_path, windows, job, field):
    app = opened(tmp_path, [["saved"]])
    app.run("OpenWithWorkbook", job)
    app.add_module('Sub Note()\nRange("A1").Value = "typed"\nEnd Sub', name="Typing")
    app.run("Note")
    app.run("OpenWithWorkbook", job)
    assert (app.dialogs, [each[0] for each in windows]) == ([], [job, job])
    saved, copy = (Path(given[field]) for _, given, _ in windows)
    assert (saved, copy.name) == (tmp_path / "data.xlsx", "data.xlsx")
    assert [load_workbook(path).active["A1"].value for path in (saved, copy)] == ["saved", "typed"]


def test_the_ribbon_and_all_help_follow_the_users_language(tmp_path, monkeypatch):
    monkeypatch.setenv("PSI_XL_LANG", "zh")
    (path := tmp_path / "zh.xlam").write_bytes(add_in.build())
    monkeypatch.setattr("addin_hosts.built_add_in", lambda: path)
    code = "\n".join(modules_of(path).values())
    assert max(map(len, code.splitlines())) < 1023
    app, _ = excel()
    app.run("ShowHelp")
    shown = {cell for row in app.sheet(1, workbook=app.workbooks()[-1]).rows() for cell in row}
    buttons = ElementTree.fromstring(ZipFile(path).read("customUI/customUI.xml")).iterfind(
        ".//{*}button"
    )
    shown |= {button.get(key) for button in buttons for key in ("label", "supertip")}
    english = {text for text in shown if text and not re.search("[一-鿿]", text)}
    functions = declared_in(udfs).values()
    names = {name for f in functions for name in (f.usage, *(a.name for a in f.arguments))}
    assert english - names == {f"psi-xl {psi_xl.__version__}"}
    assert "PSI 值。" in shown


def test_help_needs_no_python():
    app, bridge = excel()
    app.run("ShowHelp")
    shown = {cell for row in app.sheet(1, workbook=app.workbooks()[-1]).rows() for cell in row}
    for function in declared_in(udfs).values():
        assert {function.usage, function.help, *(a.help for a in function.arguments)} <= shown
    assert bridge.calls == []
