"""The patterns, and the state that responds to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.models.points import Points

_NEGLIGIBLE = 1e-10  # of the largest singular value
_TIE = 1e-3  # two responses this near are one, so that no pattern is selected
_RIDGE = 1e-4  # unit patterns nearer than its root, 0.01 rad, would take huge weights to tell apart


@dataclass(frozen=True)
class Inputs:
    x: Array  # by pattern and synapse
    p: Array

    @classmethod
    def of(cls, points: Points) -> "Inputs":
        """One input is the pattern (1), which each run's own d multiplies."""
        if not points.given("patterns"):
            return cls(np.ones((1, 1)), np.ones(1))
        x = np.asarray(points.common("patterns"), float)
        p = np.array(points.common("probabilities") or np.ones(len(x)))
        return cls(x, p / p.sum())

    @cached_property
    def _decomposition(self) -> tuple[Array, Array]:
        _, sizes, directions = np.linalg.svd(np.sqrt(self.p)[:, None] * self.x, full_matrices=False)
        return sizes[sizes > _NEGLIGIBLE * sizes[0]], directions

    @property
    def span(self) -> Array:
        return self._decomposition[1][: len(self._decomposition[0])]

    @property
    def independent(self) -> bool:
        return len(self.span) == len(self.x)

    @property
    def weakest(self) -> float:
        """The mean square input in the direction that learns slowest."""
        return self._decomposition[0][-1] ** 2

    @property
    def strongest(self) -> float:
        """A bound on the rates of learning at a selective state, in units of η."""
        return self._decomposition[0][0] ** 2 / self.p.min()

    def responses(self, m: Array) -> Array:
        return np.einsum("...j,ij->...i", m, self.x)

    @cached_property
    def _fit(self) -> Array:
        """The matrix of a least-squares fit of weights to responses."""
        lengths = np.linalg.norm(self.x, axis=1)
        left, sizes, right = np.linalg.svd(self.x / lengths[:, None], full_matrices=False)
        return right.T * (sizes / (sizes**2 + _RIDGE)) @ left.T / lengths

    def weights_for(self, c: Array) -> Array:
        """Weights that give these positive responses or, failing that, the same largest one."""
        m = self._fit @ c
        return m * c.max() / self.responses(m).max()

    def selection(self, c: Array, error: Array | float = 0) -> Columns:
        """From each run's responses. Selectivity is 1 − mean/largest, as BCM defined it."""
        best = c.max(axis=1)
        alone = (c >= (best * (1 - _TIE) - error)[:, None]).sum(axis=1) == 1
        return {
            "selected": np.where(alone & (best > 0), c.argmax(axis=1), np.nan),
            "selectivity": np.where(best > 0, 1 - (self.p * c).sum(axis=1) / best, np.nan),
            "response": best,
        }
