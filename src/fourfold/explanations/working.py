"""Which working a metric gets."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fourfold.analysis.evaluation import Evaluation
from fourfold.errors import InputError
from fourfold.explanations import (
    class_steps,
    label_steps,
    multilabel_steps,
    probability_steps,
    ranking_steps,
)
from fourfold.explanations.explanation import Working
from fourfold.metrics.averages import AreaAverage, CountAverage, counted_classes
from fourfold.metrics.calibration_metrics import Calibration
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.loss_metrics import MeanLoss
from fourfold.metrics.metric import Metric
from fourfold.metrics.operating_points import OperatingPoint
from fourfold.metrics.rank_metrics import Area, WidestGap
from fourfold.metrics.table_metrics import OrdinalKappa, TableMetric
from fourfold.metrics.table_tests import accuracy_p_value
from fourfold.phrases import say
from fourfold.summaries.confusion_table import ConfusionTable
from fourfold.summaries.summary import POOLED, Summary


@dataclass(frozen=True)
class Subject:
    """A metric in a report."""

    metric: Metric
    value: float
    evaluation: Evaluation
    summary: Summary | None
    with_rows: bool


def working_of(subject: Subject) -> Working:
    """Empty where the report has not kept what it takes."""
    metric, table = subject.metric, subject.evaluation.table
    with suppress(InputError):
        if isinstance(metric, CountAverage | AreaAverage):
            return _of_average(metric, subject)
        if isinstance(metric, MeanLoss):
            return _of_loss(metric, subject)
        if metric.needs == "labels" and table is not None:
            return _of_labels(subject, table)
        if subject.summary is not None:
            return _of_scores(subject, subject.summary)
    return Working()


def _of_labels(subject: Subject, table: ConfusionTable) -> Working:
    metric, schema, name = subject.metric, subject.evaluation.schema, subject.metric.title
    positive, names, steps = schema.positive, schema.classes.names, []
    if isinstance(metric, OrdinalKappa):
        return label_steps.ordinal_working(metric, table, schema, subject.value)
    if isinstance(metric, TableMetric):
        steps = label_steps.table_steps(metric, table.counts, positive, name)
    elif isinstance(metric, CountMetric):
        steps = label_steps.count_steps(metric, table.counts.at(positive), name)
    elif table.weights.sampled or subject.evaluation.is_clustered:
        pass  # A test is then at an effective size, which the report has not kept.
    elif metric is accuracy_p_value:
        steps = label_steps.accuracy_test_steps(name, table.counts, subject.value)
    elif table.size == 2:
        steps = label_steps.mcnemar_steps(name, table.counts.at(1), subject.value)
    elif table.size > 2:
        return class_steps.symmetry_working(name, table, names, subject.value)
    if positive is None:
        return Working(steps)
    labels = names[positive], names[1 - positive]
    return Working(steps, [label_steps.four_counts(table.counts.at(positive), labels)])


def _of_scores(subject: Subject, summary: Summary) -> Working:
    metric = subject.metric
    if isinstance(metric, Calibration):
        return probability_steps.calibration_working(metric, summary, subject.value)
    assert summary.schema.positive is not None
    ranking = summary.ranking(summary.schema.positive)
    if isinstance(metric, Area):
        return ranking_steps.area_working(
            metric, ranking, metric.title, subject.value, subject.with_rows
        )
    if isinstance(metric, WidestGap):
        return ranking_steps.gap_working(metric, ranking)
    assert isinstance(metric, OperatingPoint)
    return ranking_steps.operating_working(metric, ranking)


def _of_loss(metric: MeanLoss, subject: Subject) -> Working:
    evaluation, working = subject.evaluation, Working()
    if metric.key in evaluation.per_class:
        values, sizes = evaluation.per_class[metric.key].value, evaluation.class_weights.weight
        working = replace(
            class_steps.class_table(evaluation, say("mean over its rows"), values),
            steps=class_steps.mean_step(metric.title, values, sizes, subject.value),
        )
    if metric.key == "log_loss" and subject.summary is not None:
        with suppress(InputError):
            clip = metric.settings.get("clip", 0.0)
            costs = probability_steps.loss_tables(subject.summary, clip, subject.with_rows)
            working = replace(working, tables=[*costs, *working.tables])
    return working


def way_of(metric: CountAverage | AreaAverage) -> str:
    """Balanced accuracy is a macro average under a key of its own."""
    prefix = f"{metric.base.key}_"
    return metric.key.removeprefix(prefix) if metric.key.startswith(prefix) else "macro"


def _of_average(metric: CountAverage | AreaAverage, subject: Subject) -> Working:
    evaluation, table, way = subject.evaluation, subject.evaluation.table, way_of(metric)
    if way not in ("macro", "weighted"):
        return _of_pooled(metric, subject) if way == "micro" else Working()
    if isinstance(metric, CountAverage) and table is not None:
        values, counted = counted_classes(metric.base, table.counts)
        working = class_steps.each_class(metric.base, table, evaluation.schema.classes.names)
    elif metric.base.key in evaluation.per_class:
        values = evaluation.per_class[metric.base.key].value
        counted = ~np.isnan(values)
        working = class_steps.class_table(evaluation, metric.base.title, values)
        if isinstance(metric, CountAverage) and not counted.all():
            return working  # Without the counts, there is no telling which of those count as 0.
    else:
        return Working()
    weights = counted * (evaluation.class_weights.weight if way == "weighted" else 1.0)
    mean = class_steps.mean_step(metric.title, values, weights, subject.value)
    remarks = list(working.remarks)
    if (
        isinstance(metric, CountAverage)
        and table is not None
        and np.isnan(metric.base.formula(table.counts)).any()
    ):
        remarks.append(
            say(
                "An undefined value counts as 0 if the predictions are to blame, and is left out "
                "if the rows are."
            )
        )
    return Working(mean and [*working.steps, *mean], working.tables, remarks)


def _of_pooled(metric: CountAverage | AreaAverage, subject: Subject) -> Working:
    table, summary = subject.evaluation.table, subject.summary
    if isinstance(metric, CountAverage) and table is not None:
        pooled = table.counts.apply(np.sum)
        return Working(
            label_steps.count_steps(metric.base, pooled, metric.title),
            [label_steps.four_counts(pooled)],
        )
    if isinstance(metric, CountAverage):
        return multilabel_steps.pooled_working(metric, subject.evaluation)
    if isinstance(metric, AreaAverage) and summary is not None:
        return ranking_steps.area_working(
            metric.base, summary.ranking(POOLED), metric.title, subject.value, subject.with_rows
        )
    return Working()
