"""The four jobs."""

import tkinter as tk
from collections.abc import Callable
from pathlib import Path
from tkinter import ttk
from typing import Any

from psi_xl.errors import some_of
from psi_xl.kernel.numerals import parse_number
from psi_xl.window import desktop
from psi_xl.window.form import SEPARATOR, Form
from psi_xl.wording import Words, user_language

_ROLES = ("monitored", "left_out", "period", "score", "target", "segment", "weight", "pd")
_LANGUAGES = {"English": "en", "中文": "zh"}
_MODES = ("add", "restate", "outcomes")
# Runs a job of `worker` for a page, and hands its result on.
Start = Callable[[Form, str, dict[str, Any], Callable[[dict[str, Any]], None]], None]


def _languages() -> list[str]:
    return sorted(_LANGUAGES, key=lambda name: _LANGUAGES[name] != user_language())


class NewReport(Form):
    job, required = "report", ("data", "baseline", "output")

    def __init__(self, parent: tk.Misc, words: Words, start: Start) -> None:
        super().__init__(parent, words)
        self._start, self.roles = start, dict[str, str]()
        self.entry("data", "open", self._file_changed)
        self._columns()
        self._baselines = self.choice("baseline", (), is_open=True)
        self.found = ttk.Label(self, wraplength=150 * self.unit)
        self.found.grid(column=1, sticky="w")
        self.entry("bad")
        self.entry("scorecard", "open")
        self.entry("cutoff")
        self.entry("model")
        self.choice("lang", _languages())
        self.entry("output", "save")

    def _columns(self) -> None:
        frame = ttk.Frame(self)
        self.table = ttk.Treeview(frame, columns=("role",), height=7)
        self.table.heading("#0", text=self.words("window.column"), anchor="w")
        self.table.heading("role", text=self.words("window.role"), anchor="w")
        scroll = ttk.Scrollbar(frame, command=self.table.yview)
        self.table.configure(yscrollcommand=scroll.set)
        self.role = ttk.Combobox(
            frame, state="readonly", values=[self.words(f"role.{role}") for role in _ROLES]
        )
        self.role.set(self.words("window.choose_role"))
        self.role.bind("<<ComboboxSelected>>", lambda _: self._role_chosen())
        self.role.pack(side="bottom", fill="x", pady=(self.unit, 0))
        scroll.pack(side="right", fill="y")
        self.table.pack(fill="both", expand=True)
        self.rowconfigure(self.grid_size()[1], weight=1)
        self.add("columns", frame)

    def _file_changed(self) -> None:
        if Path(self["data"]).is_file():
            self.roles = {}
            self._look(None)

    def _look(self, period: str | None) -> None:
        self._start(self, "look", {"data": self["data"], "period": period}, self._show)

    def _show(self, found: dict[str, Any]) -> None:
        self.roles, periods = self.roles or found["roles"], found["periods"]
        self._show_roles()
        self._baselines.configure(
            values=[periods[0], *(f"{periods[0]}:{last}" for last in periods[1:-1])]
            if periods
            else []
        )
        self.fields["baseline"].set(found["baseline"] or "")
        self.found.configure(
            text=self.words("window.periods", count=len(periods), names=some_of(periods, 6))
        )
        folder = Path(self["data"]).parent
        name = "".join(c if c.isalnum() else "-" for c in "".join(periods[-1:]))
        self.suggest_output(
            desktop.free_name(
                (desktop.last_folder() if desktop.is_temporary(folder) else folder)
                / f"psi-{name}.xlsx"
            )
        )

    def _show_roles(self) -> None:
        top = self.table.yview()[0]
        self.table.delete(*self.table.get_children())
        for place, (name, role) in enumerate(self.roles.items()):
            self.table.insert("", "end", str(place), text=name, values=[self.words(f"role.{role}")])
        self.table.yview_moveto(top)

    def _role_chosen(self) -> None:
        role, names = (
            _ROLES[self.role.current()],
            [list(self.roles)[int(n)] for n in self.table.selection()],
        )
        self.role.set(self.words("window.choose_role"))
        if names and role not in ("monitored", "left_out", "segment"):
            # Only one column can have this role.
            self.roles |= dict.fromkeys(
                self._having(role), "monitored" if role == "score" else "left_out"
            )
            names = names[:1]
        self.roles |= dict.fromkeys(names, role)
        self._show_roles()
        if names and role == "period":
            self._look(names[0])

    def _having(self, *roles: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def arguments(self) -> dict[str, Any]:
        given = super().arguments() | {"lang": _LANGUAGES[self["lang"]]}
        given |= {
            role: names[0]
            for role in ("period", "score", "target", "weight", "pd")
            if (names := self._having(role))
        }
        given |= {
            "segment": self._having("segment"),
            "columns": self._having("monitored", "score", "segment"),
        }
        given["exclude"] = self._having("left_out")
        if "bad" in given:
            given["bad"] = [word.strip() for word in given["bad"].split(SEPARATOR.strip())]
        if "cutoff" in given and (number := parse_number(given["cutoff"])) is not None:
            given["cutoff"] = number
        return given


class AddMonth(Form):
    job, required = "update", ("book", "data", "output")

    def __init__(self, parent: tk.Misc, words: Words, start: Start) -> None:
        super().__init__(parent, words)
        self.entry("book", "open", self._suggest)
        self.entry("data", "open", self._suggest)
        self.mode = self.choice("mode", [words(f"window.{mode}") for mode in _MODES])
        self.mode.bind("<<ComboboxSelected>>", lambda _: self._suggest())
        self.entry("rename")
        self.entry("output", "save")

    def _suggest(self) -> None:
        if (book := Path(self["book"])).name:
            book = desktop.last_folder() / book.name if desktop.is_temporary(book.parent) else book
            self.suggest_output(
                desktop.free_name(book)
                if self.mode.current()
                else desktop.next_name(book, self["data"])
            )

    def arguments(self) -> dict[str, Any]:
        given, mode = super().arguments(), _MODES[self.mode.current()]
        pairs = (
            pair.partition("=") for pair in given.pop("rename", "").split(SEPARATOR.strip()) if pair
        )
        del given["mode"]
        return (
            given
            | {"rename": {old.strip(): new.strip() for old, _, new in pairs}}
            | ({} if mode == "add" else {mode: True})
        )


class Verify(Form):
    job, required = "verify", ("book",)

    def __init__(self, parent: tk.Misc, words: Words, start: Start) -> None:
        super().__init__(parent, words)
        self.entry("book", "open")
        self.entry("data", "several")

    def arguments(self) -> dict[str, Any]:
        return {
            "book": self["book"],
            "data": self["data"].split(SEPARATOR) if self["data"] else None,
        }


class MakePack(Form):
    job, required = "pack", ("books", "output")

    def __init__(self, parent: tk.Misc, words: Words, start: Start) -> None:
        super().__init__(parent, words)
        self.entry("books", "several", self._suggest)
        self.choice("lang", _languages())
        self.entry("output", "save")

    def _suggest(self) -> None:
        """Above the models' folder, so that the next pack does not take it for a model."""
        folder = Path(self["books"].split(SEPARATOR)[0]).parent
        self.suggest_output(desktop.free_name(folder.parent / "committee.xlsx"))

    def arguments(self) -> dict[str, Any]:
        return {
            "books": self["books"].split(SEPARATOR),
            "output": self["output"],
            "lang": _LANGUAGES[self["lang"]],
        }
