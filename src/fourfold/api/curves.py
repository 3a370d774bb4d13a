"""The functions that make curves and tables over thresholds."""

from collections.abc import Sequence
from typing import Unpack

from fourfold.analysis import curves, reliability
from fourfold.api import reading
from fourfold.api.curve_results import (
    CalibrationBins,
    CalibrationCurve,
    DecisionCurve,
    GainTable,
    PrCurve,
    RocCurve,
    ThresholdTable,
)
from fourfold.errors import InputError
from fourfold.inference.intervals import clusters_of
from fourfold.inputs.options import DEFAULT_CONFIDENCE_LEVEL, Column, Options
from fourfold.metrics import calibration_metrics, count_metrics
from fourfold.metrics.availability import require_available
from fourfold.metrics.catalog import CATALOG, find_label_metric, is_set_up
from fourfold.summaries.ranking import Ranking
from fourfold.summaries.summary import Summary

_TABLE_METRICS = (
    *("precision", "recall", "specificity", "f1", "accuracy", "balanced_accuracy", "npv"),
    *("false_positive_rate", "youden_j", "mcc"),
)


def _ranked(
    y_true: Column, y_score: Column, options: Options, needs: str = "roc_auc", y_pred: Column = None
) -> tuple[str | None, Ranking, Summary]:
    """With a score for each of several classes, `pos_label` picks the one against the rest."""
    label, is_calibration = options.get("pos_label"), needs == "ece"
    if is_calibration:
        columns = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}
        _, rows = reading.read_rows(columns, options, for_curve=True)
    else:
        _, rows = reading.read_scores(y_true, y_score, options, for_curve=True)
    schema, summary = rows.schema, Summary(rows)
    require_available(CATALOG[needs], schema)
    if schema.positive is None and label is None:
        if is_calibration:
            return None, summary.ranking(calibration_metrics.calibrated(schema)), summary
        raise InputError(
            "A curve is of one class against the rest. Name that class with `pos_label`."
        )
    index = schema.classes.index(label) if schema.positive is None else schema.positive
    return schema.classes.names[index], summary.ranking(index), summary


def roc_curve(
    y_true: Column = None,
    y_score: Column = None,
    *,
    step: float | None = None,
    **options: Unpack[Options],
) -> RocCurve:
    """The false and true positive rates at every distinct score, or every `step`, falling.

    >>> curve = roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> curve.fpr.tolist(), curve.tpr.tolist()
    ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
    """
    positive, ranking, _ = _ranked(y_true, y_score, options)
    return RocCurve(positive, **curves.roc_columns(ranking, step))


def pr_curve(
    y_true: Column = None,
    y_score: Column = None,
    *,
    step: float | None = None,
    **options: Unpack[Options],
) -> PrCurve:
    """Precision and recall at every distinct score, or every `step`, falling.

    >>> pr_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], step=0.5).recall.tolist()
    [0.0, 0.5, 1.0]
    """
    positive, ranking, _ = _ranked(y_true, y_score, options)
    return PrCurve(positive, **curves.pr_columns(ranking, step))


def threshold_table(
    y_true: Column = None,
    y_score: Column = None,
    *,
    metrics: Sequence[str] | None = None,
    step: float | None = None,
    **options: Unpack[Options],
) -> ThresholdTable:
    """The four counts and any metrics of labels, at every distinct score or every `step`.

    >>> threshold_table([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])["accuracy"].tolist()
    [0.5, 0.75, 0.5, 0.75, 0.5]
    """
    if metrics is None:
        metrics = [
            *_TABLE_METRICS,
            *(key for key in ("fbeta", "expected_cost") if is_set_up(key, options)),
        ]
    names = [metrics] if isinstance(metrics, str) else metrics
    chosen = [find_label_metric(name, {**options, "threshold": 0.5}) for name in names]
    needs = "brier" if count_metrics.net_benefit(threshold=0.5) in chosen else "roc_auc"
    positive, ranking, _ = _ranked(y_true, y_score, options, needs)
    return ThresholdTable(positive, curves.threshold_columns(ranking, chosen, step))


def decision_curve(
    y_true: Column = None, y_score: Column = None, *, step: float = 0.01, **options: Unpack[Options]
) -> DecisionCurve:
    """Net benefit at each threshold, beside that of treating all and of treating none.

    >>> curve = decision_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], step=0.5)
    >>> curve.net_benefit.tolist(), curve.treat_all.tolist()
    ([0.25], [0.0])
    """
    positive, ranking, _ = _ranked(y_true, y_score, options, "brier")
    return DecisionCurve(positive, **curves.decision_columns(ranking, step))


def gain_table(
    y_true: Column = None, y_score: Column = None, **options: Unpack[Options]
) -> GainTable:
    """What the top tenth of the scores holds, the top two tenths, and so on; or by `bins`.

    >>> gain_table([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], bins=4).gain.tolist()
    [0.5, 0.5, 1.0, 1.0]
    """
    positive, ranking, _ = _ranked(y_true, y_score, options)
    return GainTable(positive, **curves.gain_columns(ranking, int(options.get("bins") or 10)))


def _calibrated(
    y_true: Column, y_score: Column, y_pred: Column, options: Options
) -> tuple[str | None, Ranking, float, float]:
    positive, ranking, summary = _ranked(y_true, y_score, options, "ece", y_pred)
    level = options.get("confidence_level") or DEFAULT_CONFIDENCE_LEVEL
    return (
        positive,
        ranking,
        level,
        clusters_of(summary).worst().inflation(level) if summary.is_clustered else 1.0,
    )


def calibration_curve(
    y_true: Column = None,
    y_score: Column = None,
    *,
    y_pred: Column = None,
    **options: Unpack[Options],
) -> CalibrationCurve:
    """The isotonic (CORP) reliability curve: of the positive class, or else of the top label.

    >>> calibration_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).observed.tolist()
    [0.0, 0.5, 0.5, 1.0]
    """
    positive, ranking, level, inflation = _calibrated(y_true, y_score, y_pred, options)
    return CalibrationCurve(positive, **reliability.reliability_columns(ranking, level, inflation))


def calibration_bins(
    y_true: Column = None,
    y_score: Column = None,
    *,
    y_pred: Column = None,
    **options: Unpack[Options],
) -> CalibrationBins:
    """The reliability curve in ten equal bins, or in `bins`.

    >>> calibration_bins([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], bins=2).observed.round(2).tolist()
    [0.33, 1.0]
    """
    positive, ranking, level, inflation = _calibrated(y_true, y_score, y_pred, options)
    return CalibrationBins(
        positive,
        **reliability.binned_columns(ranking, int(options.get("bins") or 10), level, inflation),
    )
