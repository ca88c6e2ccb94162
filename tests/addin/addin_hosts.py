"""The hosts that tests call cell functions through."""

import atexit
import os
import pickle
import re
import shutil
import site
import subprocess
import sys
import tempfile
import venv
import warnings
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner
from openpyxl import load_workbook
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.apps.excel._io import save_workbook
from pyopenvba.interpreter._objects import MemberSpec, VBAObject, method
from pyopenvba.interpreter._values import EMPTY, VBAArray, VBADate, VBAErrorValue, error
from pywin32_stand_ins import MISSING

from psi_xl.addin import dll, libreoffice
from psi_xl.cli import commands

ERROR = {"error": MISSING}
COM_ERROR = -2146828288
_SERVERS = count()
CLSID = "{11111111-2222-3333-4444-555555555555}"


def column(values):
    """Cells as COM sends them: every number is a float."""
    return tuple((float(value) if type(value) is int else value,) for value in values)


def rows(*columns):
    return tuple(sum(cells, ()) for cells in zip(*map(column, columns), strict=True))


def close_to(found, wanted):
    """Whether two results, or tables of them, agree to the method's 1e-9."""
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(close_to, found, wanted))
    return found == (pytest.approx(wanted, abs=1e-9) if isinstance(wanted, float) else wanted)


def run(*arguments):
    return CliRunner().invoke(commands, [str(each) for each in arguments], catch_exceptions=False)


