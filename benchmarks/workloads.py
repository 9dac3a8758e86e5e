"""The workloads: a config for neurosc, the same numbers for the peers, and an exact answer."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy.integrate import solve_ivp

import neurosc


def tight_solution(rate, start, t_end):
    """All points as one system, which scipy solves far faster than one by one."""

    def flat_rate(t, y):
        return rate(y.reshape(start.shape)).ravel()

    tight = {"rtol": 3e-14, "atol": 1e-15, "t_eval": [t_end]}
    return solve_ivp(flat_rate, (0, t_end), start.ravel(), "DOP853", **tight).y.reshape(start.shape)


def ring_rate(xp, u, alpha, beta, L):
    """For numpy or JAX as `xp`. The coupling comes from a running sum, whatever the reach."""
    x, N = xp.tanh(beta * u), u.shape[-1]
    total = xp.cumsum(xp.concatenate([x[..., -L - 1 :], x, x[..., :L]], axis=-1), axis=-1)
    behind = total[..., L : L + N] - total[..., :N]
    ahead = total[..., 2 * L + 1 :] - total[..., L + 1 : L + 1 + N]
    return alpha * x + behind - ahead - u


@dataclass(frozen=True)
class Rings:
    N: int
    L: int
    alphas: tuple[float, ...]
    betas: tuple[float, ...]
    K: int = 1
    t_end: float = 200
    bound = 1e-6

    @cached_property
    def parameters(self):
        return np.array(np.meshgrid(self.alphas, self.betas, indexing="ij")).reshape(2, -1).T

    @cached_property
    def start(self):
        wave = 0.5 * np.sin(2 * np.pi * self.K * np.arange(self.N) / self.N)
        return np.tile(wave, (len(self.parameters), 1))

    def config(self, **run):
        return {
            "model": "ring",
            "params": {"N": self.N, "L": self.L},
            "initial": {"K": self.K, "amplitude0": 0.5},
            "run": {"t_end": self.t_end, "measure": False} | run,
            "sweep": {"alpha": self.alphas, "beta": self.betas},
        }

    def answer(self, result):
        return result.final["u"].reshape(-1, self.N)

    def exact(self):
        alpha, beta = self.parameters.T[..., None]
        return tight_solution(
            lambda u: ring_rate(np, u, alpha, beta, self.L), self.start, self.t_end
        )

    def error(self, found, exact):
        return np.quantile(np.abs(found - exact).max(axis=1), 0.99)


class Periods(Rings):
    """Every period, by whatever stopping rule a tool allows."""

    def config(self, **run):
        return super().config(t_end="auto", measure=True, **run)

    def answer(self, result):
        return result.summary["period"].ravel()

    def exact(self):
        """By harmonic balance, which shares nothing with any of the integrators."""
        return self.answer(neurosc.orbits(self.config(multipliers=False)))

    def error(self, found, exact):
        return np.abs(found / exact - 1).max()


class Neurons:
    """The BCM ODE with τ = d = 1, from the recipe's start."""

    t_end, bound, error = 100.0, 1e-8, Rings.error
    parameters = np.linspace(0.05, 1.5, 65_536)[:, None]
    start = np.tile([1 / 1.2, 1.1], (len(parameters), 1))

    def config(self, **run):
        return {
            "model": "bcm",
            "params": {"tau": 1},
            "run": {"t_end": self.t_end, "measure": False} | run,
            "sweep": {"alpha": {"start": 0.05, "stop": 1.5, "num": len(self.start)}},
        }

    def answer(self, result):
        return np.column_stack([result.final["m"].ravel(), result.final["theta"].ravel()])

    def exact(self):
        def rate(state):
            (c, theta), alpha = state.T, self.parameters[:, 0]
            return np.column_stack([alpha * c * (c - theta), c * c - theta])

        return tight_solution(rate, self.start, self.t_end)


class IteratedNeurons:
    """The slides' recipe, with every 1000th iterate kept."""

    tau, kept, stride, bound = 1e5, 5000, 1000, 1e-9
    answer, error = Neurons.answer, Rings.error
    d, alpha = np.repeat([0.5, 1, 1.5], 128), np.tile(np.linspace(0.05, 1.5, 128), 3)

    def config(self):
        return {
            "model": "bcm",
            "params": {"tau": self.tau, "rule": "simultaneous"},
            "run": {"t_end": self.kept * self.stride, "measure": False},
            "output": {"traces": True, "samples": self.kept + 1},
            "sweep": {"d": [0.5, 1, 1.5], "alpha": {"start": 0.05, "stop": 1.5, "num": 128}},
        }

    def exact(self):
        eta = self.alpha / self.tau / self.d**2
        return np.column_stack(_plain_loop(eta, self.d, self.tau, self.kept * self.stride))


@numba.njit
def _plain_loop(eta, d, tau, iterations):
    m, theta = 1 / (1.2 * d), np.full_like(d, 1.1)
    for _ in range(iterations):
        for i in range(len(d)):
            c = m[i] * d[i]
            m[i] += eta[i] * c * (c - theta[i]) * d[i]
            theta[i] += (c * c - theta[i]) / tau
    return m, theta


def _grid(side):
    return tuple(np.linspace(1, 1.8, side).tolist()), tuple(np.linspace(1.05, 3, side).tolist())


WORKLOADS = {
    "R1": Rings(15, 2, *_grid(32)),
    "N5": Rings(5, 1, *_grid(48)),
    "N30": Rings(30, 7, *_grid(16)),
    "N50": Rings(50, 1, *_grid(16), K=5),
    "N100": Rings(100, 10, *_grid(8)),
    "R2": Rings(4096, 64, (1.2,), (1.0,), K=16, t_end=20),
    "R3": Periods(15, 2, *_grid(32)),
    "B1": IteratedNeurons(),
    "B2": Neurons(),
}
