"""Telling people of breaches, by mail or chat."""

import logging
from collections.abc import Sequence

from psi_xl.analysis.sentences import Sentences
from psi_xl.analysis.verdict import Alert, RowsAlert
from psi_xl.errors import InputError
from psi_xl.history.stored import History

# WeCom takes 2,048 bytes with the title, and the other services take more.
_MOST_BYTES = 2_000


class Notifier:
    """A URL holds a password or a token, so none is ever shown: a message gives its number."""

    def __init__(self, urls: Sequence[str]) -> None:
        try:
            import apprise
        except ImportError:
            raise InputError(
                '--notify needs Apprise. Install it: pip install "apprise>=2.5"'
            ) from None
        # Apprise quotes URLs in what it logs.
        logging.getLogger("apprise").disabled = True
        self._targets = [apprise.Apprise(url) for url in urls]
        for number, target in enumerate(self._targets, 1):
            if not len(target):
                raise InputError(f"--notify URL {number} is not one that Apprise knows.")

    def send(self, history: History, alerts: Sequence[Alert]) -> list[str]:
        """Sends nothing if there is no alert. Returns a sentence for each notice that failed."""
        if not alerts:
            return []
        title, body = message(history, alerts)
        return [
            f"The notice to --notify URL {number} could not be sent."
            for number, target in enumerate(self._targets, 1)
            if not target.notify(body=body, title=title, notify_type="warning", body_format="text")
        ]


def message(history: History, alerts: Sequence[Alert]) -> tuple[str, str]:
    sentences = Sentences(history)
    words = sentences.words
    model = history.settings.model or words("word.report")
    title = words("alert.title", model=model, count=len(alerts), period=history.current.labels[-1])
    room = _MOST_BYTES - len((title + words("alert.more", count=len(alerts))).encode())
    lines: list[str] = []
    for alert in alerts:
        line = _line(history, sentences, alert)
        room -= len(line.encode()) + 1
        if room < 0:
            lines.append(words("alert.more", count=len(alerts) - len(lines)))
            break
        lines.append(line)
    return title, "\n".join(lines)


def _line(history: History, sentences: Sentences, alert: Alert) -> str:
    if isinstance(alert, RowsAlert):
        return sentences.rows_alert(alert)
    is_judged = alert.status not in ("no data", "too few rows")
    line = sentences.words(
        "alert.line" if is_judged else "alert.unjudged",
        status=sentences.words(f"status.{alert.status}"),
        variable=history.label(alert.variable),
        segment="" if alert.segment is None else f" ({sentences.segment(alert.segment)})",
        period=alert.period,
        psi=alert.psi,
        rows=alert.rows or 0,
        why=sentences.why(alert),
    )
    return " ".join([line.strip(), *map(sentences.warning, alert.faults)])
