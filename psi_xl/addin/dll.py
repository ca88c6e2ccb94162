"""Calling Python through the DLL of xlwings and COM, as the add-in's VBA does. Windows only."""

import ctypes
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from psi_xl.addin import excel
from psi_xl.errors import FileError

_TEXT = 8


class _Variant(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_ushort),
        ("unused", ctypes.c_ushort * 3),
        ("value", ctypes.c_void_p),
        ("more", ctypes.c_void_p),
    )


def _library() -> Path:
    name, folders = excel.dll_names()[sys.maxsize > 2**32], excel.dll_folders(sys.executable)
    for folder in folders:
        if (path := Path(folder, name)).is_file():
            return path
    raise FileError(f"{name} is not in {' or '.join(folders)}.")


def activate(command: str) -> Any:
    """The server that `command` starts, as an IDispatch. It ends with this process."""
    if sys.platform != "win32":
        raise FileError("The DLL of xlwings runs on Windows only.")
    pythoncom, found = import_module("pythoncom"), _Variant()
    # VBA passes text to a DLL in the system's code page.
    start = ctypes.WinDLL(str(_library())).XLPyDLLActivateAuto
    if start(ctypes.byref(found), command.encode("mbcs", "replace"), 1):
        raise FileError(
            ctypes.wstring_at(found.value) if found.kind == _TEXT else "Python did not start."
        )
    return pythoncom.ObjectFromAddress(found.value, pythoncom.IID_IDispatch)


def call(server: Any, method: str, *arguments: Any) -> Any:
    pythoncom = import_module("pythoncom")
    try:
        return server.Invoke(
            server.GetIDsOfNames(method), 0, pythoncom.DISPATCH_METHOD, True, *arguments
        )
    except pythoncom.com_error as error:
        raise FileError(str(error.excepinfo[2] if error.excepinfo else error).strip()) from None
