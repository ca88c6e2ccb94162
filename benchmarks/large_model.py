"""A large model beside release 0.1: 150 variables, 36 months of 3,000 rows and 5 segments.

python benchmarks/large_model.py
"""

import io
import subprocess
import sys
import tarfile
import tempfile
import timeit
from functools import partial
from pathlib import Path
from statistics import median

import pyarrow.compute as pc
from measuring import ARGUMENTS, ROOT, loans, side_by_side, write_csv

FIRST_RELEASE = "c7e1bd2"
sys.path.append(str(ROOT / "tests"))


def command_line(checkout):
    code = f"import sys; sys.path.insert(0, {str(checkout)!r}); from psi_xl.cli import main; main()"
    return [sys.executable, "-c", code]


def main(folder, repeat=1):
    from books import LibreOffice

    archive = subprocess.check_output(["git", "-C", ROOT, "archive", FIRST_RELEASE])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "old", filter="data")
    rows = loans(40 * 3_000, numbers=140, texts=10, months=40)
    is_last = pc.equal(rows["month"], "2027-04")
    data = write_csv(folder / "model.csv", [rows.filter(pc.invert(is_last))])
    month = write_csv(folder / "month.csv", [rows.filter(is_last)])
    books = {ROOT: folder / "now.xlsx", folder / "old": folder / "old.xlsx"}
    works = {
        "report": lambda book: [data, *ARGUMENTS, "--segment", "t0", "-o", book],
        "update": lambda book: [book, month, "-o", folder / "next.xlsx", "--force"],
        "verify": lambda book: [book],
    }
    print("| Work | Now | Release 0.1 | Ratio |\n|---|---|---|---|")
    for work, arguments in works.items():
        commands = [[*command_line(code), work, *arguments(book)] for code, book in books.items()]
        now, old = side_by_side(commands, repeat)
        cells = (f"{seconds:.1f} s, {memory:,.0f} MB" for seconds, memory in (now, old))
        print(f"| `{work}` | {' | '.join(cells)} | {old[0] / now[0]:.1f}× |", flush=True)
    now, old = (book.stat().st_size / 1e6 for book in books.values())
    print(f"| The file | {now:.1f} MB | {old:.1f} MB | {old / now:.1f}× |", flush=True)
    (folder / "profile").mkdir()
    office = LibreOffice(folder / "profile")
    now, old = (
        median(timeit.repeat(partial(office.save, book, form="csv"), number=1, repeat=repeat))
        for book in books.values()
    )
    print(f"| LibreOffice recalculates it | {now:.1f} s | {old:.1f} s | {old / now:.1f}× |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), *map(int, sys.argv[1:]))
