"""Isotonic regression of the outcome on the score, by pooling adjacent violators."""

from typing import NamedTuple

import numpy as np

from fourfold.numeric import Array
from fourfold.summaries.blocks import Block
from fourfold.summaries.ranking import BLOCK_ROWS, Ranking, Task

# Rounding in sums of weights must not part equal rates: the intervals count the pools.
_CLEAR_RISE = 1 + 1e-9


class Pools(NamedTuple):
    """Runs of scores, from the lowest up, that share one recalibrated probability."""

    start: Array
    positives: Array
    weight: Array

    @property
    def rate(self) -> Array:
        return np.asarray(self.positives / self.weight)


def pool(pools: Pools, most_rounds: int | None = None) -> Pools:
    """Merge neighbours until the rates rise. The order of merging does not change the result."""
    pools = Pools(*(column[pools.weight > 0] for column in pools))
    for _ in range(len(pools.start) if most_rounds is None else most_rounds):
        rate = pools.rate
        (firsts,) = np.concatenate(([True], rate[1:] > rate[:-1] * _CLEAR_RISE)).nonzero()
        if len(firsts) >= len(rate):
            break
        positives, weight = (np.add.reduceat(column, firsts) for column in pools[1:])
        pools = Pools(pools.start.take(firsts), positives, weight)
    return pools


def _block_pools(block: Block, unused: None) -> Pools:
    """Negatives always pool with the positive below them, so only the steps start a pool."""
    levels, _, below, _ = block.cuts
    others = block.negatives.scores
    negatives = block.negatives.weight_between(np.append(0, below), np.append(below, len(others)))
    positives = np.concatenate(([0.0], block.steps.hits))
    start = np.concatenate((others[:1] if len(others) else np.zeros(1, levels.dtype), levels))
    # A few rounds here leave little for the whole ranking to finish.
    rounds = 6 if len(levels) + len(others) <= 2 * BLOCK_ROWS else 24
    return pool(Pools(start, positives, positives + negatives), rounds)


POOLING: Task = (_block_pools, None)


def isotonic(ranking: Ranking) -> Pools:
    def of_all_blocks() -> Pools:
        return pool(Pools(*map(np.concatenate, zip(*ranking.partials(*POOLING), strict=True))))

    return ranking.once(isotonic, of_all_blocks)
