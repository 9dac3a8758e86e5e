import mpmath
import numba
import numpy as np

from neurosc.numerics.lanes import load, store
from neurosc.numerics.tanh import tanh


@numba.njit
def on_lanes(x):
    result = np.empty_like(x)
    for start in range(0, len(x), 4):
        store(result, start, tanh(load(x, start, 4)))
    return result


def test_error_is_at_most_4_ulp_at_every_scale():
    rng = np.random.default_rng(0)
    joints = np.log(2) / 4 * np.arange(1, 101)  # where the range reduction changes
    x = np.concatenate([rng.uniform(-22, 22, 10_000), 10 ** rng.uniform(-300, 1, 2000), joints])
    y = on_lanes(x)
    with mpmath.workdps(40):
        errors = [
            float(abs(mpmath.tanh(a) - b) / np.spacing(abs(b))) for a, b in zip(x, y, strict=True)
        ]
    assert max(errors) <= 4


def test_special_values():
    x = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1e300, -25.0, 20.0])
    y = on_lanes(x)
    np.testing.assert_array_equal(y, [np.nan, 1, -1, 0, 0, 1, -1, 1])
    assert list(np.signbit(y[3:5])) == [False, True]
