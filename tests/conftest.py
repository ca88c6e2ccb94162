import sys

import pytest
from books import LibreOffice
from click.testing import CliRunner

from psi_xl.cli import commands

collect_ignore = [] if sys.platform == "win32" else ["windows"]


@pytest.fixture(scope="session")
def libreoffice(tmp_path_factory):
    return LibreOffice(tmp_path_factory.mktemp("profile"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line, in an empty folder. It fails on a traceback or on another exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(autouse=True)
def english(monkeypatch):
    """The console follows the system's language, and the tests expect English."""
    monkeypatch.setenv("PSI_XL_LANG", "en")
