"""Metrics that are the mean of a number for each row."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from fourfold.inputs.rows import Rows, Schema
from fourfold.metrics.metric import NO_POSITIVES, Metric, Needs, Of, first_that_holds
from fourfold.numeric import Array, Values, count_in_rows
from fourfold.phrases import say
from fourfold.summaries.summary import Loss, Summary


@dataclass(frozen=True, eq=False, kw_only=True)
class MeanLoss(Metric):
    """A class's value is the mean over the rows that are truly of that class."""

    loss: Loss
    constant: Callable[[Array], float]
    """What the best constant model gets, from the classes' shares."""
    plain_error: float = 1.0
    """The loss of a plainly wrong row, of which a small sample may have shown none."""

    needs: ClassVar[Needs] = "probabilities"
    has_class_values = True

    def value(self, summary: Summary, of: Of = None) -> Values:
        return summary.mean(self.loss) if of is None else summary.moments(self.loss).at(of).mean

    def reason(self, summary: Summary, of: Of = None) -> Array:
        certain = say(
            "some row gives its true class a probability of 0, which costs infinitely much"
        )
        return first_that_holds([(np.isinf(self.value(summary, of)), certain)], NO_POSITIVES)

    def without_skill(self, summary: Summary) -> float:
        weights = summary.class_weights.weight
        return float(self.constant(weights / weights.sum()))


def surprise(rows: Rows) -> Array:
    """Minus the logarithm of the probability that each row gave its true class."""
    scores, schema = rows.scores, rows.schema
    assert scores is not None
    assert schema.scale is not None
    if schema.positive is not None:
        return schema.scale.surprise(scores, rows.is_class(schema.positive))
    return schema.scale.surprise(scores[np.arange(len(rows)), rows.truth], True)


def _entropy(shares: Array) -> float:
    return float(-(shares * np.log(shares + (shares == 0))).sum()) + 0.0


def clipped(surprises: Array, clip: float) -> Array:
    """As if the probabilities were kept this far from 0 and 1."""
    return surprises.clip(-math.log1p(-clip), -math.log(clip))


@lru_cache
def log_loss(clip: float | None = None) -> MeanLoss:
    return MeanLoss(
        key="log_loss",
        title=say("Log loss"),
        synonyms=("cross entropy", "nll", "logarithmic loss", "mn log loss", "логлосс"),
        bounds=(0.0, math.inf),
        better="lower",
        settings={"clip": clip} if clip else {},
        loss=(lambda rows: clipped(surprise(rows), clip)) if clip else surprise,
        constant=_entropy,
        plain_error=5.0,
    )


def _squared_error(rows: Rows) -> Array:
    scores, schema = rows.scores, rows.schema
    assert scores is not None
    assert schema.scale is not None
    if schema.positive is not None:
        return schema.scale.squared_error(scores, rows.is_class(schema.positive))
    errors = schema.scale.squared_error(scores, rows.truth[:, None] == np.arange(schema.size))
    return np.asarray(np.einsum("ij->i", errors) / brier_divisor(schema.size))


def brier_divisor(classes: int) -> int:
    """By convention, two classes count only one of their two equal errors."""
    return 2 if classes == 2 else 1


brier = MeanLoss(
    key="brier",
    title=say("Brier score"),
    synonyms=("brier score loss", "brier class"),
    bounds=(0.0, 2.0),
    better="lower",
    loss=_squared_error,
    constant=lambda shares: (1 - shares @ shares) / brier_divisor(len(shares)),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class TopK(MeanLoss):
    needs = "scores"

    def is_available(self, schema: Schema) -> bool:
        return schema.scale is not None and (schema.positive is None or schema.has_probabilities)


@lru_cache
def top_k_accuracy(k: int = 2) -> TopK:
    def credit(rows: Rows) -> Array:
        scores, schema = rows.scores, rows.schema
        assert scores is not None
        assert schema.scale is not None
        if schema.positive is not None:
            own = schema.scale.chance_of(scores, rows.is_class(schema.positive))
            higher, tied = own < 0.5, 1 + (own == 0.5)
        else:
            own = scores[np.arange(len(rows)), rows.truth, None]
            higher, tied = count_in_rows(scores > own), count_in_rows(scores == own)
        return np.asarray(np.clip((float(k) - higher) / tied, 0, 1))

    return TopK(
        key="top_k_accuracy",
        title=say("Top-{k} accuracy", k=int(k)),
        synonyms=("top k",),
        settings={"k": int(k)},
        loss=credit,
        constant=lambda shares: np.sort(shares)[-int(k) :].sum(),
    )
