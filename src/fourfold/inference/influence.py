"""How a value moves with the weight of each row. Clusters and paired tests add these up."""

from functools import singledispatch

import numpy as np

from fourfold.inference import label_variance
from fourfold.inference.area_variance import area_influence
from fourfold.inference.label_variance import centred_within
from fourfold.metrics import count_metrics
from fourfold.metrics.averages import AreaAverage
from fourfold.metrics.calibration_metrics import Calibration, calibrated, expected_positives
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.loss_metrics import MeanLoss
from fourfold.metrics.metric import Metric, class_of
from fourfold.metrics.operating_points import LabelMetric, OperatingPoint, best_cut
from fourfold.metrics.rank_metrics import Area, WidestGap
from fourfold.metrics.recalibration import fitted, recalibration
from fourfold.metrics.table_metrics import OrdinalKappa, TableMetric
from fourfold.metrics.table_tests import TableTest
from fourfold.numeric import Array, divide
from fourfold.summaries.confusion_table import two_by_two
from fourfold.summaries.counts import Counts
from fourfold.summaries.ranking import TracedRanking
from fourfold.summaries.summary import Summary


def influence(metric: Metric, summary: Summary, of: int | None = None) -> Array:
    """For a value that is finite. Under a target prevalence, the classes' shares cannot move."""
    with np.errstate(invalid="ignore"):
        rows, moved = summary.rows, _influence(metric, summary, of)
        if summary.schema.target_prevalence is None:
            return moved
        return centred_within(rows.truth, 2, moved, rows.weight)


def has_exact_influence(metric: Metric) -> bool:
    """The others' influence shows how rows hang together, but not how much the value varies."""
    if isinstance(metric, Calibration):
        return metric.ideal is not None
    return not isinstance(metric, OperatingPoint | TableTest)


def _index(summary: Summary, of: int | None) -> int:
    index = class_of(summary, of)
    assert isinstance(index, int)
    return index


@singledispatch
def _influence(metric: Metric, summary: Summary, of: int | None) -> Array:
    raise NotImplementedError(type(metric))


@_influence.register
def _of_counts(metric: CountMetric, summary: Summary, of: int | None) -> Array:
    slopes = label_variance.cell_slopes(metric, summary.table, _index(summary, of))
    return slopes(summary.rows.truth, summary.rows.predicted)


@_influence.register
def _of_table(metric: TableMetric | OrdinalKappa, summary: Summary, of: int | None) -> Array:
    _, slopes = label_variance.table_slopes(metric, summary.table, summary.schema)
    return slopes(summary.rows.truth, summary.rows.predicted)


@_influence.register
def _of_test(metric: TableTest, summary: Summary, of: int | None) -> Array:
    rows = summary.rows
    contrast = metric.contrast(rows.truth, rows.predicted)
    centred = contrast - np.average(contrast, weights=rows.weight)
    return np.asarray(centred / summary.table.weights.weight.sum())


@_influence.register
def _of_area(metric: Area, summary: Summary, of: int | None) -> Array:
    influence = area_influence(metric, summary.traced(_index(summary, of)))
    influence *= metric.bounds[1] - metric.bounds[0]
    return influence


@_influence.register
def _of_area_average(metric: AreaAverage, summary: Summary, of: int | None) -> Array:
    rows, (rankings, areas, weights) = summary.rows, metric.parts(summary)
    total = np.zeros(len(rows))
    for index in np.flatnonzero(weights > 0).tolist():
        ranking = rankings[index]
        assert isinstance(ranking, TracedRanking)
        moved = weights[index] * area_influence(metric.base, ranking)
        if metric.how.startswith("ovo"):
            moved *= metric.rival_factors(summary, index).take(rows.truth)
        total += moved.reshape(len(rows), -1).sum(axis=1)
    if metric.how.startswith("ovo"):
        total = centred_within(rows.truth, summary.schema.size, total, rows.weight)
    elif metric.how == "weighted":
        total += (areas - areas @ weights).take(rows.truth) / summary.class_weights.weight.sum()
    return total * (metric.bounds[1] - metric.bounds[0])


@_influence.register
def _of_loss(metric: MeanLoss, summary: Summary, of: int | None) -> Array:
    by_class, rows = summary.moments(metric.loss), summary.rows
    moments = by_class.pooled() if of is None else by_class.at(of)
    moved = divide(metric.loss(rows) - moments.mean, moments.weight)
    counts = np.isfinite(moved) if of is None else np.isfinite(moved) & (rows.truth == of)
    return np.where(counts, moved, 0.0)


def _at_cut(metric: LabelMetric, counts: Counts, is_positive: Array, flagged: Array) -> Array:
    table = two_by_two(counts)
    if isinstance(metric, CountMetric):
        slopes = label_variance.cell_slopes(metric, table, 1)
    else:
        _, slopes = label_variance.table_slopes(metric, table, None)
    return slopes(is_positive.view(np.uint8), flagged.view(np.uint8))


@_influence.register
def _of_gap(metric: WidestGap, summary: Summary, of: int | None) -> Array:
    index = _index(summary, of)
    gap, (scores, is_positive, _, _) = metric.gap(summary.ranking(index)), summary.to_rank(index)
    assert gap is not None
    flagged = scores >= gap.score if gap.includes_score else scores > gap.score
    sign = 1 if count_metrics.youden_j.formula(gap.counts) >= 0 else -1
    return sign * _at_cut(count_metrics.youden_j, gap.counts, is_positive, flagged)


@_influence.register
def _of_operating_point(metric: OperatingPoint, summary: Summary, of: int | None) -> Array:
    index = _index(summary, of)
    cut = best_cut(summary.ranking(index), metric.goal)
    scores, is_positive, _, scale = summary.to_rank(index)
    assert cut is not None
    return _at_cut(metric.base, cut.counts, is_positive, scale.passes(scores, cut.threshold))


@_influence.register
def _of_calibration(metric: Calibration, summary: Summary, of: int | None) -> Array:
    ranked = calibrated(summary.schema) if of is None else of
    ranking, (scores, outcome, _, scale) = summary.ranking(ranked), summary.to_rank(ranked)
    if not metric.key.startswith("calibration_"):
        expected = expected_positives(ranking)
        ratio = divide(ranking.totals[0], expected)
        return np.asarray(divide(outcome - ratio * scale.chance_of(scores, True), expected))
    fit, log_odds = recalibration(ranking), scale.log_odds(scores)
    held, free = fitted(fit.coefficients, log_odds)
    inverse = fit.inverse_information
    if metric.key == "calibration_intercept":
        moved = inverse[0, 0] * (outcome - held)
    else:
        moved = (inverse[2, 1] + inverse[2, 2] * log_odds) * (outcome - free)
    return np.where(np.isfinite(log_odds), moved, 0.0)
