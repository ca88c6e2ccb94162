"""A pack of 50 models, and the paste-in workbook with 50,000 rows. It needs LibreOffice.

python benchmarks/pack_and_paste_in.py
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import openpyxl
from measuring import PSI_XL, ROOT, loans, side_by_side

import psi_xl

sys.path.append(str(ROOT / "tests"))
MODELS, PASTED_ROWS = 50, 50_000


def pack(folder, rows):
    for number in range(MODELS):
        report = psi_xl.report(rows, period="month", baseline="2024-01", model=f"Model {number}")
        book = report.save(folder / f"model-{number}.xlsx")
    packing = [*PSI_XL, "pack", folder / "model-*.xlsx", "-o", folder / "pack.xlsx", "--force"]
    (seconds, memory), (one, its_memory) = side_by_side([packing, [*PSI_XL, "verify", book]], 1)
    print(f"| `pack` of {MODELS} models | {seconds:.1f} s, {memory:,.0f} MB |")
    print(f"| `verify` of one, times {MODELS} | {one * MODELS:.1f} s, {its_memory:,.0f} MB |")
    return book


def paste_in(folder, book):
    from books import LibreOffice

    rows = loans(PASTED_ROWS, months=1).to_pydict()
    files = {
        "with its formulas": openpyxl.load_workbook(
            psi_xl.template(folder / "paste.xlsx", baseline=book)
        )
    }
    files["the rows alone"] = openpyxl.Workbook()
    files["the rows alone"].create_sheet("Data")
    (folder / "profile").mkdir()
    office = LibreOffice(folder / "profile")
    for name, pasted in files.items():
        sheet = pasted["Data"]
        for left, (header, values) in enumerate(rows.items(), 1):
            for top, value in enumerate([header, *values], 1):
                sheet.cell(top, left, value)
        pasted.save(path := folder / "pasted.xlsx")
        seconds = min(timeit.repeat(partial(office.save, path, form="csv"), number=1, repeat=2))
        print(f"| LibreOffice opens {PASTED_ROWS:,} pasted rows, {name} | {seconds:.1f} s |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print("| Work | Time |\n|---|---|")
        paste_in(Path(name), pack(Path(name), loans(24_000, months=12)))
