"""Random equations, and their rates as Python itself computes them from the same text."""

import math
import random

import numpy as np

# Each stays within its domain, whatever its arguments.
SMOOTH = (
    *("({} + {})", "({} - {})", "({}*{})", "({}/(1.5 + sin({})))", "(-{})", "tanh({})**2"),
    *("exp(cos({}))", "log(1 + {}**2)", "sqrt(0.5 + {}**2)", "sin({})", "cos({})", "tanh({})"),
    *("tan(tanh({}))", "sinh(sin({}))", "cosh(atan({}))", "atan({})", "(1/(1 + exp(-{})))"),
    *("(2 + sin({}))**-1.5", "(2 + cos({}))**tanh({})", "(2 + sin({}))**a", "(2 + cos({}))**-3"),
)
KINKED = ("abs({})", "min({}, {})", "max({}, {})", "clip({}, -0.3, 0.4)", "max({}, 0)**2")
# The conditions are on p and q, which turn on a circle whatever the rest does. So no run slides.
JUMPING = (
    *("({} if p > 0.3 else {})", "(sign(q - 0.2*p)*{})", "({} if p*q < 0.1 and t > 0.4 else {})"),
    *("({} if -0.5 < q <= 0.4 or not p > -0.9 else {})", "({}*(sin(3*t) > q))"),
)
SCALAR_LEAVES = ("x", "y", "z", "x", "y", "z", "t", "a", "0.7", "2")
ARRAY_LEAVES = (
    *("u[i]", "u[i - 1]", "u[i + 2]", "u[0]", "u[N - 1 - i]", "u[2*i]", "v[i]", "v[i + 1]", "x"),
    *("(i/N)", "a", "t", "w[i]", "(sum(u[j] for j in range(N))/N)", "(x if i == 1 else u[i])"),
    "sum(v[i - l] - v[i + l] for l in range(1, 3))",
    "(sum(W[i, j]*v[j] for j in range(N))/N)",
    "(sum(sin(u[j] - u[i]) for j in range(N))/N)",
    "(sum(u[j] for j in range(i + 1))/N)",
    "sum(u[i + l]*v[i]/l for l in range(1, 4) if l != 2)",
)
EXTREMES = ("max(u[j] for j in range(N))", "min(u[i + l] for l in range(-1, 2))")
CIRCLE = "dp/dt = -2*q\ndq/dt = 2*p"


def expression(rng, forms, leaves, depth):
    if depth == 0:
        return rng.choice(leaves)
    form = rng.choice(rng.choice(forms))
    depths = [depth - 1, rng.randrange(depth)]
    return form.format(*(expression(rng, forms, leaves, d) for d in depths))


def _forms(kind):
    return {"smooth": [SMOOTH], "kinked": [SMOOTH, KINKED], "jumping": [SMOOTH, KINKED, JUMPING]}[
        kind
    ]


def scalar_lines(kind, seed, depth=2):
    rng = random.Random(f"{kind} {seed}")
    rates = (expression(rng, _forms(kind), SCALAR_LEAVES, depth) for _ in range(3))
    lines = [f"d{name}/dt = {rate} - {name}" for name, rate in zip("xyz", rates, strict=True)]
    return "\n".join(lines + [CIRCLE] * (kind == "jumping"))


def array_lines(kind, seed, depth=2):
    rng = random.Random(f"{kind} {seed}")
    leaves = ARRAY_LEAVES + EXTREMES * (kind != "smooth")
    rate = " + ".join(expression(rng, _forms(kind), leaves, d) for d in (depth, depth - 1, 0))
    lines = [
        "v[i] = tanh(a*u[i] + x)",
        f"du[i]/dt = ({rate})/2 - u[i]",
        "dx/dt = sum(v[j]*u[j + 1] for j in range(N))/N - x",
    ]
    return "\n".join(lines + [CIRCLE] * (kind == "jumping"))


class Wrapped(list):
    def __getitem__(self, i):
        return super().__getitem__(i % len(self))


def python_rates(text, **params):
    names = {name: getattr(math, name) for name in dir(math)} | params
    names |= {"sign": np.sign, "clip": lambda x, low, high: min(max(x, low), high)}
    lines = [line.split(" = ") for line in text.splitlines()]
    lines = [(left, compile(right, "", "eval")) for left, right in lines]

    def each(code):
        return Wrapped(eval(code, names) for names["i"] in range(params["N"]))

    def rates(t, state):
        names["t"], values, found = t, iter(state.tolist()), []
        for left, _ in lines:
            if left == "du[i]/dt":
                names["u"] = Wrapped(next(values) for _ in range(params["N"]))
            elif left.endswith("/dt"):
                names[left[1]] = next(values)
        for left, code in lines:
            if left == "v[i]":
                names["v"] = each(code)
            else:
                found += each(code) if "[" in left else [eval(code, names)]
        return np.array(found, float)

    return rates
