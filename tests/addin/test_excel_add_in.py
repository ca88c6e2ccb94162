"""The built .xlam: read back, linted, installed, and its own VBA run in an interpreter."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from addin_hosts import (
    CLSID,
    add_in_server,
    built_add_in,
    close_to,
    column,
    excel,
    modules_of,
    run,
    server_command,
    windows_python,
)
from openpyxl import Workbook, load_workbook
from pyopenvba.interpreter._values import VBAErrorValue

import psi_xl
from psi_xl import udfs
from psi_xl.addin import doctor
from psi_xl.addin import excel as builder
from psi_xl.addin.declaration import declared_in

SELF_TEST = Path(__file__).parents[2] / "examples" / "selftest.xlsx"
VALUE, NOT_AVAILABLE = VBAErrorValue(2015), VBAErrorValue(2042)
WHOLE = 'Worksheets("Data").Range("B:B"), Worksheets("Data").Range("A:A")'


def test_the_linter_finds_nothing():
    command = [sys.executable, "-m", "pyvbaanalysis", built_add_in()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_each_function_has_a_wrapper_and_each_button_a_macro():
    modules = modules_of(built_add_in())
    assert re.findall(r"Public Function (\w+)", modules["PsiFunctions"]) == list(declared_in(udfs))
    ribbon = ElementTree.fromstring(zipfile.ZipFile(built_add_in()).read("customUI/customUI.xml"))
    actions = [button.get("onAction").split(".") for button in ribbon.iterfind(".//{*}button")]
    assert len(actions) == 6
    for module, macro in actions:
        assert f"Sub {macro}(control As IRibbonControl)" in modules[module]
    assert f"xlwings64-{builder.metadata.version('xlwings')}.dll" in modules["PsiServer"]


def test_no_code_is_left_that_takes_settings_from_a_workbook():
    code = "\n".join(modules_of(built_add_in()).values())
    assert not re.search(r"GetConfig|\.conf|PYTHONPATH|Environ\(|cmd\.exe|\.Path", code)
    assert code.isascii()
    assert max(map(len, code.splitlines())) < 1023


def test_the_command_names_the_python_exactly():
    module = "psi_xl.addin.server"
    assert server_command(built_add_in()) == [windows_python(), "-E", "-P", "-m", module, CLSID]


def test_a_build_for_another_computer(tmp_path):
    python = r"C:\用户\Li Lei\env\Scripts\python.exe"
    assert run("addin", "build", "-o", tmp_path / "a.xlam", "--python", python).exit_code == 0
    assert server_command(tmp_path / "a.xlam")[0] == python


@pytest.mark.parametrize(
    ("name", "python", "words"),
    [
        ("a.xlsx", sys.executable, "must end in .xlam or .oxt"),
        ("a.xlam", "python", "must be a full path"),
        ("a.oxt", "python", "must be a full path"),
        ("a.xlam", r"C:\$(CLSID)\python.exe", "cannot start"),
        ("none/a.xlam", sys.executable, "does not exist"),
    ],
)
def test_a_refused_build_writes_nothing(tmp_path, name, python, words):
    result = run("addin", "build", "-o", tmp_path / name, "--python", python)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert words in result.output


def test_the_wrappers_give_the_answers_of_the_self_test():
    app, _ = excel(SELF_TEST)
    book = load_workbook(SELF_TEST)
    called = set()
    for call, right in zip(book["Calls"]["B"][4:], book["Self-test"]["C"][4:], strict=True):
        formula, answer = call.value, right.value
        outer, name, given, rest = re.fullmatch(
            r"=(?:([A-Z.]+)\()?(\w+)\(([^()]*)\)(.*?)\)?", formula
        ).groups()
        given = re.sub(r"Data!([\w:]+)", r'Worksheets("Data").Range("\1")', given)
        if outer == "INDEX":
            row, place = map(int, rest.split(",")[1:])
            found = app.evaluate(f"{name}({given})({row - 1}, {place - 1})")
        else:
            found = app.evaluate(f"{name}({given})")
        if outer == "ERROR.TYPE":
            assert found == VALUE
        else:
            assert close_to(found[: len(answer)] if outer == "LEFT" else found, answer), formula
        called.add(name)
    assert called == set(declared_in(udfs))


def test_the_ribbon_is_linked_as_its_schema_asks():
    with zipfile.ZipFile(built_add_in()) as archive:
        assert b"office/2006/01/customui" in archive.read("customUI/customUI.xml")
        assert b"office/2006/relationships/ui/extensibility" in archive.read("_rels/.rels")


@pytest.mark.parametrize("from_1904", [False, True])
def test_dates_of_1904_are_sent_as_dates_and_others_as_serials(from_1904):
    app, bridge = excel(from_1904=from_1904)
    app.add_module(
        'Sub Fill()\nRange("A1:A2").Value = DateSerial(2024, 1, 31)\nEnd Sub', name="Fill1"
    )
    app.run("Fill")
    assert app.evaluate('PSI(Range("A1:A2"), Range("A1:A2"))') == 0
    assert ("45322" in str(bridge.calls[0][0])) != from_1904


def test_only_the_used_rows_of_a_whole_column_are_sent():
    app, bridge = excel(SELF_TEST)
    wanted = psi_xl.psi([*range(1, 101), *[500] * 100], range(1, 101), method="width")
    assert close_to(app.evaluate(f'PSI({WHOLE}, , "width")'), wanted)
    assert [len(side[2]) for side in bridge.calls[0][:2]] == [200, 200]


SCORES = [float(n % 97) for n in range(200)]
STOPPED = [*SCORES[:100], *[None] * 100]


@pytest.mark.parametrize(
    ("columns", "actual", "expected", "are_missing"),
    [
        ([range(200), STOPPED], "B:B", "Old!A:A", True),
        ([range(200), STOPPED, STOPPED, STOPPED], "C2:C201", "Old!A2:A201", True),
        ([[*STOPPED], range(200), range(200), [], SCORES], "A:A", "E:E", True),
        ([range(400), [*SCORES, *STOPPED]], "B202:B401", "B2:B201", True),
        ([SCORES, STOPPED], "B:B", "A:A", False),
        ([range(200), STOPPED, SCORES], "B2:B201", "C2:C201", False),
        ([STOPPED, [], SCORES], "A:A", "C:C", False),
        ([SCORES[:150], STOPPED, SCORES], "B:B", "Old!A:A", False),
    ],
)
def test_blanks_at_the_end_are_missing_in_a_table_of_records(
    tmp_path, columns, actual, expected, are_missing
):
    book = Workbook()
    for sheet, own in ((book.active, columns), (book.create_sheet("Old"), [SCORES])):
        for left, values in enumerate(own, 1):
            for top, value in enumerate([f"x{left}", *values] if values else [], 1):
                sheet.cell(top, left, value)
    book.save(tmp_path / "book.xlsx")
    app, _ = excel(tmp_path / "book.xlsx")
    sides = ", ".join(
        f'Worksheets({1 + ("!" in side)}).Range("{side.rpartition("!")[2]}")'
        for side in (actual, expected)
    )
    right = psi_xl.psi(STOPPED if are_missing else SCORES[:100], SCORES)
    assert close_to(app.evaluate(f"PSI({sides})"), right)


def test_a_long_level_does_not_spoil_its_array():
    levels = column(["a", "b" * 255, "b" * 255] * 9)
    found = add_in_server().CSI(((("c" * 300),), *levels), ((("c" * 300),), *levels))
    assert found[1][0] == "c" * 254 + "…"


def test_failures_are_error_values():
    app, bridge = excel(SELF_TEST)
    scattered = 'Worksheets("Data").Range("A2:A9,B2:B9"), 1'
    assert app.evaluate(f"PSI({scattered})") == VALUE
    assert "one block" in app.evaluate(f"PSI_WHY({scattered})")
    tables = 'Worksheets("Data").Range("B:B"), Worksheets("Data").Range("A:B")'
    assert app.evaluate(f"CSI({tables})(1, 1)") == VALUE
    app.sheet("Data").set_value("B7", "=1/0")
    assert app.evaluate(f"PSI({WHOLE})") == VALUE
    assert "Cell 7 of actual holds #DIV/0!" in app.evaluate(f"PSI_WHY({WHOLE})")
    bridge.is_broken = True
    assert app.evaluate("TGI(1, 2)") == NOT_AVAILABLE
    assert "doctor. Could not create Python" in app.evaluate(f"PSI_WHY({WHOLE})")


@pytest.fixture
def windows(tmp_path, monkeypatch):
    """A user's folders on Windows, with the DLLs that xlwings installs only there."""
    monkeypatch.setattr(builder, "IS_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", windows_python())
    monkeypatch.setenv("APPDATA", str(tmp_path))
    if sys.platform != "win32":
        folder = tmp_path / "dlls"
        folder.mkdir()
        monkeypatch.setattr(builder, "dll_folders", lambda _: [str(folder)])
        monkeypatch.setattr(doctor, "_through_the_dll", lambda: None)
        for name in builder.dll_names():
            (folder / name).touch()
    return tmp_path / "Microsoft" / "Excel" / "XLSTART" / "psi_xl.xlam"