@cache
def scratch():
    folder = Path(tempfile.mkdtemp(prefix="psi-xl-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def windows_python():
    """This one on Windows. Elsewhere, one at an awkward path that has stand-ins for pywin32."""
    if sys.platform == "win32":
        return sys.executable
    root = scratch() / "张三 O'Neil & Co 100% 𠮷"
    venv.create(root, symlinks=True)
    lines = [f"import site; site.addsitedir({folder!a})" for folder in site.getsitepackages()]
    lines += [str(Path(__file__).parent), "import pywin32_stand_ins as com; com.install()"]
    (next(root.rglob("site-packages")) / "stand_ins.pth").write_text("\n".join(lines), "utf-8")
    return str(root / "bin" / "python")


@cache
def built_add_in():
    path = scratch() / "psi_xl.xlam"
    assert run("addin", "build", "-o", path, "--python", windows_python()).exit_code == 0
    return path


def modules_of(path):
    """Read by oletools, not by the library that wrote them."""
    with warnings.catch_warnings(action="ignore"):
        from oletools.olevba import VBA_Parser

    found = VBA_Parser(str(path)).extract_macros()
    return {Path(name).stem: source for _, _, name, source in found}


def command_line(path):
    """The command line that the add-in's own VBA puts together."""
    app = ExcelApplication()
    app.add_workbook()
    app.add_module(modules_of(path)["PsiServer"], name="PsiServer")
    return app.run("ServerCommand").encode("utf-16", "surrogatepass").decode("utf-16")


def server_command(path):
    return [
        word.strip('"')
        for word in re.findall(r'"[^"]*"|\S+', command_line(path).replace("$(CLSID)", CLSID))
    ]


class Server:
    """xlwings' COM server in a process of its own. `server.PSI(...)` goes through `CallUDF`."""

    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(self.close)

    def close(self):
        if self.process.returncode is None:
            self.process.communicate(timeout=30)

    def invoke(self, method, *arguments):
        pickle.dump((method, arguments), self.process.stdin)
        self.process.stdin.flush()
        reply = pickle.load(self.process.stdout)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def __getattr__(self, name):
        return lambda *given: self.invoke("CallUDF", "psi_xl.udfs", name, given)


class ComServer(Server):
    """The same through the real DLL and COM."""

    def __init__(self, line):
        self.server = dll.activate(line)

    def invoke(self, method, *arguments):
        def as_lists(value):
            if isinstance(value, tuple):
                return list(map(as_lists, value))
            return ERROR if value == MISSING else value

        return as_lists(dll.call(self.server, method, *arguments))


def new_server():
    """Started by the add-in's own command. The DLL keeps one for each spelling of it."""
    if sys.platform == "win32":
        return ComServer(command_line(built_add_in()) + " " * next(_SERVERS))
    return Server(server_command(built_add_in()))


add_in_server = cache(new_server)


def _to_com(value):
    if isinstance(value, VBAArray):
        items = tuple(map(_to_com, value.items))
        height = value.bounds[0][1] - value.bounds[0][0] + 1
        return items if value.dimensions == 1 else tuple(items[r::height] for r in range(height))
    if isinstance(value, VBAErrorValue):
        return COM_ERROR + value.number
    if isinstance(value, VBADate):
        return value.to_datetime()
    return None if value is EMPTY else value


def _from_com(value):
    if not isinstance(value, list):
        return VBAErrorValue(448) if value == ERROR else value
    if not isinstance(value[0], list):
        return VBAArray([(0, len(value) - 1)], items=list(map(_from_com, value)))
    items = [_from_com(cell) for cells in zip(*value, strict=True) for cell in cells]
    return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=items)


class Bridge(VBAObject):
    """What xlwings' DLL gives to VBA."""

    def __init__(self):
        self.calls, self.is_broken = [], False

    @method
    def CallUDF(self, module, name, given):
        if self.is_broken:
            raise error(1000, "Could not create Python process.")
        self.calls.append(_to_com(given))
        return _from_com(add_in_server().invoke("CallUDF", module, name, self.calls[-1]))


_BRIDGE = """Public Bridge As Object
Public Function XLPy() As Object
    Set XLPy = Bridge
End Function
Public Sub Connect(ByVal given As Object)
    Set Bridge = given
End Sub
"""


def _save_copy(book, path):
    save_workbook(book, Path(path))


def excel(workbook=None, dialogs=None, from_1904=False):
    """The built add-in's VBA in an interpreter, without its DLL call, and with given answers."""
    app = ExcelApplication.open(workbook) if workbook else ExcelApplication()
    if not workbook:
        app.add_workbook()
    # The interpreter lacks these members.
    app.workbook.from_1904 = from_1904
    date_system = MemberSpec("Date1904", "property", lambda book: getattr(book, "from_1904", False))
    type(app.workbook).vba_add_member(date_system)
    type(app.workbook).vba_add_member(MemberSpec("SaveCopyAs", "method", _save_copy, varargs=True))
    sources = modules_of(built_add_in()) | {"PsiServer": _BRIDGE}
    for name, source in (sources | ({"PsiDialogs": dialogs} if dialogs else {})).items():
        if name.startswith("Psi"):
            app.add_module(source, name=name)
    bridge = Bridge()
    app.run("Connect", bridge)
    return app, bridge


def calc_environment(folder):
    """LibreOffice with a profile and shared extensions of its own, in `folder`."""
    return os.environ | {
        "UserInstallation": (folder / "profile").as_uri(),
        "UNO_SHARED_PACKAGES_CACHE": (folder / "shared").as_uri(),
    }


def calc_command(folder, verb, python=sys.executable):
    if sys.platform == "win32":
        pytest.skip("LibreOffice is given a profile of its own in a way that needs POSIX")
    # LibreOffice keeps no extensions for root alone.
    scope = ["--all-users"] if os.geteuid() == 0 else []
    command = [python, "-m", "psi_xl", "addin", verb, "--libreoffice", *scope]
    return subprocess.run(command, env=calc_environment(folder), capture_output=True, text=True)


def calculated(folder, path):
    """`path` as LibreOffice calculates and saves it."""
    out = folder / "calculated"
    command = ["soffice", "--headless", "--convert-to", "xlsx", "--outdir", out, path]
    env = calc_environment(folder) | {"PATH": libreoffice.environment()["PATH"]}
    subprocess.run(command, env=env, capture_output=True, timeout=300, check=True)
    return load_workbook(out / f"{path.stem}.xlsx", data_only=True)
