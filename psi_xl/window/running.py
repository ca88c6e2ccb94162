"""A job that runs beside the window."""

import json
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any

# Without this, Windows opens a console for the worker.
_NO_CONSOLE = 0x08000000 if sys.platform == "win32" else 0


class RunningJob:
    """`messages` gets those of `worker`. The last is a result or an error, whatever happens."""

    def __init__(self, name: str, arguments: dict[str, Any]) -> None:
        self.messages: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "psi_xl.window.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=_NO_CONSOLE,
        )
        Thread(
            target=self._talk, args=[json.dumps([name, arguments]).encode()], daemon=True
        ).start()

    def _talk(self, job: bytes) -> None:
        process, last = self._process, b""
        with process:
            if process.stdin and process.stdout:
                with suppress(OSError), process.stdin:
                    process.stdin.write(job)
                for last in process.stdout:
                    if last.startswith(b'{"'):
                        self.messages.put(json.loads(last))
        self.messages.put(
            {"error": f"psi-xl failed. {last.decode(errors='replace').strip()[:300]}"}
        )

    def cancel(self) -> None:
        """A file is written whole or not at all, so stopping at any moment is safe."""
        self._process.kill()
