"""The command line: output, exit statuses, settings, alerts and unattended runs."""

import http.server
import json
import os
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

import pytest
from books import Cells, all_text
from data import ARGUMENTS, MONTHLY, figures, loans

import psi_xl

REPORT = ("report", "loans.csv", *ARGUMENTS)


@pytest.fixture(autouse=True)
def data(run):
    loans().to_csv("loans.csv", index=False)


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)


def test_report_shows_a_ranking_and_writes_both_files(run):
    lines = run(*REPORT, "-o", "out.xlsx", "--json", "out.json").stdout.splitlines()
    assert lines[1] == "Stability: act   Data: stable"
    assert lines[2].startswith("F1 (act) rate has been higher since")
    assert lines[4].split()[1:] == ["act", "rate"]
    assert lines[-2:] == ["Saved out.xlsx", "Saved out.json"]
    results = json.loads(Path("out.json").read_text())["results"]
    found = {(r["variable"], r["period"], r["segment"]): r["psi"] for r in results}
    assert found == figures(psi_xl.report(loans(), **MONTHLY))


def test_json_on_standard_output_is_alone_there(run):
    result = run(*REPORT, "--json", "-", "--columns", "rate, term", "--bins", 4, "--special", -999)
    assert {row["variable"] for row in json.loads(result.stdout)["results"]} == {"rate", "term"}
    assert "Variable" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]


def test_help_and_version(run):
    assert psi_xl.__version__ in run("--version").stdout
    for command in ((), ("report",), ("update",), ("verify",), ("init",)):
        assert "Example" in run(*command, "--help").stdout


def test_fail_on(run):
    run(*REPORT, "--fail-on", "act", status=3)
    assert Path("psi-2024-05.xlsx").exists()
    run(*REPORT, "--json", "-", "--fail-on", "act", "--act", 9)
    run(*REPORT, "--json", "-", "--fail-on", "watch", "--act", 9, status=3)
    run(*REPORT, "--json", "-", "--fail-on", "watch", "--exclude", "rate", "--watch", 0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("report", "absent.csv", *ARGUMENTS), "absent.csv: there is no such file"),
        (("report", "loans.csv", "--period", "month"), "No baseline was named"),
        (("report", "loans.csv", "--baseline", "2024-01"), "--period"),
        (("report", "loans.csv", "--baseline", "absent.csv"), "absent.csv: there is no such file"),
        ((*REPORT, "-o", "nowhere/out.xlsx"), "does not exist"),
        ((*REPORT, "-o", "out.csv"), "must end in .xlsx"),
        ((*REPORT, "--json", "loans.csv", "--force"), "is an input"),
        ((*REPORT, "--watch", "0.5"), "watch must be above 0 and at most act"),
        ((*REPORT, "--bins", "100000"), "bins must be a whole number from 2 to 1000"),
        ((*REPORT, "--method", "tree"), "'tree' is not one of"),
        ((*REPORT, "--encoding", "klingon"), "encoding 'klingon' is unknown"),
        (("update", "loans.csv", "loans.csv"), "loans.csv is truncated, damaged or no workbook"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(run, arguments, message):
    assert message in run(*arguments, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]


def test_an_output_is_replaced_only_by_force_and_not_while_it_is_open(run, monkeypatch):
    Path("out.xlsx").write_text("last month")
    assert "--force" in run(*REPORT, "-o", "out.xlsx", status=2).stderr
    Path("~$out.xlsx").touch()
    assert "open in Excel" in run(*REPORT, "-o", "out.xlsx", "--force", status=2).stderr
    Path("~$out.xlsx").unlink()

    def locked(*_):
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as as_on_windows:
        as_on_windows.setattr(Path, "replace", locked)
        assert "open in Excel" in run(*REPORT, "-o", "out.xlsx", "--force", status=2).stderr
    assert Path("out.xlsx").read_text() == "last month"
    assert len(list(Path().iterdir())) == 2
    run(*REPORT, "-o", "out.xlsx", "--force")
    assert psi_xl.verify("out.xlsx")


def test_a_run_that_dies_while_writing_leaves_the_old_file():
    Path("out.xlsx").write_text("last month")
    code = "import os, psi_xl.cli; os.fsync = lambda _: os._exit(9); psi_xl.cli.main()"
    assert python(code, *REPORT, "-o", "out.xlsx", "--force").returncode == 9
    assert Path("out.xlsx").read_text() == "last month"


@pytest.mark.parametrize("console", ["gbk", "cp1252", "ascii"])
def test_a_console_that_cannot_show_a_name(console):
    loans().rename(columns={"rate": "利率 ≥ ü😀"}).to_csv("loans.csv", index=False)
    result = python("from psi_xl.cli import main; main()", *REPORT, PYTHONIOENCODING=console)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("psi_xl.psi([1, 2], [1, 3])", "pandas openpyxl pyarrow scipy xlwings"),
        ("import psi_xl.cli", "numpy pandas openpyxl"),
        (f"psi_xl.report('loans.csv', **{MONTHLY}).save('a.xlsx')", "pandas scipy xlwings"),
    ],
)
def test_only_what_is_needed_is_imported(code, heavy):
    result = python(f"import sys, psi_xl; {code}; print(*sys.modules)")
    loaded = result.stdout.decode().split()
    assert "psi_xl" in loaded
    assert set(loaded) & set(heavy.split()) == set()


