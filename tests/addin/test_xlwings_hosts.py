"""What the server loads, the wrappers of stock xlwings, and the cells that xlwings Lite sends."""

import json
import re
import subprocess
import sys
from importlib import metadata

import pytest
from addin_hosts import (
    CLSID,
    ERROR,
    Server,
    built_add_in,
    column,
    new_server,
    windows_python,
)
from pywin32_stand_ins import Range

import psi_xl
from psi_xl import udfs
from psi_xl.addin.declaration import declared_in

ACTUAL, EXPECTED = [1, 2, None, 3, 9, 9, 9], [1, 2, 3, 4, 5, 6]


def output(code, python=sys.executable):
    done = subprocess.run([python, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_first_call_loads_nothing_heavy():
    server = new_server()
    assert server.PSI(column(ACTUAL), column(EXPECTED)) == psi_xl.psi(ACTUAL, EXPECTED)
    heavy = "{'pandas', 'openpyxl', 'scipy', 'pyarrow', 'xlwings.pro'}"
    server.invoke("Exec", f"import sys; assert not {heavy} & set(sys.modules)")
    server.invoke("Exec", "import pandas")


def test_the_server_ends_no_excel_at_exit():
    code = (
        "import os; from psi_xl.addin.server import load_xlwings\n"
        "load_xlwings()._xlwindows.Apps.cleanup = lambda: os._exit(9)"
    )
    assert output(code, windows_python()) == ""


def test_files_beside_a_workbook_are_not_imported(tmp_path, monkeypatch):
    for name in ("xlwings", "numpy", "psi_xl", "json"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(5)")
    built_add_in()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert new_server().TGI(0.25, 0.1) == 250


def test_other_hosts_and_the_command_line_do_not_load_xlwings():
    loaded = output(
        "import sys, psi_xl.udfs, psi_xl.addin.doctor, psi_xl.cli; print(*sys.modules)"
    ).split()
    assert not {"xlwings", "pandas", "openpyxl", "scipy"} & set(loaded)


def test_the_functions_need_no_package_but_numpy():
    code = "import sys; known = {*sys.modules}; import psi_xl.udfs; print(*{*sys.modules} - known)"
    packages = {name.partition(".")[0] for name in output(code).split()}
    assert packages - sys.stdlib_module_names - {"numpy"} == {"psi_xl"}


@pytest.mark.skipif(sys.platform == "win32", reason="real COM carries only Excel's own ranges")
def test_stock_wrappers_pass_ranges():
    stock = Server([windows_python(), "-c", f"import xlwings; xlwings.serve('{CLSID}')"])
    actual, expected = (Range(column(["Score", *v]), 2**20) for v in (ACTUAL, EXPECTED))
    assert stock.PSI(actual, expected, Range(column([3]))) == psi_xl.psi(ACTUAL, EXPECTED, 3)
    edge = Range(column([3]), 50)
    assert stock.PSI(actual, expected, edge) == psi_xl.psi(ACTUAL, EXPECTED, [3])
    scattered = Range(column(ACTUAL), areas=2)
    assert stock.PSI(scattered, expected) == ERROR
    assert stock.PSI_WHY(scattered, expected) == "actual: A range must be one block of cells."


def test_import_functions_finds_every_function_with_its_help():
    code = (
        "import json, sys, types, xlwings; from psi_xl import udfs\n"
        "book = types.SimpleNamespace(Name='book.xlsm')\n"
        "xlwings.udfs.generate_vba_wrapper('psi_xl.udfs', udfs, sys.stdout, book)\n"
        "found = [getattr(udfs, name).__xlfunc__ for name in udfs.__all__]\n"
        "print(json.dumps([[f['ret']['doc'], *(a['doc'] for a in f['args'])] for f in found]))"
    )
    *lines, last = output(code, windows_python()).splitlines()
    declared = declared_in(udfs)
    assert sorted(re.findall(r"^Function (\w+)", "\n".join(lines), re.M)) == sorted(declared)
    assert "Function PSI(actual, expected, Optional bins, Optional method," in "\n".join(lines)
    for name, texts in zip(udfs.__all__, json.loads(last), strict=True):
        assert texts == [declared[name].help, *(each.help for each in declared[name].arguments)]
        assert all(5 < len(text) <= 255 and text.isascii() for text in texts)


def test_the_entry_point_of_xlwings_lite():
    assert udfs in [point.load() for point in metadata.entry_points(group="xlwings_lite")]


@pytest.mark.parametrize(
    ("cell", "wanted"),
    [
        ("JsNull()", psi_xl.psi([1, None, 3], [1, 2, 3])),
        ("{'type': 'FormattedNumber', 'basicValue': 2}", 0.0),
        ("{'type': 'Error', 'basicValue': '#SPILL!'}", "#VALUE!"),
    ],
)
def test_cells_in_the_form_of_office_js(cell, wanted):
    code = (
        "import sys, xlwings; sys.modules.pop('xlwings.com_server', None)\n"
        "from psi_xl.udfs import PSI\n"
        "class JsNull: pass\n"
        f"print(PSI([[1], [{cell}], [3], [JsNull()]], [1, 2, 3], None, JsNull()))"
    )
    assert output(code).strip() == str(wanted)
