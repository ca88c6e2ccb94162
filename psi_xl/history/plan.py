"""Where each group of rows is counted."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psi_xl.history.stored import total_size
from psi_xl.kernel.column import Integers
from psi_xl.sources.population import Census, Group, Size


@dataclass
class Plan:
    """Each group's slot, and each slot's size and `part`: a period's key and a segment.

    The baseline's periods share one key. The slots of one key are consecutive.
    """

    parts: list[tuple[str, str | None]]
    slots: dict[Group, int]
    sizes: list[Size]

    @classmethod
    def of(cls, census: Census, keys: Mapping[str, str]) -> "Plan":
        """`keys` gives the key of each period to count."""
        parts = {
            group: (keys[group.period], census.segments.get(group.segment or "", group.segment))
            for group, size in sorted(census.sizes.items())
            if group.period in keys and size.weight
        }
        places = {part: slot for slot, part in enumerate(sorted(set(parts.values())))}
        members: list[list[Size]] = [[] for _ in places]
        for group, part in parts.items():
            members[places[part]].append(census.sizes[group])
        slots = {group: places[part] for group, part in parts.items()}
        return cls(list(places), slots, list(map(total_size, members)))

    @cached_property
    def keys(self) -> dict[str, slice]:
        """The slots of each key."""
        found: dict[str, slice] = {}
        for slot, (key, _) in enumerate(self.parts):
            found[key] = slice(found[key].start if key in found else slot, slot + 1)
        return found

    @cached_property
    def key_of_slot(self) -> Integers:
        places = {key: place for place, key in enumerate(self.keys)}
        return np.array([places[key] for key, _ in self.parts], np.int16)

    @property
    def key_of_period(self) -> dict[str, str]:
        return {group.period: self.parts[slot][0] for group, slot in self.slots.items()}

    def size(self, key: str) -> Size:
        return total_size(self.sizes[self.keys[key]])
