"""The add-in for Excel on Windows: building the .xlam, and putting it where Excel loads it."""

import ctypes
import io
import os
import re
import site
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path, PureWindowsPath
from xml.sax.saxutils import quoteattr

from pyopenvba import ExcelFile  # type: ignore[import-untyped]

from psi_xl.addin import interpreter, vba
from psi_xl.addin.translation import with_translations
from psi_xl.errors import FileError, InputError
from psi_xl.files import write_whole

IS_WINDOWS = sys.platform == "win32"
_FILE_NAME = "psi_xl.xlam"
_SERVER = "psi_xl.addin.server"
_RIBBON = "customUI/customUI.xml"
_STOCK_MODULES = ("xlwings", "Dictionary", "RibbonMyAddin")
# The DLL copies the command into 2,048 bytes, and a character may take two.
_LONGEST_PATH = 900


def _shell() -> Path:
    """xlwings is found, never imported: on Windows that ends hidden Excel processes at exit."""
    shell = metadata.distribution("xlwings").locate_file("xlwings/quickstart_addin_ribbon.xlam")
    return Path(str(shell))


def dll_names() -> list[str]:
    with ExcelFile(_shell()) as book:
        names = sorted(set(re.findall(r"xlwings(?:32|64)-[\w.]+\.dll", book.get_module("xlwings"))))
    if len(names) != 2:
        raise FileError(f"The add-in of xlwings {metadata.version('xlwings')} names no DLL.")
    return names


def dll_folders(python: str) -> list[str]:
    """Beside Python, at the root of its environment, or wherever else pip put the DLLs."""
    path = PureWindowsPath(python) if PureWindowsPath(python).drive else Path(python)
    files = (metadata.files("xlwings") or []) if python == sys.executable else []
    recorded = [Path(file.locate()).resolve().parent for file in files if file.suffix == ".dll"]
    return list(dict.fromkeys(map(str, [*recorded, path.parent, path.parent.parent])))


def _startable(python: str) -> str:
    """A spelling of the path that the DLL can start. It knows only the system's code page."""
    if "$(" in python or len(python) > _LONGEST_PATH:
        raise InputError(
            f"xlwings cannot start a Python whose path holds '$(' or is over {_LONGEST_PATH} "
            f"characters long: {python}"
        )
    # A Python on another computer starts under that computer's code page.
    is_here = Path(python).exists()
    if (
        sys.platform == "win32"
        and is_here
        and python.encode("mbcs", "replace").decode("mbcs") != python
    ):
        short = ctypes.create_unicode_buffer(_LONGEST_PATH)
        ctypes.windll.kernel32.GetShortPathNameW(python, short, len(short))
        if not (short.value and short.value.isascii()):
            raise InputError(
                f"xlwings cannot start {python}: the language of this Windows cannot spell that "
                "path. Install psi-xl in a folder with a Latin name."
            )
        return short.value
    return python


def server_command(python: str) -> str:
    """The DLL fills in $(CLSID)."""
    command, own = interpreter.command(_startable(python), _SERVER), site.getusersitepackages()
    if python == sys.executable and site.ENABLE_USER_SITE and not own.isascii():
        # The DLL spoils an APPDATA that the code page cannot spell, and so hides a --user install.
        start = f"runpy.run_module({_SERVER!r}, run_name='__main__')"
        command[-2:] = "-c", f"import runpy, site; site.addsitedir({own!a}); {start}"
    return subprocess.list2cmdline([*command, "$(CLSID)"])


def sources(python: str) -> dict[str, str]:
    return vba.modules(server_command(python), dll_names(), dll_folders(python))


def build(python: str = sys.executable) -> bytes:
    """xlwings' add-in shell, with its VBA replaced: that takes settings from any open workbook."""
    modules = sources(python)
    with tempfile.TemporaryDirectory() as folder, ExcelFile(_shell()) as book:
        project = book.vba_project()
        for name in _STOCK_MODULES:
            project.delete_module(name)
        for name, source in modules.items():
            (book.set_module if name in book.module_names() else project.add_module)(name, source)
        book.save(Path(folder, _FILE_NAME))
        return _with_ribbon(Path(folder, _FILE_NAME))


def _with_ribbon(path: Path) -> bytes:
    content = io.BytesIO()
    ribbon = with_translations((vba.FOLDER / "ribbon.xml").read_text("utf-8"), quoteattr)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(content, "w") as new:
        for part in old.infolist():
            is_ribbon = part.filename == _RIBBON
            found = ribbon.encode() if is_ribbon else old.read(part)
            if part.filename == "_rels/.rels":
                # The shell links its ribbon of 2006 by the type of the later schema.
                found = found.replace(b"2007/relationships/ui/", b"2006/relationships/ui/")
            new.writestr(part, found)
    return content.getvalue()


def is_current(path: Path) -> bool:
    """Whether the add-in at `path` holds the code that this Python would build now."""
    specs = sources(sys.executable)
    try:
        with ExcelFile(path) as book:
            found = book.vba_modules()
    except Exception as error:
        raise FileError(f"{path} cannot be read as an add-in: {error}") from None
    return all(source.strip() in found.get(name, "") for name, source in specs.items())


def installed_path() -> Path:
    """Excel opens whatever is in XLSTART, and by default trusts it."""
    if not IS_WINDOWS:
        raise InputError(
            "The Excel add-in runs on Windows only. Use --libreoffice for LibreOffice Calc, "
            "or xlwings Lite for Excel on a Mac or the web."
        )
    if "WindowsApps" in PureWindowsPath(sys.base_prefix).parts:
        raise InputError(
            "Python from the Microsoft Store writes to a private copy of Excel's start-up folder, "
            "which Excel never sees. Install psi-xl in a Python from python.org."
        )
    if not os.environ.get("APPDATA"):
        raise FileError("APPDATA is not set, so Excel's start-up folder cannot be found.")
    return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", _FILE_NAME)


def install() -> Path:
    path, content = installed_path(), build(sys.executable)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content, force=True)
    return path


def uninstall() -> bool:
    """Whether there was an add-in to remove."""
    path = installed_path()
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    except PermissionError:
        raise FileError(f"Cannot remove {path}. Close Excel and try again.") from None
    return True
