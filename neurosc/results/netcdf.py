"""Names that netCDF accepts, for axes that the user has named freely."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace

from neurosc.results.groups import Group

_LEGAL_START = re.compile(r"\w|[^\x00-\x7f]")


def legal_names(names: Collection[str]) -> dict[str, str]:
    """For each name that netCDF would refuse or alter, one that it keeps and that is still free."""
    changes: dict[str, str] = {}
    for name in names:
        legal = unicodedata.normalize("NFC", name)
        if legal == name and _LEGAL_START.match(name):
            continue
        while not _LEGAL_START.match(legal) or legal in names or legal in changes.values():
            legal = f"_{legal}"
        changes[name] = legal
    return changes


def renamed(groups: dict[str, Group], changes: dict[str, str]) -> dict[str, Group]:
    if not changes:
        return groups

    def new(name: str) -> str:
        return changes.get(name, name)

    return {
        place: Group(
            {
                new(name): replace(item, dims=tuple(map(new, item.dims)))
                for name, item in group.variables.items()
            }
        )
        for place, group in groups.items()
    }
