"""What the panels of curves and of maps have in common: scales, and colours for words."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from neurosc import style
from neurosc.arrays import Array, Columns, states

_SYMBOLS = {"alpha": "α", "beta": "β", "eta": "η", "tau": "τ", "theta0": "θ₀"}
_WORD_COLOURS = {
    **dict.fromkeys(("wave", "cycle", "agrees", "stable"), style.BLUE),
    **dict.fromkeys(("fixed_point",), style.GREEN),
    **dict.fromkeys(("mixed",), style.PINK),
    **dict.fromkeys(
        ("outside_validity", "wave (unstable)", "cycle (unstable)", "unstable"), style.ORANGE
    ),
    **dict.fromkeys(("diverged", "disagrees"), style.RED),
    **dict.fromkeys(("unsettled", "no_prediction", "unmeasured", "", "none"), "#DDDDDD"),
}


def symbol(name: str) -> str:
    return _SYMBOLS.get(name, style.literal(name))


def settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{symbol(name)} = {style.number(value)}" for name, value in settings.items())


def is_words(values: Array) -> bool:
    return values.dtype.kind in "OUb"


def words_of(table: Columns, name: str) -> Array:
    return states(table) if name == "outcome" else table[name].astype(str).astype(object)


def wants_log(values: Array, ratio: float = 100) -> bool:
    """For positive values over a wide range, most of which would crowd into the bottom."""
    values = values[np.isfinite(values)]
    if not values.size or values.min() <= 0:
        return False
    return values.max() > ratio * values.min() and np.median(values) < 0.3 * values.max()


def positions(axes: Any, direction: str, name: str, values: Array) -> Array:
    """Labels and scales one direction for these values, and returns where they lie."""
    axis = getattr(axes, f"{direction}axis")
    axis.set_label_text(symbol(name))
    if is_words(values) or (values.size < 100 and np.isnan(values).any()):  # NaN on an axis is auto
        names = list(dict.fromkeys(map(style.number, values.ravel().tolist())))
        axis.set_ticks(range(len(names)), names)
        return np.array([names.index(style.number(v)) for v in values.ravel().tolist()]).reshape(
            values.shape
        )
    if wants_log(values, ratio=20):
        getattr(axes, f"set_{direction}scale")("log")
    elif values.dtype.kind == "i":
        axis.set_major_locator(MaxNLocator(8, integer=True))
    return values


def edges(centres: Array, logarithmic: bool) -> Array:
    """Borders of cells around ascending centres."""
    if logarithmic:
        return np.exp(edges(np.log(centres), False))
    half = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.5])
    return np.concatenate(
        [centres[:1] - half[0], centres[:-1] + half[: len(centres) - 1], centres[-1:] + half[-1]]
    )


def colour_words(axes: Any, words: Array) -> dict[str, Any]:
    """Adds a key for these words, and returns their codes and the options that colour those."""
    names = sorted(set(words.ravel()))
    spare = [
        colour
        for colour in (*style.COLOURS[::-1], "black", style.GREY)
        if colour not in map(_WORD_COLOURS.get, names)
    ]
    colours = [_WORD_COLOURS.get(name) or (spare.pop(0) if spare else "white") for name in names]
    key = [
        Patch(color=colour, label=name.replace("_", " ") or "none")
        for name, colour in zip(names, colours, strict=True)
    ]
    style.legend(axes, columns=2 if sum(map(len, names)) > 28 else 3, handles=key)
    codes = np.fromiter(
        map({name: i for i, name in enumerate(names)}.get, words.ravel()), int
    ).reshape(words.shape)
    return {"codes": codes, "cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(names) - 0.5}
