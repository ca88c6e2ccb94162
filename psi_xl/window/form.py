"""A job's page: fields with labels, and room for an error under each."""

import re
import tkinter as tk
from collections.abc import Callable, Sequence
from pathlib import Path
from tkinter import filedialog, ttk
from typing import Any, Literal

from psi_xl.window import desktop
from psi_xl.wording import Words

Browse = Literal["open", "several", "save"]
# Several paths in one field.
SEPARATOR = " | "
ERROR_COLOR = "#C0262D"


class Form(ttk.Frame):
    """`fields` are the texts that were entered, by key. `job` names a function of `worker`."""

    job = ""
    required: Sequence[str] = ()

    def __init__(self, parent: tk.Misc, words: Words) -> None:
        self.unit = round(parent.winfo_fpixels("3p"))
        super().__init__(parent, padding=4 * self.unit)
        self.words, self.fields = words, dict[str, tk.StringVar]()
        self.errors: dict[str, ttk.Label] = {}
        self._suggested = ""
        self.columnconfigure(1, weight=1)
        ttk.Label(self, text=words(f"window.{self.job}_note")).grid(
            columnspan=3, sticky="w", pady=(0, 2 * self.unit)
        )

    def add(self, key: str, widget: tk.Widget, browse: Browse | None = None) -> None:
        row, label = self.grid_size()[1], self.words(f"field.{key}")
        ttk.Label(self, text=label).grid(
            row=row, column=0, sticky="nw", padx=(0, 3 * self.unit), pady=2 * self.unit
        )
        widget.grid(row=row, column=1, sticky="nsew", pady=self.unit)
        if browse:
            button = ttk.Button(
                self, text=self.words("window.browse"), command=lambda: self._browse(key, browse)
            )
            button.grid(row=row, column=2, padx=(2 * self.unit, 0))
        self.errors[key] = ttk.Label(self, foreground=ERROR_COLOR, wraplength=150 * self.unit)
        self.errors[key].grid(row=row + 1, column=1, columnspan=2, sticky="w")
        self.errors[key].grid_remove()
        # The row of a hidden error must stay taken.
        ttk.Frame(self).grid(row=row + 1, column=0)

    def entry(
        self, key: str, browse: Browse | None = None, on_change: Callable[[], None] | None = None
    ) -> None:
        self.fields[key] = tk.StringVar(self)
        self.add(key, ttk.Entry(self, textvariable=self.fields[key], width=60), browse)
        if on_change:
            self.fields[key].trace_add("write", lambda *_: on_change())

    def choice(self, key: str, options: Sequence[str], *, is_open: bool = False) -> ttk.Combobox:
        self.fields[key] = tk.StringVar(self, next(iter(options), ""))
        box = ttk.Combobox(
            self,
            textvariable=self.fields[key],
            values=list(options),
            state="normal" if is_open else "readonly",
        )
        self.add(key, box)
        return box

    def __getitem__(self, key: str) -> Any:
        """A field's text. Explorer's "Copy as path" puts quotes around it."""
        return self.fields[key].get().strip().strip('"')

    def _browse(self, key: str, browse: Browse) -> None:
        folder = desktop.last_folder()
        if browse == "save":
            name = Path(self[key] or folder / "psi.xlsx")
            paths: Sequence[str] = [
                filedialog.asksaveasfilename(
                    initialdir=name.parent,
                    initialfile=name.name,
                    defaultextension=".xlsx",
                    confirmoverwrite=False,
                )
                or ""
            ]
        elif browse == "several":
            paths = filedialog.askopenfilenames(initialdir=folder)
        else:
            paths = [filedialog.askopenfilename(initialdir=folder) or ""]
        if paths and paths[0]:
            desktop.remember(Path(paths[0]).parent)
            self.fields[key].set(SEPARATOR.join(paths))

    def suggest_output(self, path: Path) -> None:
        """A name that the user typed stands."""
        if self["output"] in ("", self._suggested):
            self._suggested = str(path)
            self.fields["output"].set(self._suggested)

    def arguments(self) -> dict[str, Any]:
        return {key: self[key] for key in self.fields if self[key]}

    def clear_errors(self) -> None:
        for label in self.errors.values():
            label.configure(text="")
            label.grid_remove()

    def show_error(self, message: str, key: str | None = None) -> None:
        key = key or self._field_of(message)
        # The window has no --force, and other options have a field of their own.
        self.errors[key].configure(text=message.replace(", or use --force", ""))
        self.errors[key].grid()

    def _field_of(self, message: str) -> str:
        """The field that an error's option or file belongs to, or else the data's."""
        options = {
            "period": "columns",
            "target": "columns",
            "columns": "columns",
            "restate": "mode",
            "outcomes": "mode",
        }
        named = [options.get(name, name) for name in re.findall(r"--(\w+)", message)]
        files = [
            key
            for key in ("output", "scorecard", "book")
            if key in self.fields and self[key] and Path(self[key]).name in message
        ]
        return next(key for key in (*named, *files, "data", *self.errors) if key in self.errors)
