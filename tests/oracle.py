"""The equations as the sources write them, solved by scipy. Nothing here uses neurosc."""

import numpy as np
from scipy.integrate import solve_ivp

ACTIVATIONS = {"tanh": np.tanh, "cubic": lambda v: v - v**3 / 3, "linear": lambda v: v}


def solve(rate, start, t_end, **options):
    return solve_ivp(rate, (0, t_end), start, "DOP853", rtol=1e-12, atol=1e-14, **options)


def weight_matrix(N, alpha, L=1, weights=None):
    """Eqs. 3 and 4."""
    weights = weights or {sign * step: -sign for step in range(1, L + 1) for sign in (1, -1)}
    return alpha * np.eye(N) + sum(w * np.roll(np.eye(N), o, axis=1) for o, w in weights.items())


def ring_rate(beta, tau=1, activation="tanh", **wiring):
    W, f = weight_matrix(**wiring), ACTIVATIONS[activation]
    return lambda t, u: (W @ f(beta * u) - u) / tau


def ring_end(u0, t_end, **params):
    return solve(ring_rate(**params), u0, t_end).y[:, -1]


def ring_multipliers(u0, period, beta, closes_within=1e-8, **wiring):
    """From the variational equations: largest first, without the trivial one."""
    W, N = weight_matrix(**wiring), len(u0)

    def rate(t, y):
        x, change = np.tanh(beta * y[:N]), y[N:].reshape(N, N)
        return np.append(W @ x - y[:N], (W * beta * (1 - x**2)) @ change - change)

    end = solve(rate, np.append(u0, np.eye(N)), period).y[:, -1]
    np.testing.assert_allclose(end[:N], u0, atol=closes_within, err_msg="not a periodic orbit")
    roots = np.linalg.eigvals(end[N:].reshape(N, N))
    roots = np.delete(roots, np.abs(roots - 1).argmin())
    return roots[np.argsort(-np.abs(roots))]


def bcm_rate(eta, tau, patterns=((1,),), p=(1,)):
    """Of the weights, and then θ."""
    x, p = np.array(patterns, float), np.array(p)

    def rate(t, y):
        c, theta = x @ y[:-1], y[-1]
        return np.append(eta * (p * c * (c - theta)) @ x, (p @ c**2 - theta) / tau)

    return rate


def bcm_iterate(m, theta, eta, b, d, rule):
    c = m * d
    new_theta = theta + b * (c * c - theta)
    m += eta * c * (c - (new_theta if rule == "theta_first" else theta)) * d
    return m, theta + b * ((m * d) ** 2 - theta) if rule == "weight_first" else new_theta


def jacobian(function, x):
    """By the complex step, which has no round-off."""
    return np.array([np.imag(function(x + 1e-30j * e)) * 1e30 for e in np.eye(len(x))]).T
