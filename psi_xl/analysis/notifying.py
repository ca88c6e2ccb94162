"""Telling people of findings, by mail or chat."""

import logging
from collections.abc import Sequence

from psi_xl.analysis.finding_text import FindingText
from psi_xl.errors import InputError
from psi_xl.history.finding import Finding

# WeCom takes 2,048 bytes with the title, and the other services take more.
_MOST_BYTES = 2_000
# Later findings have only their headline.
_IN_FULL = 3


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

    def send(self, text: FindingText, alarms: Sequence[Finding]) -> list[str]:
        """Sends nothing if there is no alarm. Returns a sentence for each notice that failed."""
        if not alarms:
            return []
        title, body = message(text, alarms)
        return [
            f"The notice to --notify URL {number} could not be sent."
            for number, target in enumerate(self._targets, 1)
            if not target.notify(body=body, title=title, notify_type="warning", body_format="text")
        ]


def message(text: FindingText, alarms: Sequence[Finding]) -> tuple[str, str]:
    words, history = text.words, text.history
    model = history.settings.model or words("word.report")
    title = words("alert.title", model=model, count=len(alarms), period=history.current.labels[-1])
    room = _MOST_BYTES - len((title + words("alert.more", count=len(alarms))).encode())
    lines: list[str] = []
    for finding in alarms:
        level = words(f"status.{finding.cause.level}")
        said = text.text(finding) if len(lines) < _IN_FULL else text.headline(finding)
        line = words("alert.line", id=finding.id, level=level, text=said)
        room -= len(line.encode()) + 1
        if room < 0:
            lines.append(words("alert.more", count=len(alarms) - len(lines)))
            break
        lines.append(line)
    return title, "\n".join(lines)
