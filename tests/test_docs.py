"""The commands and code that the docs show, and the examples."""

import re
import runpy
import shlex
from pathlib import Path

import ibis
import pandas as pd
import pyarrow as pa
import pytest

import psi_xl
from psi_xl import demo, limits
from psi_xl.settings import Settings, VariableSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def write_the_files_that_the_docs_name():
    years = [demo.loans(120, seed).rename(columns={"applied_on": "issue_d"}) for seed in range(3)]
    for year, frame in enumerate(years, 2010):
        frame["issue_d"] = frame["issue_d"].str.replace("2026", str(year))
    loans = pd.concat(years[:2], ignore_index=True)
    month = loans["issue_d"].str[:7].rename("period")
    Path("months").mkdir()
    files = {
        "loans": loans,
        "january": years[2][years[2]["issue_d"] < "2012-02"],
        "card": demo.scorecard(),
        "outcomes": loans.loc[month >= "2011", ["issue_d", "channel", "score", "bad"]],
        "counts": loans.groupby([month, loans["region"].rename("bin")])
        .size()
        .reset_index(name="count")
        .assign(variable="region"),
        **dict(zip(("train", "test", "oot"), years, strict=True)),
        **{f"months/loans_{name}": rows for name, rows in loans.groupby(month)},
    }
    for name, frame in files.items():
        frame.to_csv(f"{name}.csv", index=False)
    database = ibis.duckdb.connect("bank.duckdb")
    database.create_table("loans", pa.Table.from_pandas(loans))
    database.disconnect()


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_what_a_page_shows_runs(page, run):
    write_the_files_that_the_docs_name()
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("shown.toml").write_text(code, "utf-8")
            run("report", "loans.csv", "--config", "shown.toml", "-o", "shown.xlsx")
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "psi-xl"
                run(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_setting_function_and_limit_is_documented():
    def page(name):
        return (ROOT / "docs" / f"{name}.md").read_text("utf-8")

    keys = {*Settings.__struct_fields__, *VariableSettings.__struct_fields__} - {"variables"}
    assert [key for key in keys if f"`{key}`" not in page("settings")] == []
    assert [
        name for name in psi_xl.__all__ if not re.search(rf"[`.]{name}\b", page("python"))
    ] == []
    found = [limit for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [limit.what for limit in found if f"{limit.most:,}" not in page("input")] == [
        "bytes when unpacked"
    ]


@pytest.mark.parametrize(
    ("name", "printed"),
    [("monthly_cycle", "Verified: True"), ("out_of_time", "oot: KS"), ("customer_groups", " act")],
)
def test_examples(name, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert printed in capsys.readouterr().out
    assert psi_xl.verify(max(tmp_path.glob("*.xlsx")))
