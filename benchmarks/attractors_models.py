"""Seeded settings for attractors.py. Each model is written twice: as a config, and as code."""

from dataclasses import replace
from functools import cache

import numpy as np
from attractors_reference import RATES, Problem
from numba import njit
from numpy import array, cos, cosh, exp, pi, sin, tanh

FAMILIES = {}  # by name: a weight, and a function from a generator to a config and its problem


def family(weight):
    def register(draw):
        FAMILIES[draw.__name__] = weight, draw
        return draw

    return register


@cache
def compiled(rates):
    return njit(RATES, cache=True)(rates)


def problem(rates, params, start, swing, **more):
    return Problem(compiled(rates), array(params, float), array(start, float), swing, **more)


def custom(equations, rates, params, initial, swing, **more):
    rule = {"rule": "simultaneous"} if more.get("iterated") else {}
    config = {"model": "custom", "equations": equations.replace("; ", "\n")}
    config |= {"params": params | rule, "initial": initial}
    return config, problem(rates, [*params.values()], [*initial.values()], swing, **more)


def small(rng, least=-7, most=-2):
    return 10 ** rng.uniform(least, most)


def either(rng):
    return float(rng.choice([-1, 1]))


def near_the_border(rng, case, other, label, duration):
    """The case with its start moved towards `other`, to just before or after `label` changes."""
    config, own = case

    def side(share):
        start = own.start + share * (other - own.start)
        return label(own.run(start, np.linspace(0, duration, 400), 1e-10)[300:])

    low, high, first = 0.0, 1.0, side(0.0)
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if side(middle) == first else (low, middle)
    start = own.start + (low + either(rng) * small(rng, -6)) * (other - own.start)
    initial = dict(zip(config["initial"], start.tolist(), strict=False))
    initial = {"u0": start.tolist()} if config["model"] == "ring" else initial
    return config | {"initial": initial}, replace(own, start=start)


# The ring


def _ring(u, t, p):
    alpha, beta, L, link, bias, A, T, clipped = p
    n, rates = len(u), np.empty(len(u))
    x = np.minimum(np.maximum(u, -1), 1) if clipped else tanh(beta * u)
    for i in range(n):
        rates[i] = -u[i] + alpha * x[i] + bias
        for step in range(1, int(L) + 1):
            rates[i] += x[(i - step) % n] - x[(i + step) % n]
    rates[0] += (link - 1) * x[n - 1] + A * sin(2 * pi * t / T)
    rates[n - 1] -= (link - 1) * x[0]
    return rates


def ring(rng, N, alpha, beta, L=1, equations=None, **added):
    start = rng.normal(size=N)
    params = {"N": int(N), "L": int(L), "alpha": alpha, "beta": beta, **added}
    config = {"model": "ring", "params": params, "initial": {"u0": start.tolist()}}
    if equations:
        config["equations"] = equations
    if clipped := beta is None:
        del params["beta"]
    values = {"s": 1, "bias": 0, "A": 0, "T": 1} | added
    numbers = [alpha, beta or 1, L, *values.values(), clipped]
    more = {"forcing": added.get("T", 0.0), "steps": int(max(60, 3 * (L * numbers[1]) ** 2))}
    return config, problem(_ring, numbers, start, 5.0, **more)


@family(6)
def ring_near_onset(rng):
    alpha = rng.uniform(0.6, 2)
    return ring(rng, rng.integers(3, 9), alpha, (1 + either(rng) * small(rng, -1.5, -0.5)) / alpha)


@family(12)
def ring_far_from_onset(rng):
    N, alpha = rng.integers(5, 14), rng.uniform(0.5, 3.5)
    return ring(rng, N, alpha, rng.uniform(1.5, 6) / alpha, L=rng.integers(1, 3))


@family(4)
def ring_with_strong_feedback(rng):
    """Its waves slow down, and then freeze."""
    return ring(rng, rng.integers(8, 31), rng.uniform(3.5, 8), rng.uniform(0.5, 1.5))


@family(3)
def ring_from_a_strong_wave(rng):
    config, own = ring_with_strong_feedback(rng)
    N = len(own.start)
    start = config["params"]["alpha"] * sin(2 * pi * np.arange(N) / N) + 0.01 * own.start
    return config | {"initial": {"u0": start.tolist()}}, replace(own, start=start)


