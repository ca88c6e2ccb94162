"""The window itself: a tab for each job, and one Run button with its progress and result."""

import ctypes
import sys
import tkinter as tk
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tkinter import font, ttk
from typing import Any

from psi_xl import __version__
from psi_xl.errors import PsiXlError
from psi_xl.window import desktop
from psi_xl.window.form import Form
from psi_xl.window.pages import AddMonth, MakePack, NewReport, Verify
from psi_xl.window.running import RunningJob
from psi_xl.wording import stage_in_words, user_language, words_for

_POLL_MILLISECONDS = 40
_OnResult = Callable[[dict[str, Any]], None]


class App(tk.Tk):
    def __init__(self, job: str, given: dict[str, str]) -> None:
        if sys.platform == "win32":
            # Otherwise Windows stretches a blurred picture of it on a high-resolution screen.
            ctypes.windll.user32.SetProcessDPIAware()
        super().__init__()
        self.words = words_for(user_language())
        self.running: RunningJob | None = None
        self.title(f"psi-xl {__version__}")
        style = ttk.Style(self)
        style.theme_use("clam" if style.theme_use() == "default" else style.theme_use())
        style.configure(
            "Treeview", rowheight=round(1.3 * font.nametofont("TkDefaultFont").metrics("linespace"))
        )
        self.tabs = ttk.Notebook(self)
        self.pages = {
            page.job: page(self.tabs, self.words, self.start)
            for page in (NewReport, AddMonth, Verify, MakePack)
        }
        for name, page in self.pages.items():
            self.tabs.add(page, text=self.words(f"window.{name}"), padding=page.unit)
        self._foot(self.pages[job].unit)
        self.tabs.pack(fill="both", expand=True)
        self.tabs.select(self.pages[job])  # type: ignore[no-untyped-call]
        for key, text in given.items():
            self.pages[job].fields[key].set(text)
        self.protocol("WM_DELETE_WINDOW", self.close)

    def _foot(self, unit: int) -> None:
        foot, words = ttk.Frame(self, padding=4 * unit), self.words
        foot.pack(side="bottom", fill="x")
        foot.columnconfigure(0, weight=1)
        self.bar = ttk.Progressbar(foot)
        self.bar.grid(row=0, column=0, sticky="ew", padx=(0, 2 * unit))
        self.run_button = ttk.Button(
            foot, text=words("window.run"), command=self.run, default="active"
        )
        self.cancel_button = ttk.Button(
            foot, text=words("window.cancel"), command=self.cancel, state="disabled"
        )
        shortcut = ttk.Button(foot, text=words("window.shortcut"), command=self._shortcut)
        for column, button in enumerate((self.run_button, self.cancel_button, shortcut), 1):
            button.grid(row=0, column=column, padx=unit)
        self.said = tk.Text(
            foot,
            height=5,
            width=60,
            wrap="word",
            state="disabled",
            relief="flat",
            font="TkDefaultFont",
        )
        self.said.grid(row=1, columnspan=4, sticky="ew", pady=(2 * unit, 0))

    def say(self, *lines: str) -> None:
        self.said.configure(state="normal")
        self.said.replace("1.0", "end", "\n".join(lines))
        self.said.configure(state="disabled")

    def run(self) -> None:
        page = list(self.pages.values())[self.tabs.index("current")]  # type: ignore[no-untyped-call]
        page.clear_errors()
        if empty := [key for key in page.required if not page[key]]:
            page.show_error(self.words("window.required"), empty[0])
        else:
            self.start(page, page.job, page.arguments(), self._finished)

    def start(self, page: Form, job: str, arguments: dict[str, Any], on_result: _OnResult) -> None:
        self.cancel()
        page.clear_errors()
        self._set_running(running := RunningJob(job, arguments))
        self.say(stage_in_words("Starting", 0))
        self._poll(running, page, on_result)

    def _set_running(self, running: RunningJob | None) -> None:
        self.running = running
        self.run_button.configure(state="disabled" if running else "normal")
        self.cancel_button.configure(state="normal" if running else "disabled")
        self.bar.configure(mode="indeterminate" if running else "determinate", value=0)

    def _poll(self, running: RunningJob, page: Form, on_result: _OnResult) -> None:
        while running is self.running and not running.messages.empty():
            message = running.messages.get()
            if "progress" in message:
                stage, done, total = message["progress"]
                self.say(stage_in_words(stage, done))
                self.bar.configure(
                    mode="determinate" if total else "indeterminate",
                    value=100 * done / total if total else self.bar["value"],
                )
                continue
            self._set_running(None)
            self.say()
            if "error" in message:
                page.show_error(message["error"])
            else:
                on_result(message["result"])
        if running is self.running:
            self.bar.step(2 * (str(self.bar["mode"]) == "indeterminate"))
            self.after(_POLL_MILLISECONDS, partial(self._poll, running, page, on_result))

    def _finished(self, result: dict[str, Any]) -> None:
        path = result.get("path")
        self.say(*[self.words("console.saved", path=path)] * bool(path), *result["lines"])
        if path:
            desktop.remember(Path(path).parent)
            desktop.open_file(path)

    def cancel(self) -> None:
        if self.running:
            self.running.cancel()
            self._set_running(None)
            self.say(self.words("window.cancelled"))

    def close(self) -> None:
        self.cancel()
        self.destroy()

    def _shortcut(self) -> None:
        try:
            self.say(self.words("console.saved", path=desktop.make_shortcut()))
        except PsiXlError as error:
            self.say(str(error))
