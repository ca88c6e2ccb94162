"""Files to start from, in Python: commented settings, and the calculator."""

from pathlib import Path
from typing import Any

from psi_xl.api.reports import check_workbook_name, load, report
from psi_xl.api.settings_file import guess_baseline, guess_period, starter_settings
from psi_xl.errors import InputError
from psi_xl.files import StrPath, write_whole
from psi_xl.history.saved_baseline import parse_baseline
from psi_xl.history.stored import SavedBaseline
from psi_xl.settings import Settings
from psi_xl.sources.population import Progress, no_progress


def init(
    data: Any,
    path: StrPath = "monitor.toml",
    *,
    baseline: StrPath | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> Path:
    """Write commented settings for `data` to `path`, and return that.

    The period and the baseline are guessed if they are not given. `options` are as for `report`.

        init("loans.csv", "monitor.toml", score="score")
    """
    settings = Settings().changed(options)
    settings.period = settings.period or guess_period(data, settings, progress)
    named = guess_baseline(data, settings, progress) if baseline is None else str(baseline)
    if named and Path(named).is_file():
        named = Path(named).resolve().as_posix()
    # With nothing to compare yet, the data against itself still shows what would be monitored.
    options |= {"period": settings.period, "values": "none"}
    history = report(data, baseline=named or data, progress=progress, **options).history
    history.settings.values = settings.values
    history.settings.model = settings.model or Path(history.runs[0].inputs[-1].name).stem
    write_whole(Path(path), starter_settings(history, named).encode(), force=force)
    return Path(path)


def template(
    path: StrPath | None = None,
    *,
    baseline: StrPath | None = None,
    lang: str | None = None,
    force: bool = False,
) -> Path:
    """Write a workbook to paste data into, which needs no Python. Returns its path.

    With `baseline`, a monitoring workbook or a saved baseline, it takes a month's rows and gives
    every variable's PSI. Without, it is the calculator for two columns. `lang` is "en" or "zh".

        template("paste.xlsx", baseline="2011-12.xlsx")
    """
    from psi_xl.workbook.calculator import build_calculator
    from psi_xl.workbook.paste_in import build_paste_in

    check_workbook_name(target := Path(path or ("paste.xlsx" if baseline else "calculator.xlsx")))
    if baseline is None:
        content = build_calculator(Settings().changed({"lang": lang}))
    elif target.resolve() == Path(baseline).resolve():
        raise InputError(f"{target} is the baseline. Save under another name.")
    elif isinstance(saved := parse_baseline(Path(baseline)), SavedBaseline):
        content = build_paste_in(saved.baseline, saved.settings.changed({"lang": lang}))
    else:
        history = load(baseline).history
        content = build_paste_in(history.current.baseline, history.settings.changed({"lang": lang}))
    write_whole(target, content, force=force)
    return target