@family(2)
def ring_with_a_long_reach(rng):
    alpha = rng.uniform(0.6, 1.2)
    return ring(rng, rng.integers(9, 15), alpha, rng.uniform(1.5, 4) / alpha, L=3)


@family(2)
def ring_at_a_border(rng):
    case = ring(rng, 5, rng.uniform(3.5, 4.5), 1.0)
    return near_the_border(rng, case, -case[1].start + 0.3, lambda u: u[-1, 0] > 0, 60)


@family(3)
def ring_with_a_weak_link(rng):
    lines = "link[i] = s if i == 0 else 1\ncoupling[i] = link[i]*x[i - 1] - link[i + 1]*x[i + 1]"
    return ring(rng, rng.integers(4, 11), 1.2, rng.uniform(1, 2.5), 1, lines, s=rng.uniform(0, 1))


@family(3)
def ring_with_a_bias(rng):
    N, beta = rng.integers(3, 10), rng.uniform(1, 2.5)
    return ring(rng, N, 1.2, beta, 1, "input[i] = bias", bias=rng.uniform(0, 0.4))


@family(2)
def ring_clipped(rng):
    N = rng.choice([3, 5, 7])
    return ring(rng, N, rng.uniform(1.1, 2.5), None, 1, "x[i] = clip(u[i], -1, 1)")


@family(3)
def ring_forced(rng):
    line = "input[i] = A*sin(2*pi*t/T) if i == 0 else 0"
    return ring(rng, 3, 1.0, 1.5, 1, line, A=rng.uniform(0.1, 1), T=rng.uniform(2, 6))


# The BCM neuron


def _neuron(y, t, p):
    (m, theta), (eta, tau, leak) = y, p
    return array([eta * m * (m - theta) - leak * m, (m * m - theta) / tau])


def neuron(rng, alpha, leak=0.0):
    tau, start = 10 ** rng.uniform(0, 2), rng.uniform(0.6, 1.4, 2).tolist()
    config = {"model": "bcm", "params": {"eta": alpha / tau, "tau": tau}}
    config["initial"] = {"m0": start[0], "theta0": start[1]}
    if leak:
        config["equations"] = "dm[j]/dt = eta*mean(phi*x[j]) - leak*m[j]"
        config["params"]["leak"] = leak / tau
    return config, problem(_neuron, [alpha / tau, tau, leak / tau], start, 12 * tau, floor=1e-30)


@family(4)
def bcm_before_hopf(rng):
    return neuron(rng, 1 - small(rng, -2, -0.02))


@family(7)
def bcm_beyond_hopf(rng):
    return neuron(rng, 1 + rng.choice([small(rng, -2, -1), *rng.uniform(0.1, 1.2, 3)]))


@family(2)
def bcm_with_a_leak(rng):
    return neuron(rng, rng.uniform(0.5, 1.5), leak=rng.uniform(0.005, 0.1))


def _patterns(y, t, p):
    (m1, m2, theta), (eta, share, angle) = y, p
    a, b = m1, m1 * cos(angle) + m2 * sin(angle)
    first, second = eta * share * a * (a - theta), eta * (1 - share) * b * (b - theta)
    square = share * a * a + (1 - share) * b * b
    return array([first + second * cos(angle), second * sin(angle), square - theta])


@family(10)
def bcm_with_patterns(rng):
    eta, share, angle = rng.uniform(0.2, 2.4), rng.uniform(0.4, 0.7), rng.uniform(0.6, 1.4)
    start = rng.uniform(0.2, 2, 3).tolist()
    params = {"eta": eta, "tau": 1, "probabilities": [share, 1 - share]}
    params["patterns"] = [[1, 0], [float(cos(angle)), float(sin(angle))]]
    config = {"model": "bcm", "params": params, "initial": {"m0": start[:2], "theta0": start[2]}}
    return config, problem(_patterns, [eta, share, angle], start, 10.0, steps=200)


# Published models


def _fitzhugh(y, t, p):
    v, w = y
    return array([v - v**3 / 3 - w + p[0], p[1] * (v + 0.7 - 0.8 * w)])


