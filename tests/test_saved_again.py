"""A plain save by another program changes nothing: it verifies, and takes an update."""

import html
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from books import in_gnumeric
from data import MONTHLY, awkward, figures, loans
from openpyxl.formula.translate import Translator

import psi_xl

FRAME = awkward()
LATER = FRAME[-300:].assign(month="2024-06")


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    options = {"segment": "channel", "score": "score", "target": "bad", "special": -999}
    return psi_xl.report(FRAME, **options, **MONTHLY).save(
        tmp_path_factory.mktemp("saved") / "book.xlsx"
    )


def rewritten(path, change):
    """A copy whose parts, as text by name, `change` has edited."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    change(parts)
    target = path.with_name(f"{change.__name__}.xlsx")
    with zipfile.ZipFile(target, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return target


def sheets(parts):
    return [name for name in parts if name.startswith("xl/worksheets/sheet")]


def with_shared_formulas(xml):
    first = {}

    def share(match):
        start, cell, row, text = match.groups()
        formula = "=" + html.unescape(text)
        origin, known, number = first.get(row, (None, None, None))
        if origin and Translator(known, origin).translate_formula(cell) == formula:
            return f'{start}<f t="shared" si="{number}"/>'
        first[row] = cell, formula, match.start()
        return f'{start}<f t="shared" ref="{cell}:XFD{row}" si="{match.start()}">{text}</f>'

    return re.sub(r'(<c r="([A-Z]+(\d+))"[^>]*>)<f>([^<]*)</f>', share, xml)


def as_excel(parts):
    """Shared formulas, shared strings, and 17 digits that are now and then one bit off."""
    strings = {}

    def share(match):
        return f't="s"><v>{strings.setdefault(match[1], len(strings))}</v>'

    def digits(match):
        number = float(match[1])
        is_off = number and match.start() % 7 == 0
        return f"<v>{np.nextafter(number, np.inf) if is_off else number:.17g}</v>"

    for name in sheets(parts):
        xml = re.sub(r'(?<!"str">)<v>(-?\d+\.\d+)</v>', digits, with_shared_formulas(parts[name]))
        parts[name] = re.sub(r't="inlineStr"><is>(.*?)</is>', share, xml, flags=re.DOTALL)
    assert any('si="' in parts[name] and "/><v>" in parts[name] for name in sheets(parts))
    listed = "".join(f"<si>{text}</si>" for text in strings)
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{main}">{listed}</sst>'


def as_wps(parts):
    for name in sheets(parts):
        parts[name] = re.sub(r'<dimension ref="[^"]*"', '<dimension ref="A1"', parts[name])
    parts["xl/styles.xml"] = re.sub(r"<fill>.*?</fill>", "<fill/>", parts["xl/styles.xml"], count=1)


def as_strict_open_xml(parts):
    for name, xml in parts.items():
        parts[name] = re.sub(
            r"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument|drawingml)/2006/",
            r"http://purl.oclc.org/ooxml/\1/",
            xml,
        )


SAVES = {
    **{
        change.__name__: lambda path, change=change: rewritten(path, change)
        for change in (as_excel, as_wps, as_strict_open_xml)
    },
    "gnumeric": in_gnumeric,
}


@pytest.mark.parametrize("program", SAVES)
def test_a_plain_save_verifies_and_takes_an_update(book, program):
    saved = SAVES[program](book)
    assert psi_xl.verify(saved).findings == []
    updated, right = (psi_xl.update(path, LATER) for path in (saved, book))
    assert (figures(updated), updated.notices) == (figures(right), right.notices)


@pytest.mark.parametrize("program", list(SAVES)[1:])
def test_so_does_a_workbook_of_format_1(program, tmp_path):
    old = tmp_path / "old.xlsx"
    old.write_bytes((Path(__file__).with_name("stored") / "format-1.xlsx").read_bytes())
    assert psi_xl.verify(SAVES[program](old)).findings == []


def test_sheet_names_may_have_spaces(tmp_path, monkeypatch):
    from psi_xl.wording import words_for

    names = words_for("en", dated=True).tables["sheet"]
    for key in names:
        monkeypatch.setitem(names, key, f"La feuille {names[key]}")
    path = psi_xl.report(loans(), segment="channel", **MONTHLY).save(tmp_path / "a.xlsx")
    assert psi_xl.verify(path).findings == []
    assert psi_xl.verify(in_gnumeric(path)).findings == []
