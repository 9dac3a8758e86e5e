"""What a run reaches, found by waiting. It shares no code with neurosc.

Flows are integrated by scipy's LSODA until two stages in a row agree. An irregular state's exponent
needs a far longer run than scipy can afford, so that comes from two nearby Runge-Kutta runs.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numba import float64, int64, njit, types
from scipy.integrate import ODEintWarning, odeint

VECTOR = float64[::1]
RATES = VECTOR(VECTOR, float64, VECTOR)  # of the state, the time and the parameters
FIRST_STAGE, STAGES, SAMPLES_IN_A_SWING = 40, 8, 100  # the first is in swings; each one doubles
LONGEST_LAG = 150  # crossings
STEPS_FOR_AN_EXPONENT, BLOCKS = 2_500_000, 20
AGREED = 3e-8
DIVISIBLE = 2520  # by every number up to 10


@dataclass(frozen=True)
class Problem:
    rates: object  # compiled; for a map, the next state
    params: np.ndarray
    start: np.ndarray
    swing: float  # roughly the time of one
    forcing: float = 0.0  # its period
    iterated: bool = False
    steps: int = 60  # of Runge-Kutta in a swing
    floor: float = 1e-14  # the absolute tolerance

    def run(self, state, times, tolerance=1e-12):
        with warnings.catch_warnings():
            warnings.simplefilter("error", ODEintWarning)
            return odeint(
                self.rates,
                state,
                times,
                (self.params,),
                rtol=tolerance,
                atol=self.floor * tolerance / 1e-12,
                mxstep=10**7,
            )

    def after(self, state, duration):
        return self.run(state, [0, duration], 1e-13)[1]


def reach(problem):
    """The attractor, or an empty word, and its numbers."""
    try:
        return _of_a_map(problem) if problem.iterated else _of_a_flow(problem)
    except ODEintWarning:
        return {"attractor": ""}


def _of_a_flow(problem):
    state, swings, before, misses = problem.start, FIRST_STAGE, None, []
    unit, torus, shape = problem.forcing or problem.swing, None, np.inf
    for _ in range(2 * STAGES):
        times = unit / SAMPLES_IN_A_SWING * np.arange(swings * SAMPLES_IN_A_SWING + 1)
        states = problem.run(state, times)
        state, size = states[-1].copy(), max(np.abs(states).max(), 1e-2)
        still = np.ptp(states, axis=0).max() < AGREED * size / 10
        if still and (found := _at_rest(problem, state))["exponent"] < 0:
            return found
        element, level, crossed = _section(states)
        if len(crossed) < 8 and not problem.forcing:
            unit *= 4
            continue
        if problem.forcing:
            visits = zip(times[::-SAMPLES_IN_A_SWING], states[::-SAMPLES_IN_A_SWING], strict=True)
        else:
            visits = (_crossing(problem, times, states, i, element, level) for i in crossed[::-1])
        cycle, miss = _latest_return(visits, states)
        misses.append(miss)
        if cycle and before and abs(cycle[1] / before[1] - 1) < AGREED:
            found = _on_a_cycle(problem, *cycle)
            # Differences give a poor multiplier for a burst, but then its shape stands still.
            earlier, shape = shape, np.array([found["max"], found["mean"]])
            moved = np.abs(shape - earlier).max()
            if miss < AGREED * (1 - found["floquet"]) or moved < AGREED * size:
                return found
        before, swings = cycle, 2 * swings
        if len(misses) >= 3 and min(misses[-2:]) > 1e-5 and misses[-1] > misses[-3] / 10:
            if torus:
                return torus
            found, state = _irregular(problem, state)
            if found["attractor"] == "chaos":
                return found
            if found["attractor"] == "torus":  # unless that long run has ended on a cycle
                torus, misses, swings = found, [], FIRST_STAGE
        if swings >= FIRST_STAGE * 2**STAGES:
            break
    return {"attractor": ""}


def _at_rest(problem, state):
    values = np.linalg.eigvals(
        _derivative(lambda x: problem.rates(x, 0.0, problem.params), state, 1e-6)
    )
    numbers = dict.fromkeys(("state", "min", "max", "mean"), state.tolist())
    slack = 1e-7 * np.abs(values).max()
    return {"attractor": "fixed_point", "exponent": values.real.max(), "slack": slack, **numbers}


def _derivative(function, state, share):
    nudges = share * np.maximum(np.abs(state), 1e-2)
    columns = [function(state + nudge) - function(state - nudge) for nudge in np.diag(nudges)]
    return np.array(columns).T / (2 * nudges)


def _latest_return(visits, states):
    """A state and the time after which it recurs, or None; and the least miss."""
    swing = np.ptp(states[len(states) // 2 :], axis=0)
    swing = np.maximum(swing, 1e-3 * swing.max() + 1e-300)
    (end, last), least = next(visits), np.inf
    for _, (t, state) in zip(range(LONGEST_LAG), visits, strict=False):
        least = min(least, np.abs((state - last) / swing).max())
        if least < 1e-6:
            return (last.copy(), end - t), least
    return None, least


def _section(states):
    """The slowest element, a level that it does not merely dart past, and the samples after which
    it rises through that level. So the samples miss no crossing."""
    late = states[len(states) // 2 :]
    swing, path = np.ptp(late, axis=0), np.abs(np.diff(late, axis=0)).sum(axis=0)
    k = np.argmin(np.where(swing > 1e-3 * swing.max(), path / (swing + 1e-300), np.inf))
    level = np.quantile(late[:, k], 0.6)
    return k, level, np.flatnonzero((states[:-1, k] < level) & (states[1:, k] >= level))


def _crossing(problem, times, states, i, k, level):
    state, t, step = states[i], times[i], times[1]
    for _ in range(2):
        fine = problem.run(state, np.linspace(0, step, 201))
        j, step = np.argmax(np.append(fine[1:-1, k] >= level, True)), step / 200
        state, t = fine[j], t + j * step
    rates = problem.rates(state.copy(), 0.0, problem.params)
    delay = (level - state[k]) / rates[k] if rates[k] else 0.0
    return t + delay, state + delay * rates


def _on_a_cycle(problem, state, period):
    samples = DIVISIBLE * int(np.clip(period / problem.swing / 2, 13, 800))
    times = np.linspace(0, period, samples + 1)
    states = problem.run(state, times, 1e-13)
    for parts in range(2, 11):  # a grazing crossing may have been missed
        repeats = np.allclose(states[samples // parts], state, rtol=1e-5, atol=0)
        if repeats and not problem.forcing:
            return _on_a_cycle(problem, state, period / parts)

    def extreme(k, sign):
        i = np.argmax(sign * states[1:-1, k])
        fine = problem.run(states[i], np.linspace(times[i], times[i + 2], 5000))
        return sign * max((sign * fine[:, k]).max(), (sign * states[:, k]).max())

    def multiplier(share):
        factors = np.linalg.eigvals(_derivative(lambda x: problem.after(x, period), state, share))
        trivial = [] if problem.forcing else [np.argmin(np.abs(factors - 1))]
        return np.abs(np.delete(factors, trivial)).max()

    floquet = multiplier(1e-5)
    doubt = 1e-6 + abs(multiplier(1e-6) - floquet) if problem.forcing else 0.0
    return {
        "attractor": "periodic",
        "period": period,
        "min": [extreme(k, -1) for k in range(len(state))],
        "max": [extreme(k, 1) for k in range(len(state))],
        "mean": states[:-1].mean(axis=0).tolist(),
        "floquet": floquet,
        "exponent": np.log(floquet) / period if problem.forcing else 0.0,
        "slack": doubt / floquet / period,
    }


def _of_a_map(problem):
    states = _iterates(problem.rates, problem.start, problem.params, 2_000_000, 2048)
    if not np.isfinite(states).all():
        return {"attractor": ""}
    lags = np.flatnonzero(np.abs(states[-2::-1] - states[-1]).max(axis=1) < 1e-11) + 1
    if not lags.size:
        return _irregular(problem, states[-1])[0]
    turn, matrix = states[-lags[0] :], np.eye(states.shape[1])
    for state in turn:
        matrix = _derivative(lambda x: problem.rates(x, 0.0, problem.params), state, 1e-6) @ matrix
    floquet = np.abs(np.linalg.eigvals(matrix)).max()
    numbers = {name: getattr(turn, name)(axis=0).tolist() for name in ("min", "max", "mean")}
    numbers |= {"exponent": np.log(floquet) / len(turn), "slack": 1e-7 / floquet}
    if len(turn) == 1:
        return {"attractor": "fixed_point", "state": turn[0].tolist(), **numbers}
    return {"attractor": "periodic", "period": len(turn), "floquet": floquet, **numbers}


def _irregular(problem, state):
    """The finding, and the state from which to go on. A short look comes first, since a slow
    approach to a cycle looks irregular too."""
    swing, steps = problem.forcing or problem.swing, 0 if problem.iterated else problem.steps
    full, end = STEPS_FOR_AN_EXPONENT * min(1, 4 / len(state)) / max(steps, 1), state.copy()
    for swings in (max(full / 8, 200), max(full, 1000)):
        logs = _separation(problem.rates, end, problem.params, swing, steps, int(swings // BLOCKS))
        rate, error = logs[2:].mean(), logs[2:].std(ddof=1) / np.sqrt(BLOCKS - 2)
        chaos = rate > 4 * error and logs[-4:].mean() > rate / 3 and rate > 2e-3
        if not (chaos or abs(rate) < 10 / swings):
            return {"attractor": ""}, state
    if chaos:
        return {"attractor": "chaos", "exponent": rate / swing, "slack": error / swing}, end
    return {"attractor": "torus", "exponent": 0.0, "slack": 0.0}, end


@njit(float64[:, ::1](types.FunctionType(RATES), VECTOR, VECTOR, int64, int64), cache=True)
def _iterates(rule, state, params, count, kept):
    states = np.empty((kept, len(state)))
    for n in range(count):
        state = rule(state, float(n), params)
        if n >= count - kept:
            states[n - count + kept] = state
    return states


@njit(VECTOR(types.FunctionType(RATES), VECTOR, VECTOR, float64, int64, int64), cache=True)
def _separation(rates, state, params, swing, steps, swings):
    """By block, ln of the growth of a small gap in a swing. A flow's `state` moves on."""
    size, gap, h = len(state), 1e-8 * max(np.abs(state).max(), 1.0), swing / max(steps, 1)
    pair, found = [state, state + gap * np.cos(np.arange(size))], np.zeros(BLOCKS)
    between, change = np.empty(size), np.empty(size)
    for block in range(BLOCKS):
        for _ in range(swings):
            for which in range(2):
                x = pair[which] if steps else rates(pair[which], 0.0, params)
                for n in range(steps):
                    slope, change[:] = rates(x, n * h, params), 0
                    for share, weight in ((0.5, 1.0), (0.5, 2.0), (1.0, 2.0)):
                        for i in range(size):
                            change[i] += weight * slope[i]
                            between[i] = x[i] + share * h * slope[i]
                        slope = rates(between, (n + share) * h, params)
                    for i in range(size):
                        x[i] += h / 6 * (change[i] + slope[i])
                pair[which] = x
            distance = max(np.sqrt(((pair[1] - pair[0]) ** 2).sum()), 1e-300)
            found[block] += np.log(distance / gap) / swings
            pair[1] = pair[0] + (pair[1] - pair[0]) * (gap / distance)
    return found