@family(4)
def fitzhugh_nagumo(rng):
    lines = "dv/dt = v - v**3/3 - w + I; dw/dt = eps*(v + 0.7 - 0.8*w)"
    params = {"I": rng.uniform(0.2, 1.6), "eps": rng.uniform(0.02, 0.2)}
    return custom(lines, _fitzhugh, params, {"v": rng.uniform(-2, 2), "w": rng.uniform(-1, 1)}, 40)


def _morris(y, t, p):
    V, w = y
    calcium = 2 * (1 + tanh((V + 1.2) / 18)) * (V - 120)
    gate = ((1 + tanh((V - 12) / 17.4)) / 2 - w) * cosh((V - 12) / 34.8) / 15
    return array([(p[0] - 2 * (V + 60) - 8 * w * (V + 84) - calcium) / 20, gate])


def _morris_lecar(rng, current):
    lines = (
        "20*dV/dt = I - 2*(V + 60) - 8*w*(V + 84) - 2*(1 + tanh((V + 1.2)/18))*(V - 120); "
        "dw/dt = ((1 + tanh((V - 12)/17.4))/2 - w)*cosh((V - 12)/34.8)/15"
    )
    initial = {"V": rng.uniform(-60, 20), "w": rng.uniform(0, 0.4)}
    return custom(lines, _morris, {"I": current}, initial, 100 + 300 / abs(current - 39.96) ** 0.5)


@family(3)
def morris_lecar(rng):
    return _morris_lecar(rng, rng.uniform(30, 120))


@family(2)
def morris_lecar_at_its_fold(rng):
    V = np.linspace(-31, -28, 300_001)
    steady = 2 * (V + 60) + 4 * (1 + tanh((V - 12) / 17.4)) * (V + 84)
    fold = (steady + 2 * (1 + tanh((V + 1.2) / 18)) * (V - 120)).max()
    return _morris_lecar(rng, float(fold + either(rng) * small(rng, -4, -1)))


def _hodgkin(y, t, p):
    V, m, h, n = y
    return array(
        [
            p[0] - 120 * m**3 * h * (V - 115) - 36 * n**4 * (V + 12) - 0.3 * (V - 10.599),
            0.1 * (25 - V) / np.expm1((25 - V) / 10) * (1 - m) - 4 * exp(-V / 18) * m,
            0.07 * exp(-V / 20) * (1 - h) - h / (exp((30 - V) / 10) + 1),
            0.01 * (10 - V) / np.expm1((10 - V) / 10) * (1 - n) - 0.125 * exp(-V / 80) * n,
        ]
    )


def _hodgkin_huxley(current):
    lines = (
        "ramp(z) = z/(exp(z) - 1); "
        "dV/dt = I - 120*m**3*h*(V - 115) - 36*n**4*(V + 12) - 0.3*(V - 10.599); "
        "dm/dt = ramp((25 - V)/10)*(1 - m) - 4*exp(-V/18)*m; "
        "dh/dt = 0.07*exp(-V/20)*(1 - h) - h/(exp((30 - V)/10) + 1); "
        "dn/dt = 0.1*ramp((10 - V)/10)*(1 - n) - 0.125*exp(-V/80)*n"
    )
    initial = {"V": 0, "m": 0.05, "h": 0.6, "n": 0.32}
    return custom(lines, _hodgkin, {"I": current}, initial, 15, steps=1000)


@family(3)
def hodgkin_huxley(rng):
    """Its cycles are born in a fold near I = 6.26."""
    return _hodgkin_huxley(rng.choice([rng.uniform(0, 170), rng.uniform(6.2, 6.3)]).item())


@family(1)
def hodgkin_huxley_at_a_border(rng):
    case, near_rest = _hodgkin_huxley(rng.uniform(8, 9)), array([4.8, 0.092, 0.425, 0.393])
    return near_the_border(rng, case, near_rest, lambda y: y[:, 0].max() > 50, 300)


def _hindmarsh(state, t, p):
    x, y, z = state
    slow = p[1] * (4 * (x + 1.6) - z)
    return array([y - x**3 + 3 * x * x - z + p[0], 1 - 5 * x * x - y, slow])


