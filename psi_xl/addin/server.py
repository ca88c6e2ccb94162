"""The process that Excel starts: xlwings' COM server, without what cell functions never use."""

import atexit
import os
import sys
from importlib import import_module
from types import ModuleType

# xlwings imports each of these if it can. The last needs a licence.
_UNUSED = ("pandas", "polars", "matplotlib", "plotly", "PIL", "xlwings.pro")
_FOLDERS = ("TEMP", "TMP", "APPDATA", "LOCALAPPDATA", "USERPROFILE")


def load_xlwings() -> ModuleType:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    hidden = [name for name in _UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        xlwings = import_module("xlwings")
    finally:
        for name in hidden:
            del sys.modules[name]
    # At exit xlwings would end every Excel that has no window, other programs' included.
    atexit.unregister(import_module("xlwings._xlwindows").cleanup)
    return xlwings


def _mend_environment() -> None:
    """The DLL passes it in the system's code page, which may have made ?? of the user's name."""
    spoilt = [name for name in _FOLDERS if "?" in os.environ.get(name, "")]
    if spoilt:
        security, process = (
            import_module("win32security"),
            import_module("win32api").GetCurrentProcess(),
        )
        user = security.OpenProcessToken(process, security.TOKEN_QUERY | security.TOKEN_DUPLICATE)
        sound = import_module("win32profile").CreateEnvironmentBlock(user, False)
        os.environ.update({name: sound[name] for name in spoilt if name in sound})


def main(class_id: str) -> None:
    # Excel's current folder is often a workbook's, and Windows searches it for programs.
    os.chdir(sys.prefix)
    _mend_environment()
    load_xlwings().serve(class_id)


if __name__ == "__main__":
    main(sys.argv[1])
