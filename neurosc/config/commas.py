"""Tells a decimal comma from one that parts two items. Inside brackets, YAML splits at both."""

import re
from itertools import pairwise
from typing import Any

from neurosc.config.values import with_minus

_WHOLE_PART = re.compile(r"[-+]?\d+")
_DECIMALS = re.compile(r"\d+([eE][-+]?\d+)?")
_PADDED = re.compile(r"0\d+")


def _text(event: Any) -> str:
    """Of an unquoted scalar; else empty."""
    return "" if getattr(event, "style", None) else with_minus(getattr(event, "value", ""))


def _touch(first: Any, second: Any) -> bool:
    """Whether a comma alone stands between two of the parser's events."""
    return bool(second.start_mark.index - first.end_mark.index == 1)


def splits_a_number(first: Any, second: Any) -> bool:
    parts_fit = _WHOLE_PART.fullmatch(_text(first)) and _DECIMALS.fullmatch(_text(second))
    return bool(parts_fit) and _touch(first, second)


def decimal_comma(items: list[Any]) -> str | None:
    """The first suspect pair in a list: 0,5 in [0,5, 1,2], but nothing in [0,5,1,2]."""
    if any("." in _text(item) for item in items):  # the writer uses decimal points
        return None
    gaps = list(pairwise(items))
    touching = [_touch(*gap) for gap in gaps]
    pairs = [(_text(a), _text(b)) for a, b in gaps if splits_a_number(a, b)]
    # Spaces part the numbers, and every comma without one lies inside a number of two parts.
    spaced_apart = (
        not all(touching)
        and len(pairs) == sum(touching)
        and not any(left and right for left, right in pairwise(touching))
    )
    for whole, decimals in pairs:
        # Whatever the spaces, nobody means the 05 of [0,05] as five.
        if spaced_apart or (_PADDED.fullmatch(decimals) and not _PADDED.fullmatch(whole)):
            return f"{whole},{decimals}"
    return None