def faults():
    result = run("addin", "doctor")
    found = re.findall(r"FAIL  .*\n(.*)", result.output)
    assert result.exit_code == bool(found)
    return " ".join(found)


def test_install_doctor_and_uninstall(windows):
    assert "does not exist" in faults()
    assert run("addin", "install").exit_code == run("addin", "install").exit_code == 0
    assert server_command(windows)[0] == windows_python()
    assert faults() == ""
    assert "Removed" in run("addin", "uninstall").output
    assert not list(windows.parent.iterdir())
    assert "not installed" in run("addin", "uninstall").output


def test_the_doctor_finds_each_broken_link(windows, monkeypatch):
    windows.parent.mkdir(parents=True)
    run("addin", "build", "-o", windows, "--python", r"C:\old\python.exe")
    monkeypatch.setattr(builder, "dll_folders", lambda _: [str(windows.parent)])
    assert re.search("xlwings.* is not in .* another Python", faults())
    windows.write_text("damaged")
    monkeypatch.setattr(sys, "executable", str(windows.with_name("python")))
    assert re.search("Cannot run .* cannot be read", faults())
    monkeypatch.setattr(sys, "base_prefix", r"C:\Program Files\WindowsApps\Python.3.12")
    assert "Microsoft Store" in faults()


def test_other_systems_are_told_their_hosts(monkeypatch):
    monkeypatch.setattr(builder, "IS_WINDOWS", False)
    result = run("addin", "install")
    assert result.exit_code == 2
    assert "--libreoffice" in result.output
    assert "xlwings Lite" in faults()