@family(4)
def hindmarsh_rose(rng):
    lines = "dx/dt = y - x**3 + 3*x**2 - z + I; dy/dt = 1 - 5*x**2 - y; dz/dt = r*(4*(x + 1.6) - z)"
    params = {"I": rng.uniform(1.2, 3.5), "r": small(rng, -3.3, -2.1)}
    swing = 0.4 / params["r"]
    initial = {"x": -1, "y": -5, "z": 2}
    return custom(lines, _hindmarsh, params, initial, swing, steps=int(swing * 12))


def _wilson(y, t, p):
    def response(z, slope, threshold):
        return 1 / (1 + exp(-slope * (z - threshold))) - 1 / (1 + exp(slope * threshold))

    e, i = y
    excited = -e + (1 - e) * response(16 * e - 12 * i + p[0], 1.3, 4)
    return array([excited, -i + (1 - i) * response(15 * e - 3 * i, 2, 3.7)]) / 0.008


@family(3)
def wilson_cowan_in_seconds(rng):
    lines = (
        "S(z, a, b) = 1/(1 + exp(-a*(z - b))) - 1/(1 + exp(a*b)); "
        "0.008*dE/dt = -E + (1 - E)*S(16*E - 12*H + P, 1.3, 4); "
        "0.008*dH/dt = -H + (1 - H)*S(15*E - 3*H, 2, 3.7)"
    )
    initial = {"E": rng.uniform(0, 0.5), "H": rng.uniform(0, 0.5)}
    return custom(lines, _wilson, {"P": rng.uniform(0.8, 2.2)}, initial, 0.04)


def _goodwin(state, t, p):
    (x, y, z), (power, k) = state, p
    return array([1 / (1 + z**power) - k * x, x - k * y, y - k * z])


@family(3)
def goodwin_in_hours(rng):
    lines = "dx/dt = 1/(1 + z**hill) - k*x; dy/dt = x - k*y; dz/dt = y - k*z"
    params = {"hill": rng.uniform(6, 16), "k": rng.uniform(0.1, 0.2)}
    return custom(lines, _goodwin, params, {"x": 0.1, "y": 0.2, "z": rng.uniform(1, 3)}, 24)


def _pol(y, t, p):
    return array([y[1], p[0] * (1 - y[0] ** 2) * y[1] - y[0] + p[1] * sin(p[2] * t)])


@family(4)
def van_der_pol_forced(rng):
    lines = "dx/dt = v; dv/dt = damping*(1 - x**2)*v - x + A*sin(w*t)"
    params = {"damping": rng.uniform(0.5, 3), "A": rng.uniform(0.3, 3), "w": rng.uniform(0.4, 3)}
    period = 2 * pi / params["w"]
    more = {"forcing": period, "steps": int(25 * period)}
    return custom(lines, _pol, params, {"x": 1, "v": 0}, period, **more)


def _duffing(y, t, p):
    return array([y[1], y[0] - y[0] ** 3 - p[0] * y[1] + p[1] * cos(1.2 * t)])


_DUFFING = "dx/dt = v; dv/dt = x - x**3 - damping*v + A*cos(1.2*t)"


@family(4)
def duffing_forced(rng):
    params, period = {"damping": 0.3, "A": rng.uniform(0.2, 0.7)}, 2 * pi / 1.2
    initial = {"x": rng.uniform(-1, 1), "v": 0}
    return custom(_DUFFING, _duffing, params, initial, period, forcing=period)


@family(2)
def duffing_at_a_border(rng):
    case = custom(
        _DUFFING, _duffing, {"damping": rng.uniform(0.05, 1), "A": 0}, {"x": 1, "v": 0}, 5
    )
    return near_the_border(rng, case, array([-1, rng.uniform(0, 0.3)]), lambda y: y[-1, 0] > 0, 90)


def _lorenz(state, t, p):
    x, y, z = state
    return array([10 * (y - x), x * (p[0] - z) - y, x * y - 8 / 3 * z])


