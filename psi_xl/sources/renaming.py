"""Reading a column that was renamed upstream under the name that the history knows it by."""

from collections.abc import Mapping, Sequence

from psi_xl.sources.population import match_column


def original_names(columns: Sequence[str], rename: Mapping[str, str]) -> dict[str, str]:
    """The name to give each column that needs another. `rename` may chain: a to b, then b to c."""
    found: dict[str, str] = {}
    later: list[str] = []
    for original in (name for name in rename if name not in later):
        names = [original]
        while names[-1] in rename and rename[names[-1]] not in names:
            names.append(rename[names[-1]])
        later += names
        present = [column for name in names if (column := match_column(name, columns))]
        if present:
            found |= {column: f"{column} (replaced)" for column in present[:-1]}
            found[present[-1]] = original
    return found
