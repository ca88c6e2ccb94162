"""What the window asks of the system: its last folder, opening a file, and a shortcut."""

import re
import shlex
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import click

from psi_xl.errors import FileError
from psi_xl.files import write_whole
from psi_xl.sources.periods import moment_of, period_in_name

TEMPORARY = "psi-xl-ribbon-"
_PROGRAM = "psi-xl-window"


def _memory() -> Path:
    return Path(click.get_app_dir("psi-xl"), "last-folder.txt")


def last_folder() -> Path:
    with suppress(OSError, ValueError):
        if (folder := Path(_memory().read_text("utf-8"))).is_dir():
            return folder
    return Path.home()


def remember(folder: Path) -> None:
    with suppress(OSError):
        _memory().parent.mkdir(parents=True, exist_ok=True)
        _memory().write_text(str(folder.resolve()), "utf-8")


def is_temporary(folder: Path) -> bool:
    """The ribbon hands its data over there, and no result should be left there."""
    return folder.name.startswith(TEMPORARY)


def free_name(path: Path) -> Path:
    """The path, or the first like it that no file has."""
    names = (path.with_stem(f"{path.stem} ({n})") if n > 1 else path for n in range(1, 10_000))
    return next(name for name in names if not name.exists())


def next_name(book: Path, data: str) -> Path:
    """The workbook's name with the data's period in it, or else with the following month."""
    found, period = (
        re.search(r"(\d{4})-(\d\d)(?![-\d])", book.stem),
        period_in_name(Path(data).stem, "month"),
    )
    if found and not moment_of(period):
        year, month = divmod(int(found[1]) * 12 + int(found[2]), 12)
        period = f"{year}-{month + 1:02}"
    stem = book.stem[: found.start()] + period + book.stem[found.end() :] if found else book.stem
    return free_name(book.with_name(f"{stem}.xlsx"))


def open_file(path: str) -> None:
    click.launch(path)


def make_shortcut() -> Path:
    name = _PROGRAM + ".exe" * (sys.platform == "win32")
    folders = (
        sysconfig.get_path("scripts", scheme)
        for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    )
    program = next((path for folder in folders if (path := Path(folder, name)).is_file()), None)
    if program is None:
        raise FileError(f"{name} is not installed. Install psi-xl with pip.")
    if sys.platform == "win32":
        import pythoncom
        from win32com.shell import shell, shellcon

        path = Path(
            shell.SHGetFolderPath(0, shellcon.CSIDL_DESKTOPDIRECTORY, None, 0), "psi-xl.lnk"
        )
        link = pythoncom.CoCreateInstance(
            shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
        )
        link.SetPath(str(program))
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(path), 0)
        return path
    is_mac = sys.platform == "darwin"
    path, start = (
        Path.home() / "Desktop" / f"psi-xl.{'command' if is_mac else 'desktop'}",
        shlex.quote(str(program)),
    )
    entry = f'[Desktop Entry]\nType=Application\nName=psi-xl\nExec="{program}"\n'
    write_whole(path, (f"#!/bin/sh\nexec {start}\n" if is_mac else entry).encode(), force=True)
    path.chmod(0o755)
    return path
