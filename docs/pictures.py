"""Draw the docs' pictures from today's demo workbook. It needs LibreOffice, poppler and Pillow.

xvfb-run python docs/pictures.py
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageGrab, ImageOps

from psi_xl.demo import write_demo
from psi_xl.sources.population import no_progress
from psi_xl.window.app import App

# Each picture, its language, and the title on the page that it shows.
PICTURES = {
    "summary": ("en", "Population stability report"),
    "trend": ("en", "Against the baseline"),
    "explore": ("en", "Choose in the yellow cells"),
    "variables": ("en", "Each variable in"),
    "summary-zh": ("zh", "监控报告"),
}
FOOTER, FINDINGS_END = 0.07, 0.43


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def save(image, picture):
    path = Path(__file__).with_name("images") / f"{picture}.png"
    image.quantize(128, dither=Image.Dither.NONE).save(path, optimize=True)


def window(data, lang):
    os.environ["PSI_XL_LANG"] = lang
    os.chdir(data.parent)
    app = App("report", {"data": data.name})
    for _ in range(500):
        app.update()
        time.sleep(0.01)
    app.pages["report"].fields["output"].set("psi-2026-12.xlsx")
    app.update()
    left, top = app.winfo_rootx(), app.winfo_rooty()
    image = ImageGrab.grab((left, top, left + app.winfo_width(), top + app.winfo_height()))
    app.close()
    return image.convert("RGB")


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for lang in ("en", "zh"):
        write_demo(folder / lang, lang, no_progress)
        (book,) = (folder / lang).glob("demo-*.xlsx")
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        run("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", book.parent, book)
    for picture, (lang, title) in PICTURES.items():
        (pdf,) = (folder / lang).glob("*.pdf")
        pages = run("pdftotext", pdf, "-").split("\f")
        page = str(next(number for number, text in enumerate(pages, 1) if title in text))
        run(
            "pdftoppm",
            "-png",
            "-r",
            "150",
            "-f",
            page,
            "-l",
            page,
            "-singlefile",
            pdf,
            folder / "page",
        )
        image = Image.open(folder / "page.png").convert("RGB")
        image = image.crop((0, 0, image.width, int(image.height * (1 - FOOTER))))
        image = ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), 16, "white")
        save(image, picture)
        if picture == "summary":
            save(image.crop((0, 0, image.width, int(image.height * FINDINGS_END))), "summary-top")
    for lang, picture in (("en", "window"), ("zh", "window-zh")):
        save(window(folder / lang / "demo-loans.csv", lang), picture)
