"""The cases of the record: every example, and a seeded spread of ordinary settings."""

import re
from pathlib import Path

import numpy as np
import yaml

import neurosc

# Axes that take the place of the examples' long ones.
THINNED = {
    "bcm-orbits": {"alpha": {"start": 0.9, "stop": 3.2, "num": 20}},
    "bcm-rates": {"eta": {"start": 4e-5, "stop": 5e-3, "num": 8, "scale": "log"}},
    "ring-basins": {"beta": [0.85, 1.15, 1.6], "seed": {"start": 1, "stop": 10}},
    "ring-bifurcations": {"alpha": {"start": 1.9, "stop": 5.3, "num": 32}},
    "ring-map": {"alpha": [0.5, 1.1, 1.8, 2.5, 3.2, 4], "beta": [0.15, 0.55, 1.05, 1.55, 2.05]},
    "ring-stability-map": {"beta": [0.3, 0.65, 1], "alpha": {"start": 0.8, "stop": 6, "num": 12}},
}
SECTIONS = {
    "initial": ("u0", "K", "amplitude0", "jitter", "m0", "theta0"),
    "run": ("t_end", "t_max", "seed", "measure", "lyapunov", "carry"),
}
ITERATED = ("simultaneous", "theta_first", "weight_first")
SEED = 20


def examples():
    for path in sorted((Path(neurosc.__file__).parents[1] / "configs").glob("*.yaml")):
        text = path.read_text()
        config = yaml.safe_load(text)
        config.pop("output", None)
        if path.stem in THINNED:
            config["sweep"] |= THINNED[path.stem]
        command = re.search(r"# Run: neurosc (\S+)", text)[1]
        yield {"name": f"example {path.stem}", "command": command, "config": config}
        if path.stem == "bcm-patterns":  # also apart from the default start, which picks the winner
            config = config | {"initial": {"m0": [0.08, 0.06]}}
            yield {"name": f"example {path.stem} with m0", "command": command, "config": config}


def spread():
    for kind, (name, count, command, settings) in enumerate(KINDS):
        for i in range(count):
            config = {"model": name.split()[0]}
            for key, value in settings(Draw([SEED, kind, i])).items():
                if key == "sweep":
                    config[key] = value
                else:
                    section = next((s for s, keys in SECTIONS.items() if key in keys), "params")
                    config.setdefault(section, {})[key] = value
            yield {"name": f"{name} {i}", "command": command, "config": config}


def short(value):
    return float(f"{value:.3g}")


