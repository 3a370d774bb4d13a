"""All summaries of one model's rows, each made when it is first needed."""

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeAlias, TypeVar

import numpy as np

from fourfold.inputs.rows import Rows
from fourfold.inputs.scales import Probability
from fourfold.inputs.weights import Weights, scaled
from fourfold.numeric import Array, divide, lazy
from fourfold.parallel import CHUNK_ROWS, in_parallel, over_chunks
from fourfold.summaries.confusion_table import ConfusionTable, count_cells, sum_weights
from fourfold.summaries.moments import Moments
from fourfold.summaries.ranking import Ranking, SortedRanking, TracedRanking, rank, rank_traced
from fourfold.summaries.tagged import TaggedRanking

R = TypeVar("R")
Loss: TypeAlias = Callable[[Rows], Array]
"""A number for each row, whose mean is a metric."""

TOP_LABEL, POOLED = "top label", "pooled"
Ranked: TypeAlias = int | str
"""What a ranking is of: a class, TOP_LABEL (right against wrong, by confidence) or POOLED."""


class Summary:
    is_small = False
    """Its classes take so little work each that threads would only wait for the GIL."""
    _ROWS_WORTH_THREADS = 30_000

    def __init__(self, rows: Rows, *, traced: bool = False, reweighted: bool = False) -> None:
        """`traced` sorts so that scores can be traced to rows, for work that will need that.

        `reweighted` says that the rows are at their target prevalence already.
        """
        self.schema, self.is_clustered = rows.schema, rows.cluster is not None
        is_ready = reweighted or rows.schema.target_prevalence is None
        self.rows = rows if is_ready else rows.at_target_prevalence()
        self.is_small = len(rows.truth) < self._ROWS_WORTH_THREADS
        self._traced = traced or self.is_clustered
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], R]) -> R:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]  # type: ignore[no-any-return]

    def over_rows(self, function: Callable[[Rows], R]) -> list[R]:
        rows, scores = self.rows, self.rows.scores
        width = 1 if scores is None or scores.ndim == 1 else scores.shape[1]
        size = max(CHUNK_ROWS // width * min(width, 4), 1)
        if len(rows) <= 2 * size:
            return [function(rows)]
        return over_chunks(lambda chunk: function(rows.take(chunk)), len(rows), size)

    @lazy
    def table(self) -> ConfusionTable:
        return count_cells(
            self.rows.truth, self.rows.predicted, self.schema.size, self.rows.weights
        )

    @lazy
    def class_weights(self) -> Weights:
        """Of each true class."""
        size = self.schema.size
        if self.schema.has_labels:
            return sum_weights(self.table.truth, self.table.weights, size)
        parts = self.over_rows(lambda rows: sum_weights(rows.truth, rows.weights, size))
        return Weights.combine(parts, sum)

    def mean(self, loss: Loss) -> Any:
        """Of a loss, which is all that one number needs."""
        if loss in self._made:
            return self.moments(loss).pooled().mean
        total, weight = np.sum(
            self.over_rows(lambda rows: _total(loss(rows), rows.weights)), axis=0
        )
        return divide(total, weight)

    def moments(self, loss: Loss) -> Moments:
        """Of a loss, for each true class."""

        def of_chunk(rows: Rows) -> Moments:
            return Moments.by(rows.truth, self.schema.size, loss(rows), rows.weights)

        return self.once(loss, lambda: reduce(add, self.over_rows(of_chunk)))

    def ranking(self, of: Ranked) -> Ranking:
        if of not in self._made:
            self._made[of] = (rank_traced if self._traced else rank)(*self.to_rank(of))
        return self._made[of]  # type: ignore[no-any-return]

    def traced(self, of: Ranked) -> TracedRanking:
        if not isinstance(self._made.get(of), TracedRanking):
            self._made[of] = rank_traced(*self.to_rank(of))
        return self._made[of]  # type: ignore[no-any-return]

    def kept_rankings(self) -> dict[Ranked, Ranking]:
        """The rankings made so far, without their traces of the rows."""
        made = ((of, each) for of, each in self._made.items() if isinstance(of, int | str))
        return {of: each.untraced() for of, each in made if isinstance(each, SortedRanking)}

    def rebalanced(self, of: int, factors: Array) -> Ranking:
        """A class's ranking with each row's weight multiplied by its true class's factor."""
        return self.traced(of).reweighted(scaled(self.rows.weights, factors.take(self.rows.truth)))

    def for_each_class(
        self, function: Callable[[int], R], classes: Sequence[int] | None = None
    ) -> list[R]:
        classes = range(self.schema.size) if classes is None else classes
        return list(map(function, classes)) if self.is_small else in_parallel(function, classes)

    def to_rank(self, of: Ranked) -> tuple[Array, Array, Weights | None, Any]:
        """The scores, which rows are positive, the weights and the scale."""
        rows, scale = self.rows, self.schema.scale
        if of == TOP_LABEL and rows.confidence is not None:
            bits = 53 if rows.confidence.itemsize == 8 else 24
            return rows.confidence, rows.truth == rows.predicted, rows.weights, Probability(bits)
        assert rows.scores is not None
        if isinstance(of, int):
            scores = (
                rows.scores if rows.scores.ndim == 1 else np.ascontiguousarray(rows.scores[:, of])
            )
            return scores, rows.is_class(of), rows.weights, scale
        if of == TOP_LABEL:
            top = rows.scores[np.arange(len(rows)), rows.predicted]
            return top, rows.truth == rows.predicted, rows.weights, scale
        is_true = rows.truth[:, None] == np.arange(self.schema.size)
        weights = rows.weights and rows.weights.take(np.arange(len(rows)).repeat(self.schema.size))
        return rows.scores.ravel(), is_true.ravel(), weights, scale


def _total(losses: Array, weights: Weights | None) -> tuple[float, float]:
    if weights is None:
        return losses.sum(), len(losses)
    return (np.where(weights.weight > 0, losses, 0) * weights.weight).sum(), weights.weight.sum()


class ForOneValue(Summary):
    """It keeps no ranking, so that each class's sort reuses the memory of the last one's."""

    _ROWS_WORTH_THREADS = 8000

    def ranking(self, of: Ranked) -> Ranking:
        scores, is_positive, weights, scale = self.to_rank(of)
        if weights is None and type(scale) is Probability:
            tagged = TaggedRanking(scores, is_positive, scale)
            if tagged.is_quicker:
                return tagged
        return rank(scores, is_positive, weights, scale)