@family(4)
def lorenz(rng):
    lines = "dx/dt = 10*(y - x); dy/dt = x*(rho - z) - y; dz/dt = x*y - 8/3*z"
    rho = rng.choice([rng.uniform(2, 13), rng.uniform(25, 90), rng.uniform(90, 320)]).item()
    initial = {"x": rng.normal(), "y": 1, "z": 1}
    return custom(lines, _lorenz, {"rho": rho}, initial, 4 / rho**0.5, steps=80)


def _rossler(state, t, p):
    x, y, z = state
    return array([-y - z, x + 0.2 * y, 0.2 + z * (x - p[0])])


@family(4)
def rossler(rng):
    lines = "dx/dt = -y - z; dy/dt = x + 0.2*y; dz/dt = 0.2 + z*(x - c)"
    return custom(lines, _rossler, {"c": rng.uniform(2, 6.5)}, {"x": 1, "y": 1, "z": 0}, 6)


def _glass(state, t, p):
    x, y, z = state
    return array([(z < p[0]) - x, (x < p[0]) - p[1] * y, (y < p[0]) - z])


@family(2)
def glass_switches(rng):
    lines = (
        "dx/dt = (1 if z < level else 0) - x; dy/dt = (1 if x < level else 0) - k*y; "
        "dz/dt = (1 if y < level else 0) - z"
    )
    params = {"level": rng.uniform(0.2, 0.8), "k": rng.uniform(0.5, 2)}
    return custom(lines, _glass, params, {"x": 0.9, "y": 0.1, "z": rng.uniform(0, 1)}, 3)


def _bautin(y, t, p):
    square = y[0] ** 2 + y[1] ** 2
    growth, turning = p[0] + square - square**2, 1 + square
    return array([growth * y[0] - turning * y[1], growth * y[1] + turning * y[0]])


def _bautin_from(gain, radius):
    lines = (
        "s = x**2 + y**2; growth = gain + s - s**2; "
        "dx/dt = growth*x - (1 + s)*y; dy/dt = growth*y + (1 + s)*x"
    )
    return custom(lines, _bautin, {"gain": gain}, {"x": float(radius), "y": 0}, 4)


@family(2)
def bautin_at_its_fold(rng):
    return _bautin_from(-0.25 + either(rng) * small(rng, -6), rng.uniform(0.72, 1.2))


@family(2)
def bautin_at_a_border(rng):
    gain = -0.25 + small(rng, -4, -0.7)
    unstable = (0.5 - (0.25 + gain) ** 0.5) ** 0.5
    return _bautin_from(gain, unstable * (1 + either(rng) * small(rng)))


def _cusp(y, t, p):
    return array([p[0] + y[0] - y[0] ** 3, (y[0] - y[1]) * p[1]])


@family(2)
def cusp_at_its_fold(rng):
    """Half of the starts are close to the two fixed points that are about to meet."""
    beyond = either(rng) * small(rng, -8)
    params = {"r": 2 / 27**0.5 + beyond, "k": small(rng, -1, 1)}
    x = rng.choice([-1, -(3**-0.5) + 2 * abs(beyond) ** 0.5 * rng.normal()]).item()
    lines = "dx/dt = r + x - x**3; dy/dt = k*(x - y)"
    return custom(lines, _cusp, params, {"x": x, "y": x}, abs(beyond) ** -0.5)


def _logistic(y, t, p):
    return p[0] * y * (1 - y)


@family(4)
def logistic_map(rng):
    """The cycle of three is born in a fold at 1 + √8."""
    r = rng.choice([*rng.uniform(2.8, 4, 3), 1 + 8**0.5 + either(rng) * small(rng, -5)]).item()
    initial = {"x": rng.uniform(0.1, 0.9)}
    return custom("dx/dt = r*x*(1 - x) - x", _logistic, {"r": r}, initial, 1, iterated=True)


def _henon(y, t, p):
    return array([1 - p[0] * y[0] ** 2 + y[1], 0.3 * y[0]])


@family(3)
def henon_map(rng):
    lines = "dx/dt = 1 - a*x**2 + y - x; dy/dt = 0.3*x - y"
    return custom(lines, _henon, {"a": rng.uniform(0.2, 1.4)}, {"x": 0, "y": 0}, 1, iterated=True)
