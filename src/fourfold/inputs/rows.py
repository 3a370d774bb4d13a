"""Checked rows and their schema: all that the rest of fourfold knows about the input."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold.errors import InputError
from fourfold.inputs.classes import Classes
from fourfold.inputs.options import DEFAULT_THRESHOLD
from fourfold.inputs.scales import Scale
from fourfold.inputs.weights import Weights, scaled
from fourfold.numeric import Array, lazy, sum_by


@dataclass(eq=False)
class Schema:
    classes: Classes
    scale: Scale | None = None
    """None without scores."""
    named_threshold: float | None = None
    has_predicted: bool = False
    """The user supplied predicted labels, which no threshold overrides."""
    has_confidence: bool = False
    sampled: bool = False
    """The rows have sampling weights."""
    target_prevalence: float | None = None
    multilabel: bool = False
    """A row may have any number of the classes."""

    @property
    def size(self) -> int:
        return len(self.classes.names)

    @property
    def positive(self) -> int | None:
        return self.classes.positive

    @property
    def has_probabilities(self) -> bool:
        return self.scale is not None and self.scale.is_probability

    @property
    def picks_largest(self) -> bool:
        """The class with the largest score is the predicted one."""
        return not self.has_predicted and self.positive is None and not self.multilabel

    @property
    def threshold(self) -> float | None:
        """The threshold that turns scores into labels, if any does."""
        if self.has_predicted or self.picks_largest:
            return None
        if self.named_threshold is None and self.has_probabilities:
            return DEFAULT_THRESHOLD
        return self.named_threshold

    @property
    def has_labels(self) -> bool:
        return self.has_predicted or self.picks_largest or self.threshold is not None


@dataclass(eq=False)
class Rows:
    """Classes are given by their index in the schema."""

    schema: Schema
    truth: Array
    given_labels: Array | None = None
    scores: Array | None = None
    """The positive class's score or, without such a class, a column for each class."""
    confidence: Array | None = None
    """The probability of the predicted label, where that is all that is known."""
    weights: Weights | None = None
    cluster: Array | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def weight(self) -> Array | None:
        return None if self.weights is None else self.weights.weight

    @property
    def sampled(self) -> bool:
        return self.weights is not None and self.weights.sampled

    @property
    def are_exchangeable(self) -> bool:
        """Without clusters and sampling weights, rows that look alike can be resampled as one."""
        return self.cluster is None and not self.sampled

    @lazy
    def predicted(self) -> Array:
        if self.given_labels is not None:
            return self.given_labels
        assert self.scores is not None
        if self.scores.ndim == 2:
            return np.asarray(self.scores.argmax(axis=1))
        assert self.schema.threshold is not None
        assert self.schema.scale is not None
        flagged = self.schema.scale.passes(self.scores, self.schema.threshold)
        return (flagged if self.schema.positive else ~flagged).view(np.uint8)

    def is_class(self, index: int) -> Array:
        if index == 1 and self.truth.itemsize == 1 and len(self.schema.classes.names) == 2:
            return self.truth.view(bool)
        return np.asarray(self.truth == index)

    def take(self, index: Array | slice) -> "Rows":
        def part(column: Array | None) -> Array | None:
            return None if column is None else column[index]

        return Rows(
            self.schema,
            self.truth[index],
            part(self.given_labels),
            part(self.scores),
            part(self.confidence),
            None if self.weights is None else self.weights.take(index),
            part(self.cluster),
        )

    def at_target_prevalence(self, class_weights: Array | None = None) -> "Rows":
        """Reweighted to the schema's prevalence. `class_weights` are the whole data's totals."""
        target = self.schema.target_prevalence
        if target is None:
            return self
        if class_weights is None:
            class_weights = sum_by(self.truth, self.weight, 2)
        if not class_weights.all():
            raise InputError(
                "`target_prevalence` needs rows of both classes, and one has none. Leave it out."
            )
        shares = np.array([1 - target, target] if self.schema.positive else [target, 1 - target])
        factors = shares * class_weights.sum() / class_weights
        return replace(self, weights=scaled(self.weights, factors.take(self.truth)))
