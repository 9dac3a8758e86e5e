"""From a source's claims, and whether each held, to a verdict."""

from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array, Columns, first_true, joined


@dataclass(frozen=True)
class Claim:
    miss: Array  # what missed; an empty word where the claim holds
    foreseen: Array | bool  # whether the settings alone predict a miss


def with_errors(predictions: Columns, summary: Columns, scale: Array | None = None) -> Columns:
    """Each `<quantity>_<theory>` and its error: relative to itself, or else to `scale`."""
    columns: Columns = {}
    for name, predicted in predictions.items():
        gap = summary[name.rpartition("_")[0]] - predicted
        error = np.where(gap == 0, 0, gap / (predicted if scale is None else scale))
        columns |= {name: predicted, f"{name}_error": np.where(np.isinf(error), np.nan, error)}
    return columns


def missed_by(name: str, error: Array, rtol: float) -> Array:
    words, missed = np.full(len(error), "", object), np.abs(error) > rtol
    words[missed] = [f"{name} misses by {abs(value):.2%}" for value in error[missed]]
    return words


def judge(claims: list[Claim], nothing_to_judge: Array) -> Columns:
    """`nothing_to_judge` says why, in the rows that get no verdict."""
    claims = claims or [Claim(nothing_to_judge, False)]
    missed = np.array([claim.miss != "" for claim in claims])
    unforeseen = np.array([(c.miss != "") & ~np.asarray(c.foreseen) for c in claims])
    silent = nothing_to_judge != ""
    return {
        "verdict": first_true(
            (silent, "no_prediction"),
            (unforeseen.any(axis=0), "disagrees"),
            (missed.any(axis=0), "outside_validity"),
            (True, "agrees"),
        ),
        "reason": np.where(silent, nothing_to_judge, joined(*(claim.miss for claim in claims))),
    }
