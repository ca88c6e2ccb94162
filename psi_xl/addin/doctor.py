"""Checks of each link between a cell and the kernel, with the way to mend it."""

import json
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from psi_xl.addin import dll, excel, interpreter, libreoffice, policies
from psi_xl.errors import FileError, PsiXlError
from psi_xl.kernel.stability import psi_from_counts

_COUNTS = [60.0, 40.0], [50.0, 50.0]
_CALL = json.dumps(["PSI_COUNTS", _COUNTS]) + "\n"
_PSI = psi_from_counts(*_COUNTS)
_SHEET = """<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2"
 office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table><table:table-row>
<table:table-cell table:formula="of:={formula}"/>
</table:table-row></table:table></office:spreadsheet></office:body></office:document>"""
_WITHOUT_IT = (
    "Change that under File > Options > Trust Center, or ask your administrator. "
    "These need no add-in: psi-xl window, psi-xl template --baseline, and xlwings Lite."
)


@dataclass(frozen=True)
class Finding:
    link: str
    fault: str | None
    remedy: str


def _check(link: str, probe: Callable[[], object], remedy: str) -> Finding:
    try:
        probe()
    except PsiXlError as error:
        return Finding(link, str(error), remedy)
    return Finding(link, None, remedy)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise FileError(fault)


def _answers() -> None:
    said = interpreter.output_of(interpreter.command(sys.executable, libreoffice.WORKER), _CALL)
    with suppress(ValueError):
        if math.isclose(float(said), _PSI):
            return
    raise FileError(f"It answered {said.strip()[:200]!r} in place of {_PSI}.")


def _python() -> Finding:
    return _check(
        "Python calculates a PSI",
        _answers,
        "Install psi-xl into this Python with pip. The add-in ignores PYTHONPATH.",
    )


def _dlls() -> None:
    folders = excel.dll_folders(sys.executable)
    for name in excel.dll_names():
        found = any(Path(folder, name).is_file() for folder in folders)
        _require(found, f"{name} is not in {' or '.join(folders)}.")


def _add_in_file() -> None:
    path = excel.installed_path()
    _require(path.is_file(), f"{path} does not exist.")
    _require(excel.is_current(path), f"{path} was built for another Python or another version.")


def _through_the_dll() -> None:
    server = dll.activate(excel.server_command(sys.executable))
    found = dll.call(server, "CallUDF", "psi_xl.udfs", "PSI_COUNTS", _COUNTS)
    _require(isinstance(found, float) and math.isclose(found, _PSI), f"It answered {found!r}.")


def _policies() -> None:
    found = " ".join(dict.fromkeys(policies.blocks()))
    _require(not found, found)


def examine_excel() -> Iterator[Finding]:
    yield _python()
    system = _check("The system can run the add-in", excel.installed_path, "")
    yield system
    if system.fault:
        return
    pinned = f"xlwings=={metadata.version('xlwings')}"
    reinstall = f"Run: python -m pip install --force-reinstall {pinned} pywin32"
    yield _check("The DLLs of xlwings are in place", _dlls, reinstall)
    yield _check("A call through the DLL gives a PSI", _through_the_dll, reinstall)
    yield _check(
        "The add-in is installed for this Python",
        _add_in_file,
        "Close Excel and run: psi-xl addin install",
    )
    yield _check("Office and Defender allow the add-in", _policies, _WITHOUT_IT)


def _cell() -> None:
    arrays = ";".join("{" + "|".join(map(str, side)) + "}" for side in _COUNTS)
    # Comparing in the cell spares reading a number in the user's locale.
    call = libreoffice.as_stored(f"PSI_COUNTS({arrays})")
    formula = f"IF(ABS({call}-{_PSI!r})&lt;1E-9;&quot;right&quot;;&quot;wrong&quot;)"
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "check.fods")
        source.write_text('<?xml version="1.0"?>' + _SHEET.format(formula=formula), "utf-8")
        result = libreoffice.convert(source, "csv")
        _require(result.exists(), "LibreOffice calculated nothing. It may be open, or lack Calc.")
        shown = result.read_text("utf-8", "replace").strip()
        _require(shown == "right", f"The cell shows {shown!r}.")


def examine_libreoffice(*, all_users: bool) -> Iterator[Finding]:
    yield _python()
    found = _check("LibreOffice is installed", lambda: libreoffice.program("unopkg"), "")
    yield found
    if found.fault:
        return
    install = "psi-xl addin install --libreoffice" + " --all-users" * all_users
    extension = _check(
        "LibreOffice has the extension",
        lambda: _require(libreoffice.is_installed(all_users=all_users), "unopkg does not list it."),
        f"Close LibreOffice and run: {install}",
    )
    yield extension
    if not extension.fault:
        yield _check(
            "A cell calculates a PSI",
            _cell,
            "Close LibreOffice. On Linux, install its Python support (python3-uno). "
            f"Then run: {install}",
        )
