"""The mean of a noisy run, and its error, from the means of consecutive blocks."""

import numpy as np

from neurosc.arrays import Array

BLOCKS = 16
SIGNIFICANT = 5  # standard errors


def mean_and_error(blocks: Array) -> tuple[Array, Array, Array]:
    """Along the last axis; and whether the halves differ by more than the scatter explains."""
    mean = blocks.mean(axis=-1)
    gap = np.abs(
        blocks[..., : BLOCKS // 2].mean(axis=-1) - blocks[..., BLOCKS // 2 :].mean(axis=-1)
    )
    # From the steps between blocks, which a steady drift hardly enlarges.
    gap_error = np.sqrt((np.diff(blocks) ** 2).mean(axis=-1) * 2 / BLOCKS)
    drifting = gap > SIGNIFICANT * gap_error + 1e-6 * np.abs(mean)
    return mean, blocks.std(axis=-1, ddof=1) / np.sqrt(BLOCKS), drifting
