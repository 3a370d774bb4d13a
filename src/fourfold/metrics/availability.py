"""Which metrics given inputs allow, and the form that each takes for their classes."""

from dataclasses import replace
from functools import lru_cache

from fourfold.errors import InputError
from fourfold.inputs.rows import Schema
from fourfold.metrics import (
    calibration_metrics,
    count_metrics,
)
from fourfold.metrics.averages import AreaAverage, average
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.metric import Metric
from fourfold.metrics.operating_points import OperatingPoint
from fourfold.metrics.rank_metrics import Area, RankingMetric
from fourfold.metrics.table_metrics import OrdinalKappa
from fourfold.phrases import say


@lru_cache
def _mean_recall() -> Metric:
    averaged = average(count_metrics.recall, "macro")
    assert averaged is not None
    return replace(averaged, key="balanced_accuracy", title=say("Balanced accuracy"))


@lru_cache
def _two_class_brier(metric: Metric) -> Metric:
    return replace(metric, bounds=(0.0, 1.0))


def headline(metric: Metric, schema: Schema) -> Metric | None:
    """The form that a metric takes for these classes, or None if it has only per-class values."""
    if metric.key == "brier" and schema.size == 2:
        return _two_class_brier(metric)
    if schema.positive is not None:
        return (
            metric.base
            if isinstance(metric, AreaAverage) and metric.key.startswith("roc_auc")
            else metric
        )
    if metric is count_metrics.balanced_accuracy:
        return _mean_recall()
    if isinstance(metric, Area):
        return average(metric, "macro")
    of_one_class = isinstance(metric, CountMetric | RankingMetric)
    return (
        None if of_one_class and not isinstance(metric, calibration_metrics.Calibration) else metric
    )


def require_available(metric: Metric, schema: Schema) -> None:
    """Refuse, with the remedy, a metric that these inputs cannot give."""
    key = metric.key
    if (
        isinstance(metric, AreaAverage)
        and schema.positive is not None
        and not key.startswith("roc_auc")
    ):
        raise InputError(
            f"{key} needs a score for each of several classes. Ask for {metric.base.key!r}."
        )
    if isinstance(metric, OperatingPoint) and schema.sampled and "@top" in key:
        raise InputError(
            f"{key} counts rows, which `sample_weight` leaves open. Use @detection_prevalence=."
        )
    if metric.is_available(schema):
        return
    if metric.needs == "labels" and schema.has_labels:
        if schema.size > OrdinalKappa.MOST_CLASSES:
            raise InputError(f"{key} is for up to 1,000 classes. Merge neighbouring ones.")
        raise InputError(f"{key} needs classes on a scale. Give them in order with `labels`.")
    if metric.needs == "labels":
        raise InputError(
            f"{key} needs labels, and the scores are not probabilities. Name a `threshold`."
        )
    if schema.scale is None:
        raise InputError(f"{key} needs scores for each class. Pass them as `y_score`.")
    raise InputError(
        f"{key} needs probabilities, but the scores lie outside 0 to 1, or their rows do not add "
        "up to 1. If they are logits, say so with `logits`."
    )


def require_headline(metric: Metric, schema: Schema) -> Metric:
    require_available(metric, schema)
    if (found := headline(metric, schema)) is not None:
        return found
    if schema.size <= 2:
        schema.classes.require_positive(metric.key)
    averages = f"an average such as '{metric.key}_macro', or " if average(metric, "macro") else ""
    raise InputError(
        f"{metric.key} is of one class, and there are {schema.size:,}. "
        f"Ask for {averages}one class's value in a report."
    )
