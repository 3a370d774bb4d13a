"""The summaries of many groups at once, for two classes. Groups run along a leading axis."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, TypeVar

import numpy as np

from fourfold.inputs.rows import Rows
from fourfold.inputs.scales import Scale
from fourfold.inputs.weights import Weights
from fourfold.numeric import Array, Values, code_type, lazy
from fourfold.parallel import chunks, in_parallel, over_chunks
from fourfold.summaries.blocks import Block, Cuts, Side, Steps
from fourfold.summaries.confusion_table import TWO_BY_TWO, ConfusionTable, sum_weights
from fourfold.summaries.moments import Moments
from fourfold.summaries.ranking import Ranking
from fourfold.summaries.summary import Loss, Ranked, Summary

R = TypeVar("R")
_SHARE_ROWS = 1 << 18


def in_group_order(codes: Array, groups: int) -> tuple[Array, Array]:
    """The rows sorted by group, and where each group starts among them."""
    return codes.argsort(kind="stable"), np.concatenate(
        ([0], np.bincount(codes, minlength=groups).cumsum())
    )


class Stacked(Summary):
    def __init__(self, rows: Rows, group: Array, groups: int) -> None:
        super().__init__(rows, reweighted=True)
        self._groups, self._group = groups, group

    def _cells(self, *columns: Array) -> Array:
        cells = self._group.astype(code_type(self._groups << len(columns)))
        for column in columns:
            cells <<= 1
            np.add(cells, column, out=cells, casting="unsafe")
        return cells

    def _sums(self, *columns: Array) -> Weights:
        size = self._groups << len(columns)
        cells = self._cells(*columns)
        weights = self.rows.weights
        parts = over_chunks(
            lambda rows: sum_weights(cells[rows], weights and weights.take(rows), size),
            len(cells),
            max(_SHARE_ROWS, size),
        )
        return Weights.combine(parts, lambda sums: np.sum(sums, axis=0).reshape(self._groups, -1))

    @lazy
    def table(self) -> ConfusionTable:
        return ConfusionTable(2, *TWO_BY_TWO, self._sums(self.rows.truth, self.rows.predicted))

    @lazy
    def class_weights(self) -> Weights:
        return self._sums(self.rows.truth)

    def mean(self, loss: Loss) -> Values:
        return self.moments(loss).pooled().mean

    def moments(self, loss: Loss) -> Moments:
        def by_group() -> Moments:
            losses = np.concatenate(self.over_rows(loss))
            moments = Moments.by(
                self._cells(self.rows.truth),
                2 * self._groups,
                losses,
                self.rows.weights,
            )
            return Moments(moments.sums.reshape(-1, self._groups, 2))

        return self.once(loss, by_group)

    def ranking(self, of: Ranked) -> Ranking:
        """For rows without weights."""
        return self.once(of, lambda: self._rank(of))

    def _rank(self, of: Ranked) -> Ranking:
        scores, is_positive, _, scale = self.to_rank(of)
        sizes = self.class_weights.counts.astype(np.intp)[:, :: 1 if self.schema.positive else -1]
        # All negatives come before all positives, so that each side is one array.
        cells = is_positive.astype(code_type(2 * self._groups))
        cells *= self._groups
        np.add(cells, self._group, out=cells, casting="unsafe")
        return _SideBySide(_by_cell(scores, cells, 2 * self._groups), sizes, scale)


def _by_cell(values: Array, cells: Array, size: int) -> Array:
    """A counting sort, by chunks that fit the cache and that threads can share."""
    pieces = chunks(len(cells), max(_SHARE_ROWS, 8 * size))
    counts = np.array(in_parallel(lambda rows: np.bincount(cells[rows], minlength=size), pieces))
    ends = counts.T.cumsum().reshape(size, -1).T
    out = np.empty_like(values)

    def scatter(piece: int) -> None:
        rows = pieces[piece]
        order = cells[rows].argsort(kind="stable")
        places = (ends[piece] - counts[piece].cumsum()).repeat(counts[piece])
        places += np.arange(len(order))
        out[places] = values[rows].take(order, mode="clip")

    in_parallel(scatter, range(len(pieces)))
    return out


@dataclass(eq=False)
class _Groups(Block):
    """Each side holds one group after another. Each group opens with a step of no height."""

    @lazy
    def _bounds(self) -> list[Array]:
        return [np.concatenate(([0], np.cumsum(total))).astype(np.intp) for total in self.totals]

    @lazy
    def _firsts(self) -> Array:
        """Where each group's opening step is."""
        return np.asarray(self._level_bounds[0][:-1] + np.arange(len(self.totals[0])))

    @lazy
    def _level_bounds(self) -> tuple[Array, Array]:
        scores, bounds = self.positives.scores, self._bounds[0]
        is_edge = np.ones(len(scores) + 1, bool)
        np.not_equal(scores[1:], scores[:-1], out=is_edge[1:-1])
        is_edge[bounds] = True
        (edges,) = is_edge.nonzero()
        return edges.searchsorted(bounds), edges

    @lazy
    def cuts(self) -> Cuts:
        (places, edges), starts, others = self._level_bounds, self._bounds[1], self.negatives.scores
        levels = self.positives.scores.take(edges[:-1])
        spans = list(zip(pairwise(places.tolist()), pairwise(starts.tolist()), strict=True))

        def search(side: Literal["left", "right"]) -> Array:
            found = np.concatenate(
                [others[c:d].searchsorted(levels[a:b], side) for (a, b), (c, d) in spans]
            )
            found += starts[:-1].repeat(np.diff(places))
            return np.asarray(found)

        below = search("left")
        has_ties = len(others) and np.count_nonzero(others.take(below, mode="clip") == levels)
        below = np.insert(below, places[:-1], starts[:-1])
        through = np.insert(search("right"), places[:-1], starts[:-1]) if has_ties else below
        return Cuts(levels, np.insert(edges, places[:-1], edges[places[:-1]]), below, through)

    def _spread(self, values: Array) -> Array:
        return values.repeat(np.diff(self._level_bounds[0]) + 1)

    @lazy
    def steps(self) -> Steps:
        _, edges, below, through = self.cuts
        positives_end, negatives_end = (
            self._spread(bounds[1:].astype(float)) for bounds in self._bounds
        )
        fp = negatives_end - below
        fp_above = fp if through is below else negatives_end - through
        hits = np.subtract(edges[1:], edges[:-1], dtype=float)
        return Steps(
            hits,
            fp,
            fp_above,
            self._spread(self.totals[0]),
            self._spread(self.totals[1]),
            lambda: positives_end - edges[:-1],
        )

    def total(self, values: Array) -> Values:
        return np.add.reduceat(values, self._firsts)

    def running(self, values: Array) -> Array:
        sums = values.cumsum()
        return np.asarray(sums - self._spread(sums[self._firsts]))


