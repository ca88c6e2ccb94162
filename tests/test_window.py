"""The window, driven on a virtual screen."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from data import loans, months_of
from programs import lacking, need

import psi_xl
from psi_xl.window import desktop

FRAME = loans(months=6).assign(loan_id=lambda frame: [f"L{n:06}" for n in frame.index])


@pytest.fixture(scope="module")
def screen():
    if sys.platform in ("win32", "darwin"):
        yield os.environ.get("DISPLAY", "")
        return
    with subprocess.Popen(
        [need("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1024x24"], stdout=subprocess.PIPE
    ) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def window(screen, tmp_path, monkeypatch):
    try:
        from psi_xl.window.app import App
    except ImportError:
        lacking("needs Tk")
    for name, value in {
        "DISPLAY": screen,
        "XDG_CONFIG_HOME": tmp_path,
        "APPDATA": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))
    opened, apps = [], []
    monkeypatch.setattr(desktop, "open_file", opened.append)
    months_of(FRAME, 1, 5).to_csv(tmp_path / "贷款.csv", index=False)

    def window(job, lang="en", **given):
        monkeypatch.setenv("PSI_XL_LANG", lang)
        apps.append(app := App(job, {key: str(value) for key, value in given.items()}))
        app.opened = opened
        wait(app)
        return app, app.pages[job]

    yield window
    for app in apps:
        app.close()


def wait(app):
    deadline = time.monotonic() + 180
    app.update()
    while app.running and time.monotonic() < deadline:
        app.update()
        time.sleep(0.01)
    return app.said.get("1.0", "end")


def press_run(app):
    app.run_button.invoke()
    return wait(app)


def errors(page):
    return {key: label["text"] for key, label in page.errors.items() if label["text"]}


def test_a_new_report_then_a_month_then_verify_then_a_pack(window, tmp_path):
    app, page = window("report", data=tmp_path / "贷款.csv")
    guessed = {name: role for name, role in page.roles.items() if role != "monitored"}
    assert guessed == {"month": "period", "score": "score", "bad": "target", "loan_id": "left_out"}
    assert (page["baseline"], "Periods found: 5" in page.found["text"]) == ("2024-01:2024-02", True)
    page.table.selection_set(str(list(page.roles).index("channel")))
    page.role.set("Segment")
    page.role.event_generate("<<ComboboxSelected>>")
    page.fields["cutoff"].set("620")
    assert "rate has been higher" in press_run(app)
    may = tmp_path / "psi-2024-05.xlsx"
    assert (app.opened, desktop.last_folder()) == ([str(may)], tmp_path.resolve())
    assert (
        psi_xl.load(may).history.settings.segment,
        psi_xl.load(may).history.settings.cutoff,
    ) == ("channel", 620)

    months_of(FRAME, 6).to_csv(tmp_path / "june.csv", index=False)
    app, _ = window("update", book=may, data=tmp_path / "june.csv")
    press_run(app)
    june = tmp_path / "psi-2024-06.xlsx"
    assert psi_xl.load(june).to_dict()["period"] == "2024-06"

    app, _ = window("verify", "zh", book=june, data=tmp_path / "june.csv")
    assert "核验通过" in press_run(app)

    app, _ = window("pack", books=f"{may} | {june}", output=tmp_path / "pack.xlsx")
    press_run(app)
    assert Path(app.opened[-1]).name == "pack.xlsx"


def test_an_error_stands_beside_what_to_change(window, tmp_path):
    app, page = window("report")
    press_run(app)
    assert errors(page) == {"data": "Fill this in first."}
    page.fields["data"].set(str(tmp_path / "贷款.csv"))
    wait(app)
    page.fields["baseline"].set("2019")
    press_run(app)
    assert "matches no period" in errors(page)["baseline"]
    Path(page["output"]).write_text("mine")
    press_run(app)
    assert errors(page)["output"].endswith("already exists. Choose another name.")
    assert (Path(page["output"]).read_text(), app.opened) == ("mine", [])


def test_a_job_can_be_cancelled(window, tmp_path):
    app, page = window("report", data=tmp_path / "贷款.csv")
    app.run_button.invoke()
    running = app.running
    app.cancel_button.invoke()
    assert wait(app).strip() == "Cancelled."
    assert "error" in running.messages.get(timeout=60)
    assert not Path(page["output"]).exists()


@pytest.mark.parametrize(
    ("book", "data", "name"),
    [
        ("cards 2024-12", "new", "cards 2025-01"),
        ("2024-05", "loans_202407", "2024-07"),
        ("cards", "new", "cards (2)"),
    ],
)
def test_the_next_files_name(book, data, name, tmp_path):
    (tmp_path / f"{book}.xlsx").touch()
    assert desktop.next_name(tmp_path / f"{book}.xlsx", f"{data}.csv") == tmp_path / f"{name}.xlsx"


def test_a_shortcut_starts_the_program_with_no_console(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "Desktop").mkdir()
    path = Path(run("window", "--shortcut").stdout.removeprefix("Saved ").strip())
    content = path.read_bytes()
    path.unlink()
    assert b"psi-xl-window" in content.replace(b"\0", b"")
