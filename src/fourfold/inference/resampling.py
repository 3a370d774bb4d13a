"""The summaries of a resample, which reuse the original's counting and sorting."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.inference.drawing import Units
from fourfold.inputs.rows import Rows, Schema
from fourfold.inputs.weights import Weights
from fourfold.numeric import Array
from fourfold.summaries.blocks import Block
from fourfold.summaries.confusion_table import ConfusionTable
from fourfold.summaries.ranking import Ranking, TracedRanking
from fourfold.summaries.summary import POOLED, Ranked, Summary


def strata_of(truth: Array, stratified: bool) -> list[slice | Array]:
    if not stratified:
        return [slice(None)]
    order = truth.argsort(kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(truth[order])) + 1)
    return [as_slice(part) for part in parts]


def as_slice(index: Array) -> slice | Array:
    """Indices that run without a gap as a slice, which copies nothing."""
    if len(index) and index[-1] - index[0] == len(index) - 1 and (np.diff(index) == 1).all():
        return slice(int(index[0]), int(index[-1]) + 1)
    return index


def row_units(rows: Rows, stratified: bool) -> Units:
    if rows.cluster is None:
        return Units(
            len(rows),
            strata_of(rows.truth, stratified),
            None if rows.weights is None else rows.weights.count,
        )
    return Units(int(rows.cluster.max()) + 1, [slice(None)])


def resampled_weights(rows: Rows, times: Array) -> Weights:
    """`times` is for the units of `row_units`."""
    weights = rows.weights
    if rows.cluster is not None:
        times = times.take(rows.cluster, axis=-1)
        return Weights.of_counts(times if weights is None else times * weights.weight)
    if weights is None or not weights.sampled:
        return Weights.of_counts(times)
    return Weights.of_counts(times * weights.weight / np.maximum(weights.counts, 1))


class Tables(Summary):
    """A stack of confusion matrices, which is all that label metrics look at."""

    def __init__(self, schema: Schema, table: ConfusionTable, times: Array) -> None:
        self.schema, self._made = schema, {}
        self.table = replace(table, weights=Weights.of_counts(times.astype(float)))


class Resample(Summary):
    """The same rows with new weights, or for an area a stack of them. It borrows the sorting."""

    def __init__(self, original: Summary, weights: Weights) -> None:
        self._original, self.schema, self._made = original, original.schema, {}
        self.is_small = True  # The threads are busy with other resamples.
        self.rows = copy(original.rows)  # With its predicted labels, if they are made.
        self.rows.weights = weights

    def ranking(self, of: Ranked) -> Ranking:
        return self.traced(of)

    def traced(self, of: Ranked) -> TracedRanking:
        def reweighted() -> TracedRanking:
            template = self._original.once(
                ("template", of), lambda: _template(self._original.traced(of))
            )
            weights = self.to_rank(of)[2] if of == POOLED else self.rows.weights
            assert weights is not None
            return template.reweighted(weights)

        return self.once(of, reweighted)


class _OneBlock(TracedRanking):
    """Every resample has the same scores, so all share one search of them."""

    cuts: Any

    def reweighted(self, weights: Weights) -> "_OneBlock":
        ranking = _OneBlock(*self.sides_weighted(weights), self.scale, self.rows)
        ranking.cuts = self.cuts
        return ranking

    def over_blocks(self, function: Any) -> list[Any]:
        block: Block = self.as_one_block()
        block.cuts = self.cuts
        if np.ndim(self.totals[0]):  # Resamples run along the first axis, and steps along the last.
            block.totals = self.totals[0][:, None], self.totals[1][:, None]
        return [function(block)]


def _template(ranking: TracedRanking) -> _OneBlock:
    template = _OneBlock(
        ranking.positives, ranking.negatives, ranking.scale, [*map(as_slice, ranking.rows)]
    )
    template.cuts = ranking.as_one_block().cuts
    return template


def in_score_order(rows: Rows) -> Rows:
    """By class and then by score: resamples need no gathering, and ignore the rows' order."""
    keys = [column for column in (rows.given_labels, rows.scores, rows.truth) if column is not None]
    if rows.scores is not None and rows.scores.ndim == 2:
        keys[-2] = rows.scores[:, 0]
    return rows.take(np.lexsort(keys))


def merged_runs(rows: Rows, merge_positives: bool) -> Rows:
    """Rows in score order, with neighbours that no row of the other class separates as one entry.

    Any resample of those has the same ROC curve as the resample of the rows that it stands for.
    """
    assert rows.scores is not None
    split = int(np.count_nonzero(rows.truth == 0))
    sides, starts = (rows.scores[:split], rows.scores[split:]), []
    for label, (own, other) in enumerate((sides, sides[::-1])):
        place = other.searchsorted(own) + other.searchsorted(own, "right")
        if label == rows.schema.positive and not merge_positives:
            place = own
        starts.append(
            np.flatnonzero(np.append(len(own) > 0, place[1:] != place[:-1])) + label * split
        )
    firsts = np.concatenate(starts)
    counts = np.ones(len(rows)) if rows.weight is None else rows.weight
    return replace(rows.take(firsts), weights=Weights.of_counts(np.add.reduceat(counts, firsts)))
