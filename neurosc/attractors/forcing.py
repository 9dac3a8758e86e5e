"""How the equations depend on time: when they stop changing, or with which period they go on."""

import math
from fractions import Fraction

import numpy as np

from neurosc.arrays import Array
from neurosc.attractors.probing import Probes, largest
from neurosc.attractors.spectra import generic_directions
from neurosc.equations import graph
from neurosc.equations.derivatives import changes
from neurosc.equations.evaluation import Evaluation
from neurosc.equations.graph import ONE, TIME, ZERO, Node, Switch
from neurosc.integration.runs import Runs

_GRID = 2.0 ** np.arange(-20, 44) * 1.2345  # times at which the rates are looked at
_FOR_EVER = 1e11  # what still changes by then never stops
_PERIODS_AHEAD = 2**20  # a float still resolves the phase there
_PHASES = 48
_SAME = 1e-8
_LARGEST_DENOMINATOR = 64  # of the ratio of two frequencies that share a period


def timing(runs: Runs, given: Array | None) -> tuple[Array, Array]:
    """The time from which each run is judged, or infinity; and its forcing's period, or NaN."""
    count, system = len(runs), runs.stepper.system
    if not graph.contains([*system.rates, system.stop], "time"):
        return np.zeros(count), np.full(count, np.nan)
    switches, landmarks, period = _read_off(runs)
    period = period if given is None else np.where(np.isnan(given), period, given)
    # A state unlike the start, so that no term of the rates happens to vanish.
    state = runs.state * (1 + 0.01 * generic_directions(1, runs.state.shape[1]))
    state += np.where(runs.state == 0, 0.01, 0)
    probes = Probes(runs, np.arange(count), np.zeros(count))

    def rates(t: Array) -> Array:
        return probes.at(np.floor(t) if system.iterated else t).rates(state)

    def differs(a: Array, b: Array, swing: Array | float = 0) -> Array:
        """`swing` allows for the round-off in a phase that is far ahead."""
        sizes = np.abs(a) + np.abs(b) + 1e-3 * largest(size)[:, None] + 100 * swing
        return ~np.all(np.abs(a - b) <= _SAME * sizes, axis=1)

    last_switch = switches.max(axis=1, initial=0)
    known = np.nan_to_num(period, nan=1)
    far = np.where(
        np.isnan(period), 10 * _GRID[-1], (last_switch // known + _PERIODS_AHEAD) * known
    )
    size = final = rates(far)
    forced, swing = np.zeros(count, bool), np.zeros_like(final)
    if np.isfinite(period).any():
        for phase in np.arange(1, _PHASES) / _PHASES:
            forced |= differs(now := rates(far + phase * known), final)
            size = np.maximum(np.abs(size), np.abs(now))
            swing = np.fmax(swing, np.abs(now - final))
        forced &= np.isfinite(period)
    quiet = last_switch
    for t in (*np.broadcast_to(_GRID[:, None], (len(_GRID), count)), *landmarks.T):
        if (matters := (t > quiet / 2) & (t > last_switch) & (t < far)).any():
            expected = rates(far + t % known * forced) if forced.any() else final
            quiet = np.where(matters & differs(rates(t), expected, swing), 2 * t, quiet)
    never = (quiet > _FOR_EVER) | (quiet > far / 4)
    return np.where(never, np.inf, quiet), np.where(forced & ~never, period, np.nan)


def _read_off(runs: Runs) -> tuple[Array, Array, Array]:
    """From the expressions that are linear in t: the times of switches, the other times at which
    one is 0, and the common period of the sines."""
    nodes, count = graph.walk([*runs.stepper.system.rates, runs.stepper.system.stop]), len(runs)
    slopes = dict(zip(nodes, changes(nodes, {TIME: ONE}), strict=True))
    evaluate = Evaluation({**runs.stepper.common, **runs.values, "t": 0.0})
    of_the_state: set[Node] = set()
    switches, landmarks, frequencies = ([np.zeros((count, 0))] for _ in range(3))

    def values(node: Node) -> Array:
        found = evaluate(node)
        return np.broadcast_to(found.reshape(len(found), -1), (count, found[0].size))

    def is_linear(node: Node) -> bool:
        return not slopes[node].varies and slopes[node] is not ZERO

    for node in nodes:
        if node.op in ("state", "noise", "drawn") or of_the_state.intersection(node.args):
            of_the_state.add(node)
        for arg in filter(is_linear, node.args if not is_linear(node) else ()):
            if node.op in ("sin", "cos", "tan"):
                frequencies.append(np.abs(values(slopes[arg])))
            elif arg not in of_the_state:
                zeros = np.nan_to_num(values(-arg / slopes[arg]), posinf=0, neginf=0)
                kind = switches if node.detail in (Switch.JUMP, Switch.KINK) else landmarks
                kind.append(zeros.max(axis=1, keepdims=True))
    distinct, which = np.unique(
        np.hstack([np.zeros((count, 1)), *frequencies]), axis=0, return_inverse=True
    )
    period = np.array([_common_period(row) for row in distinct])[which.ravel()]
    return np.hstack(switches), np.hstack(landmarks), period


def _common_period(frequencies: Array) -> float:
    frequencies = np.unique(frequencies[frequencies > 0])
    if not frequencies.size or not np.isfinite(frequencies).all():
        return np.nan
    turns = 1
    for ratio in (frequencies / frequencies[0]).tolist():
        fraction = Fraction(ratio).limit_denominator(_LARGEST_DENOMINATOR)
        if abs(fraction / ratio - 1) > 1e-12:
            return np.nan
        turns = math.lcm(turns, fraction.denominator)
    return 2 * np.pi * turns / frequencies[0]
