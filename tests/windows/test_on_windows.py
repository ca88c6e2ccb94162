"""What only Windows has: code pages, locked files, the registry, the DLL and COM."""

import ctypes
import os
import site
import subprocess
import sys
import winreg
from pathlib import Path

import pytest
from data import loans, months_of

import psi_xl
from psi_xl.addin import dll, excel
from psi_xl.window import desktop

PROGRAM = Path(sys.executable).with_name("psi-xl.exe")
MONTHLY = ("--period", "month", "--baseline", "2024-01:2024-02")


def command(*arguments, status=0, **environment):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        env=os.environ | {key: str(value) for key, value in environment.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    said = (done.stdout + done.stderr).decode("mbcs")
    assert done.returncode == status, said
    return said


def test_a_month_in_a_chinese_folder_on_this_code_page(tmp_path):
    assert ctypes.windll.kernel32.GetACP() == int(os.environ.get("PSI_XL_TEST_CODE_PAGE", 1252))
    (folder := tmp_path / "风险 监控").mkdir()
    frame = loans(months=5).rename(columns={"channel": "渠道"})
    months_of(frame, 1, 4).to_csv(folder / "贷款.csv", index=False, encoding="utf-8-sig")
    months_of(frame, 5).to_excel(folder / "五月.xlsx", index=False)
    command(
        "report", folder / "贷款.csv", *MONTHLY, "-o", folder / "四月报告.xlsx", PSI_XL_LANG="zh"
    )
    command(
        "update", folder / "四月报告.xlsx", folder / "五月.xlsx", "-o", folder / "五月报告.xlsx"
    )
    command("verify", folder / "五月报告.xlsx", folder / "贷款.csv", folder / "五月.xlsx")
    right = psi_xl.report(frame, period="month", baseline=MONTHLY[-1]).results
    assert psi_xl.load(folder / "五月报告.xlsx").results["psi"].tolist() == pytest.approx(
        right["psi"].tolist()
    )


def test_the_add_in_of_a_chinese_user_on_this_code_page(tmp_path):
    (home := tmp_path / "张三").mkdir()
    folders = dict.fromkeys(("APPDATA", "TEMP", "TMP"), home)
    command("addin", "install", **folders)
    assert "FAIL" not in command("addin", "doctor", **folders)


def test_a_user_install_is_found_whatever_the_code_page(tmp_path, monkeypatch):
    (own := tmp_path / "张三" / "site-packages").mkdir(parents=True)
    (own / "only_here.py").write_text("import xlwings\n@xlwings.func\ndef seven():\n    return 7\n")
    monkeypatch.setattr(site, "ENABLE_USER_SITE", True)
    monkeypatch.setattr(site, "getusersitepackages", lambda: str(own))
    server = dll.activate(excel.server_command(sys.executable))
    assert dll.call(server, "CallUDF", "only_here", "seven", ()) == 7


def test_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Where channel is broker" in command("demo")
    command("verify", "psi-xl-demo/demo-2026-12.xlsx")


def test_a_workbook_that_is_open_is_not_replaced(tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    (target := tmp_path / "open.xlsx").write_bytes(b"in use")
    with target.open("rb"):
        said = command(
            "report", tmp_path / "loans.csv", *MONTHLY, "-o", target, "--force", status=2
        )
    assert "open" in said.replace("open.xlsx", "")
    assert {path.name for path in tmp_path.iterdir()} == {"loans.csv", "open.xlsx"}
    assert target.read_bytes() == b"in use"


@pytest.mark.parametrize(
    ("root", "key", "name", "value", "words"),
    [
        (
            winreg.HKEY_CURRENT_USER,
            r"Office\14.0\Excel\Security",
            "RequireAddinSig",
            1,
            "In Excel 2010, add-ins must be signed",
        ),
        (
            winreg.HKEY_LOCAL_MACHINE,
            r"Windows Defender\Windows Defender Exploit Guard\ASR\Rules",
            "D4F940AB-401B-4EFC-AADC-AD5F3C50688A",
            "1",
            "from starting other programs",
        ),
    ],
)
@pytest.mark.skipif(
    not os.environ.get("WINEPREFIX"), reason="it would change this computer's policies"
)
def test_the_doctor_finds_a_company_rule_and_says_what_still_works(
    tmp_path, root, key, name, value, words
):
    command("addin", "install", APPDATA=tmp_path)
    with winreg.CreateKey(root, rf"Software\Policies\Microsoft\{key}") as opened:
        winreg.SetValueEx(opened, name, 0, winreg.REG_DWORD if value == 1 else winreg.REG_SZ, value)
        try:
            said = " ".join(command("addin", "doctor", status=1, APPDATA=tmp_path).split())
        finally:
            winreg.DeleteValue(opened, name)
    assert (said.count("FAIL"), words in said, "psi-xl window" in said) == (1, True, True)


@pytest.mark.skipif(not os.environ.get("WINEPREFIX"), reason="it would write to the desktop")
def test_the_shortcut_leads_to_the_program_with_no_console():
    assert "psi-xl-window.exe" in desktop.make_shortcut().read_bytes().decode("latin-1")
