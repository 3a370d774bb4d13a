"""Facts about the rows that are no metric, but that a reader must be told."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fourfold.inputs.options import DEFAULT_THRESHOLD
from fourfold.inputs.rows import Rows
from fourfold.metrics.loss_metrics import log_loss, surprise
from fourfold.numeric import Array
from fourfold.summaries.summary import Summary

NOTED_CLIP = 1e-15


@dataclass(frozen=True)
class Observations:
    weightless_rows: int = 0
    certain_rows: int = 0
    """With a probability of exactly 0 or 1 for the positive class, or for the top label."""
    certainly_wrong_rows: int = 0
    clipped_log_loss: float | None = None
    scores_are_labels: bool = False
    labels_off_threshold: int = 0
    """Supplied labels that the scores would not have given."""


def observe(summary: Summary, log_loss_is_infinite: bool, keys: Collection[str]) -> Observations:
    weightless, certain, graded, off = (
        np.sum(summary.over_rows(_count), axis=0).astype(int).tolist()
    )
    wrong, clipped = 0, None
    if log_loss_is_infinite:
        wrong = int(
            sum(summary.over_rows(lambda rows: _rows_where(rows, np.isinf(surprise(rows)))))
        )
        clipped = float(log_loss(NOTED_CLIP).value(summary))
    is_fitted = any(key.startswith("calibration_") for key in keys)
    are_labels = summary.schema.scale is not None and not graded
    return Observations(weightless, certain * is_fitted, wrong, clipped, are_labels, off)


def _rows_where(rows: Rows, mask: Array) -> float:
    if rows.weights is None:
        return int(np.count_nonzero(mask))
    return float(rows.weights.counts[mask & (rows.weights.weight > 0)].sum())


def _count(rows: Rows) -> tuple[float, float, float, float]:
    schema, scores, weights = rows.schema, rows.scores, rows.weights
    weightless = 0 if weights is None else weights.counts[weights.weight == 0].sum()
    if scores is None or schema.scale is None:
        certain = (
            0 if rows.confidence is None else _rows_where(rows, np.isin(rows.confidence, (0, 1)))
        )
        return weightless, certain, 0, 0
    never, always = schema.scale.certainties
    is_certain = (scores == never) | (scores == always)
    graded = scores.size - int(np.count_nonzero(is_certain))
    if scores.ndim == 2:
        is_certain = (scores == always).any(axis=1) if graded < scores.size else is_certain[:, 0]
    return weightless, _rows_where(rows, is_certain), graded, _off_threshold(rows, scores)


def _off_threshold(rows: Rows, scores: Array) -> float:
    schema, given = rows.schema, rows.given_labels
    if given is None or schema.scale is None:
        return 0
    if scores.ndim == 2:
        return _rows_where(rows, scores[np.arange(len(rows)), given] < scores.max(axis=1))
    if (threshold := schema.named_threshold) is None and not schema.has_probabilities:
        return 0
    flagged = schema.scale.passes(scores, DEFAULT_THRESHOLD if threshold is None else threshold)
    return _rows_where(rows, flagged != (given == schema.positive))