def test_the_demo_tells_its_story_and_runs_twice(run):
    run("demo")
    output = run("demo").stdout
    book = Path("psi-xl-demo/demo-2026-12.xlsx").resolve()
    assert f"Saved {book}" in output
    found = [(f["kind"], f["variable"], f["where"], f["since"]) for f in psi_xl.load(book).findings]
    assert found == [
        ("shift", "age", {"column": "channel", "level": "broker"}, "2026-08"),
        ("missing", "utilisation", None, "2026-11"),
        ("new", "purpose", None, "2026-11"),
    ]
    assert "The group grew from 18% to 40% of all rows; the rest is unchanged." in output
    assert Cells(book).find("Summary", "F3: evidence")[0] < 20
    run("verify", book, "psi-xl-demo/demo-loans.csv")


def test_init_writes_settings_that_work_and_that_options_override(run):
    loans().rename(columns={"home": 'the "home" 住房'}).to_csv("loans.csv", index=False)
    run("init", "loans.csv")
    text = Path("monitor.toml").read_text("utf-8")
    settings = tomllib.loads(text)
    assert (settings["period"], settings["baseline"]) == ("month", "2024-01:2024-02")
    assert settings["variables"]['the "home" 住房']["kind"] == "text"
    right = json.loads(run(*REPORT, "--json", "-").stdout)["results"]
    with_config = ("report", "loans.csv", "--config", "monitor.toml", "--json", "-")
    assert json.loads(run(*with_config).stdout)["results"] == right

    own = 'label = "Interest"\nedges = [0.1, 0.15]\nact = 7'
    Path("monitor.toml").write_text(text.replace('label = "rate"', own), "utf-8-sig")
    result = run(*with_config, "--watch", 0.001)
    assert "watch         Interest" in result.stderr
    rate = [r["psi"] for r in json.loads(result.stdout)["results"] if r["variable"] == "rate"][-1]
    assert rate == psi_xl.psi(loans()["rate"][-300:], loans()["rate"][:600], [0.1, 0.15])
    run("init", "loans.csv", status=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wacth = 0.2", "'wacth' is not a setting. Did you mean 'watch'"),
        ("[variables.rate]\nedgs = [1]", "'edgs' is not a setting. Did you mean 'edges'"),
        ("[variables.rate]\nedges = [2, 1]", "variable 'rate': bins must be ascending"),
        ("[variables.rat]\nbins = 3", "no column 'rat'. Did you mean 'rate'"),
        ('method = "quantle"', "method cannot be 'quantle'. Did you mean 'quantile'"),
        ('[variables.rate]\nkind = "txt"', "Did you mean 'text'"),
        ('bins = "ten"', "bins: Expected `int`"),
        ("bins = ", "not valid TOML"),
        (r'baseline = "C:\Users\train.csv"', "Windows path with / or in single quotes"),
        (r'baseline = "D:\data\train.csv"', "Windows path with / or in single quotes"),
    ],
)
def test_faults_in_the_settings(run, text, message):
    Path("monitor.toml").write_text(text)
    assert message in run(*REPORT, "--config", "monitor.toml", status=2).stderr


@pytest.fixture
def server():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(500 if "broken" in self.path else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    received = []
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield f"json://me:t0ps3cret@127.0.0.1:{running.server_port}", received
        running.shutdown()


def test_breaches_are_sent_and_nothing_is_sent_without_one(run, server):
    url, received = server
    run(*REPORT, "--json", "-", "--notify", url, "--exclude", "rate")
    assert received == []
    run(*REPORT, "--json", "-", "--notify", url, "--model", "Cards")
    assert received[0]["title"].startswith("Cards: ")
    assert received[0]["message"].startswith("F1 (act) rate has been higher since")


def test_a_variable_that_vanished_is_sent(run, server):
    url, received = server
    loans().drop(columns=["month", "score"]).to_csv("new.csv", index=False)
    run("report", "new.csv", "--baseline", "loans.csv", "--json", "-", "--notify", url)
    assert received[0]["message"].startswith("F1 (act) score has been absent from the data in new.")


def test_init_takes_a_language(run):
    run("init", "loans.csv", "--lang", "zh")
    assert tomllib.loads(Path("monitor.toml").read_text("utf-8"))["lang"] == "zh"


def test_a_failed_notice_costs_no_workbook_and_shows_no_url(run, server, caplog):
    caplog.set_level("DEBUG", "apprise")
    result = run(*REPORT, "-o", "a.xlsx", "--json", "-", "--notify", f"{server[0]}/broken")
    assert "could not be sent" in result.stderr
    unknown = run(*REPORT, "--notify", "nonsense://t0ps3cret", status=2)
    assert "t0ps3cret" not in result.output + unknown.output + caplog.text + all_text("a.xlsx")
