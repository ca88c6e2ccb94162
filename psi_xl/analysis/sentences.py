"""Results in words and as plain records, for the JSON, alerts and the Review sheet."""

from collections.abc import Iterable
from typing import Any

import msgspec

from psi_xl.analysis.results import Result
from psi_xl.history.stored import History
from psi_xl.wording import Words, words_for


def _percent(share: float) -> str:
    """A half is rounded up, as a spreadsheet does it."""
    return f"{share + 1e-12:.1%}"


class Explainer:
    def __init__(self, history: History, words: Words | None = None) -> None:
        self.words = words or words_for(history.settings.lang, dated=history.dated)
        self._labels = [
            {
                variable.name: variable.bins.labels(self.words.tables["bin"], brief=True)
                for variable in track.baseline.variables
            }
            for track in history.tracks
        ]

    def bins(self, variable: str, track: int = -1) -> list[str]:
        return self._labels[track][variable]

    def segment(self, name: str | None) -> str:
        """A segment's name. Rows that have none are a segment too."""
        if name is None:
            return self.words("word.all_segments")
        return name or self.words("word.no_segment")

    def why(self, result: Result) -> str:
        """For a breach, one sentence: which bin moved, and what accounts for it."""
        expected, actual = result.top_bin_expected, result.top_bin_actual
        if result.cause is None or result.top_bin is None or expected is None or actual is None:
            return ""
        blanks = {
            "bin": self.bins(result.variable, result.track)[result.top_bin],
            "expected": _percent(expected),
            "actual": _percent(actual),
            "outside": _percent(result.outside_share or 0),
            "levels": self.new_levels(result.new_levels),
        }
        parts = [
            "rose" if actual > expected else "fell",
            result.cause,
            *["floor"] * result.owed_to_floor,
            *["noise"] * result.within_noise,
            "end",
        ]
        return "".join(self.words(f"why.{part}", **blanks) for part in parts)

    def new_levels(self, names: list[str]) -> str:
        return self.words("why.levels", names=", ".join(names)) if names else ""

    def records(self, results: Iterable[Result]) -> list[dict[str, Any]]:
        """Results as the JSON and the DataFrame give them."""
        records = []
        for result in results:
            record = msgspec.structs.asdict(result)
            labels = self.bins(result.variable, record.pop("track"))
            record["segment"] = None if result.segment is None else self.segment(result.segment)
            record["top_bin"] = None if result.top_bin is None else labels[result.top_bin]
            records.append({**record, "why": self.why(result) or None})
        return records
