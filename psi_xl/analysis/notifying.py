"""Telling people of breaches, by mail or chat."""

import logging
from collections.abc import Sequence

from psi_xl.analysis.results import Result
from psi_xl.analysis.sentences import Explainer
from psi_xl.errors import InputError
from psi_xl.history.stored import History

_MOST_LINES = 30


class Notifier:
    """A URL holds a password or a token, so none is ever shown: a message gives its number."""

    def __init__(self, urls: Sequence[str]) -> None:
        try:
            import apprise
        except ImportError:
            raise InputError(
                '--notify needs Apprise. Install it: pip install "apprise>=1.9"'
            ) from None
        # Apprise quotes URLs in what it logs.
        logging.getLogger("apprise").disabled = True
        self._targets = [apprise.Apprise(url) for url in urls]
        for number, target in enumerate(self._targets, 1):
            if not len(target):
                raise InputError(f"--notify URL {number} is not one that Apprise knows.")

    def send(self, history: History, alerts: Sequence[Result]) -> list[str]:
        """Sends nothing if there is no alert. Returns a sentence for each notice that failed."""
        if not alerts:
            return []
        title, body = _message(history, alerts)
        return [
            f"The notice to --notify URL {number} could not be sent."
            for number, target in enumerate(self._targets, 1)
            if not target.notify(body=body, title=title, notify_type="warning", body_format="text")
        ]


def _message(history: History, alerts: Sequence[Result]) -> tuple[str, str]:
    explainer = Explainer(history)
    words = explainer.words
    lines = [
        words(
            "alert.line" if result.is_breach else "alert.unjudged",
            status=words(f"status.{result.status}"),
            variable=history.label(result.variable),
            segment="" if result.segment is None else f" ({explainer.segment(result.segment)})",
            period=result.period,
            psi=result.psi,
            rows=result.rows,
            why=explainer.why(result),
        )
        for result in alerts[:_MOST_LINES]
    ]
    if len(alerts) > _MOST_LINES:
        lines.append(words("alert.more", count=len(alerts) - _MOST_LINES))
    model = history.settings.model or words("word.report")
    title = words("alert.title", model=model, count=len(alerts), period=history.track.labels[-1])
    return title, "\n".join(lines)
