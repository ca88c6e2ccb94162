"""Which columns to monitor, going by the settings and the data's headers."""

from collections.abc import Collection, Sequence

from psi_xl import limits
from psi_xl.baseline.column_names import hints_of
from psi_xl.settings import Settings
from psi_xl.sources.population import ColumnSpec, Population, find_column, match_column


class ColumnChoice:
    """`specs` are the candidates. `left_out` gives each other column a key of `[left_out]`.

    A column that the user named is monitored whatever it looks like. It must be in the baseline,
    unless it is `inherited` from the settings of an earlier one.
    """

    def __init__(
        self,
        settings: Settings,
        baseline: Population,
        current: Population,
        inherited: Collection[str] = (),
    ) -> None:
        def find(names: Sequence[str | None], optional: Collection[str] = ()) -> list[str]:
            return [
                find_column(name, baseline.columns, baseline.name)
                for name in names
                if name and (name not in optional or match_column(name, baseline.columns))
            ]

        segment = find(settings.segments) if baseline.has_rows else []
        required = [*find([settings.score]), *find(settings.columns, inherited), *segment]
        named = {*required, *find(list(settings.variables), inherited)}
        for name in required:
            find_column(name, current.columns, current.name)
        roles = dict.fromkeys(find(settings.exclude, inherited), "excluded")
        for role, given in settings.roles.items():
            roles[match_column(given, baseline.columns) or given] = role
        others = required if settings.columns else baseline.columns
        candidates = dict.fromkeys([*find([settings.score]), *others])

        self.left_out: dict[str, str] = {}
        for name in baseline.columns:
            if name in roles or name not in candidates:
                self.left_out[name] = roles.get(name, "not_chosen")
            elif "outcome" in hints_of(name) and not match_column(name, current.columns):
                self.left_out[name] = "only_in_baseline"
        for name in current.columns:
            if not match_column(name, baseline.columns) and not match_column(name, list(roles)):
                self.left_out[name] = "not_in_baseline"
        self.specs: dict[str, ColumnSpec] = {}
        for name in (name for name in candidates if name not in self.left_out):
            own = settings.of(name)
            kind = (
                "text"
                if own.groups or (name in segment and not own.edges)
                else "number"
                if own.edges
                else own.kind
            )
            self.specs[name] = ColumnSpec(settings.rule(name), kind, name in named)
        limits.VARIABLES.check(len(self.specs), baseline.name)
