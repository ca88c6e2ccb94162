"""One job in a process of its own, so that the window stays responsive and can stop it.

It reads the job as JSON, and writes lines of JSON: progress, then a result or an error.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psi_xl
from psi_xl.errors import PsiXlError
from psi_xl.files import check_target
from psi_xl.wording import user_language, words_for

_Result = dict[str, Any]


def _send(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _progress(stage: str, done: int, total: int | None) -> None:
    _send(progress=[stage, done, total])


def look(data: str, period: str | None) -> _Result:
    from psi_xl.api.settings_file import guess_roles
    from psi_xl.settings import Settings

    return asdict(guess_roles(data, Settings().changed({"period": period}), _progress))


def _saved(found: "psi_xl.Report", output: str) -> _Result:
    _progress("Writing", 0, None)
    path, text = found.save(output), found.text(user_language())
    lines = [text.headline(each.finding) for each in found.reviewed if each.state != "ended"]
    lines = [*(lines or [text.words("console.nothing")]), *found.notices_in(user_language())]
    return {"path": str(path), "lines": lines}


def report(data: str, output: str, **options: Any) -> _Result:
    check_target(Path(output), force=False)
    return _saved(psi_xl.report(data, progress=_progress, **options), output)


def update(book: str, data: str, output: str, **options: Any) -> _Result:
    check_target(Path(output), force=False)
    return _saved(psi_xl.update(book, data, progress=_progress, **options), output)


def verify(book: str, data: str | None = None) -> _Result:
    _progress("Recalculating", 0, None)
    found = psi_xl.verify(book, data, progress=_progress)
    key = "console.verifies" if found else "console.differs"
    said = words_for(user_language())(key, name=Path(book).name, count=len(found.findings))
    return {"lines": [said, *map(str, found.findings[:50]), *found.notes]}


def pack(books: list[str], output: str, lang: str) -> _Result:
    check_target(Path(output), force=False)
    found = psi_xl.pack(books, lang=lang, progress=_progress)
    problems = [
        f"{model.workbook}: {problem}"
        for model in found.models
        for problem in filter(None, [model.damage, *model.differences[:1]])
    ]
    return {"path": str(found.save(output)), "lines": problems}


if __name__ == "__main__":
    name, arguments = json.load(sys.stdin)
    jobs: dict[str, Any] = {job.__name__: job for job in (look, report, update, verify, pack)}
    try:
        _send(result=jobs[name](**arguments))
    except (PsiXlError, OSError) as error:
        _send(error=str(error))