class Draw:
    """Settings as one would type them, with three digits."""

    def __init__(self, seed):
        self.generator = np.random.default_rng(seed)

    def number(self, low, high):
        return short(self.generator.uniform(low, high))

    def numbers(self, low, high, count):
        return [self.number(low, high) for _ in range(count)]

    def whole(self, low, high):
        return int(self.generator.integers(low, high + 1))

    def one_of(self, *choices):
        return choices[self.whole(0, len(choices) - 1)]

    def ring(self, gain=(1.03, 2.2), alpha=(0.6, 2.2)):
        """`gain` is αβ, which is 1 at onset."""
        N, alpha = self.whole(5, 16), self.number(*alpha)
        return {
            "N": N,
            "L": self.one_of(1, 1, self.whole(1, (N - 1) // 2)),
            "alpha": alpha,
            "beta": short(self.number(*gain) / alpha),
            "tau": self.one_of(1, self.number(0.1, 20)),
        }

    def wave(self, **ranges):
        ring = self.ring(**ranges)
        return ring | {"K": self.whole(1, (ring["N"] - 1) // 2)}

    def random(self, **ranges):
        start = {"u0": "random", "amplitude0": self.one_of(0.01, 0.1, 1)}
        return self.ring(**ranges) | start | {"seed": self.whole(0, 999)}

    def listed(self):
        ring = self.ring()
        return ring | {"u0": self.numbers(-1, 1, ring["N"])}

    def weighted(self):
        weights = {"-1": self.number(-1.5, -0.5), self.one_of("1", "2"): self.number(-0.5, 1)}
        ring = self.random(gain=(0.7, 1.5), alpha=(0.6, 1.5))
        return without(ring, "L") | {"weights": weights}

    def along(self, settings, name, factors, **more):
        values = [short(settings[name] * factor) for factor in factors]
        return without(settings, name) | more | {"sweep": {name: values}}

    def neuron(self, alpha=(0.05, 1.7), tau=(0.5, 50)):
        alpha, tau = self.number(*alpha), self.number(*tau)
        d = self.one_of(1, self.number(0.4, 2), self.number(-2, -0.4))
        rate = self.one_of({"alpha": alpha}, {"eta": short(alpha / tau / d**2)})
        start = {"m0": short(self.number(0.5, 1.5) / d), "theta0": self.number(0.5, 1.5)}
        return rate | {"tau": tau, "d": d} | self.one_of({}, start)

    def rule(self):
        return {"rule": self.one_of(*ITERATED), "decay": self.one_of("euler", "exp")}

    def iterated(self):
        return self.neuron(alpha=(0.05, 1.4), tau=(30, 500)) | self.rule()

    def patterns(self, tau_eta=(0.1, 1.5), tau=(0.5, 5)):
        count, tau = self.whole(2, 3), self.number(*tau)
        synapses = count + self.one_of(0, 0, 1)
        x = np.eye(count, synapses) + self.generator.uniform(-0.1, 0.4, (count, synapses))
        unequal = {"probabilities": {2: [0.6, 0.4], 3: [0.4, 0.35, 0.25]}[count]}
        return self.one_of({}, unequal) | {
            "patterns": x.round(2).tolist(),
            "tau": tau,
            "eta": short(self.number(*tau_eta) / tau),
            "m0": self.numbers(0.1, 0.8, synapses),
        }

    def drawn(self):
        """From near one selective state, so that chance does not choose the pattern."""
        neuron = self.patterns(tau_eta=(0.005, 0.02), tau=(15, 40))
        m0 = [2] + [0] * (len(neuron["m0"]) - 1)
        return neuron | self.rule() | {"presentation": "random", "m0": m0}


def without(settings, *names):
    return {name: value for name, value in settings.items() if name not in names}


def briefly(draw, settings):
    return settings | {"t_end": round(draw.number(5, 25) * settings["tau"], 1)}


def in_iterations(draw, settings):
    return settings | {"t_end": draw.whole(200, 3000)}


THEORY, UP_AND_DOWN = "compare-theory", (1, 1.15, 1.3, 1.15, 1)
KINDS = (
    ("ring wave", 22, "sweep", Draw.wave),
    ("ring random", 20, "sweep", Draw.random),
    ("ring list", 8, "simulate", Draw.listed),
    ("ring rest", 5, "sweep", lambda d: d.random(gain=(0.3, 0.95))),
    ("ring strong", 10, "sweep", lambda d: d.random(gain=(2, 6), alpha=(3, 7))),
    ("ring cubic", 8, THEORY, lambda d: d.wave(gain=(1.02, 1.3)) | {"activation": "cubic"}),
    ("ring linear", 6, THEORY, lambda d: briefly(d, d.random()) | {"activation": "linear"}),
    ("ring weights", 14, THEORY, Draw.weighted),
    ("ring jitter", 10, "sweep", lambda d: d.wave() | {"jitter": d.one_of(1e-4, 1e-2)}),
    ("ring noise", 8, "sweep", lambda d: d.wave(gain=(1.3, 1.8)) | {"L": 1, "noise": 0.02}),
    ("ring noisy rest", 4, THEORY, lambda d: d.wave(gain=(0.3, 0.8)) | {"noise": 0.01}),
    ("ring brief", 10, "simulate", lambda d: briefly(d, d.one_of(d.random, d.listed)())),
    ("ring unmeasured", 3, "sweep", lambda d: briefly(d, d.wave()) | {"measure": False}),
    ("ring lyapunov", 6, "sweep", lambda d: d.random(gain=(0.6, 1.8)) | {"lyapunov": True}),
    ("ring carry", 4, "sweep", lambda d: d.along(d.random(), "beta", UP_AND_DOWN, carry="beta")),
    (
        "ring basins",
        3,
        "sweep",
        lambda d: without(d.random(), "seed") | {"sweep": {"seed": {"start": 1, "stop": 10}}},
    ),
    ("ring theory", 14, THEORY, lambda d: d.one_of(d.wave, d.random)(gain=(1.005, 1.3))),
    ("ring orbit", 12, "orbits", Draw.wave),
    (
        "ring branch",
        6,
        "orbits",
        lambda d: d.along(d.wave(gain=(0.9, 0.95)), "alpha", (1, 1.2, 1.5, 1.9, 2.4, 3)),
    ),
    ("bcm ode", 18, "sweep", Draw.neuron),
    ("bcm blow-up", 2, "sweep", lambda d: d.neuron(alpha=(4.2, 5.5))),
    ("bcm iterated", 21, "sweep", Draw.iterated),
    ("bcm theory", 14, THEORY, lambda d: d.one_of(d.neuron, d.iterated)()),
    ("bcm brief", 5, "simulate", lambda d: briefly(d, d.neuron())),
    ("bcm brief iterated", 6, "simulate", lambda d: in_iterations(d, d.iterated())),
    ("bcm lyapunov", 5, "sweep", lambda d: d.neuron(alpha=(0.1, 1.3)) | {"lyapunov": True}),
    (
        "bcm carry",
        2,
        "sweep",
        lambda d: (
            d.along({"alpha": d.number(1.05, 1.2), "tau": 2}, "alpha", UP_AND_DOWN)
            | {"carry": "alpha"}
        ),
    ),
    ("bcm orbit", 6, "orbits", lambda d: without(d.neuron(alpha=(1.02, 3.5)), "m0", "theta0")),
    (
        "bcm branch",
        2,
        "orbits",
        lambda d: d.along({"eta": d.number(0.2, 0.3), "tau": 3}, "eta", (1, 2, 3, 4, 7)),
    ),
    ("bcm patterns", 18, THEORY, Draw.patterns),
    ("bcm patterns iterated", 9, "sweep", lambda d: d.patterns(tau=(30, 100)) | d.rule()),
    ("bcm patterns brief", 5, "simulate", lambda d: briefly(d, d.patterns())),
    (
        "bcm patterns brief iterated",
        4,
        "simulate",
        lambda d: in_iterations(d, d.patterns(tau=(30, 100)) | d.rule()),
    ),
    ("bcm patterns lyapunov", 3, "sweep", lambda d: d.patterns() | {"lyapunov": True}),
    ("bcm patterns drawn", 7, THEORY, Draw.drawn),
)