class _SideBySide(Ranking):
    """Each task's result is one array with the groups along its last axis."""

    def __init__(self, by_cell: Array, sizes: Array, scale: Scale) -> None:
        super().__init__((sizes[:, 1].astype(float), sizes[:, 0].astype(float)), scale)
        self._scores, self._edges = by_cell, np.append(0, sizes.T.cumsum()).tolist()
        cuts = np.flatnonzero(np.diff(sizes.sum(axis=1).cumsum() // (_SHARE_ROWS // 2))) + 1
        self._shares = list(pairwise([0, *cuts.tolist(), len(sizes)]))

    def _side(self, first: int, stop: int) -> Side:
        edges = self._edges[first : stop + 1]
        for start, end in pairwise(edges):
            self._scores[start:end].sort()
        return Side(self._scores[edges[0] : edges[-1]])

    def over_blocks(self, function: Callable[[Block], R]) -> list[R]:
        def run(share: tuple[int, int]) -> R:
            (first, stop), groups = share, len(self.totals[0])
            sides = self._side(groups + first, groups + stop), self._side(first, stop)
            totals = self.totals[0][first:stop], self.totals[1][first:stop]
            return function(_Groups(*sides, totals, self.scale))

        return in_parallel(run, self._shares)

    def partials(self, run: Callable[[Block, Any], Any], argument: Hashable) -> list[Any]:
        return [np.concatenate(super().partials(run, argument), axis=-1)]
