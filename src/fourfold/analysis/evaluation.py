"""The main job: every metric that the rows allow, each with its interval."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fourfold.analysis.observations import Observations, observe
from fourfold.analysis.selection import Plans, Selection
from fourfold.inference.dispersion import interval_tasks
from fourfold.inference.estimates import Estimate, Estimates
from fourfold.inference.intervals import estimate
from fourfold.inputs.rows import Schema
from fourfold.inputs.weights import Weights
from fourfold.metrics.averages import AreaAverage, CountAverage, counted_classes
from fourfold.metrics.calibration_metrics import Calibration, calibrated
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.metric import EACH, Metric
from fourfold.phrases import Phrase
from fourfold.summaries.confusion_table import ConfusionTable
from fourfold.summaries.ranking import Task
from fourfold.summaries.summary import Summary

if TYPE_CHECKING:
    from fourfold.analysis.groups import Groups
    from fourfold.analysis.mistakes import Mistake
    from fourfold.analysis.rules import Requirement


@dataclass(frozen=True)
class About:
    """What a reader needs to know of a metric, without its formula."""

    title: Phrase
    better: str | None
    settings: Mapping[str, float]
    without_skill: float | None = None
    ideal: float | None = None

    @staticmethod
    def of(metric: Metric, without_skill: float | None = None) -> "About":
        ideal = metric.ideal if isinstance(metric, Calibration) else None
        known = None if without_skill is None or math.isnan(without_skill) else without_skill
        return About(metric.title, metric.better, dict(metric.settings), known, ideal)


@dataclass(frozen=True)
class Provenance:
    """Where the rows came from, and what became of the others."""

    columns: Mapping[str, list[str]] = field(default_factory=dict)
    dropped_rows: int = 0
    repeated_case_column: str | None = None
    skipped_title_rows: int = 0
    skipped_empty_rows: int = 0
    unused_weight_column: str | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    schema: Schema
    rows: int
    confidence_level: float
    class_weights: Weights
    table: ConfusionTable | None
    metrics: dict[str, Estimate]
    per_class: dict[str, Estimates]
    about: dict[str, About]
    is_default: bool
    is_clustered: bool = False
    observations: Observations = field(default_factory=Observations)
    left_out: dict[str, list[int]] = field(default_factory=dict)
    counted_as_zero: dict[str, list[int]] = field(default_factory=dict)
    """For each averaged metric, the classes that its averages treat so."""
    provenance: Provenance = field(default_factory=Provenance)
    groups: "Groups | None" = None
    mistakes: "tuple[Mistake, ...]" = ()
    requirements: "tuple[Requirement, ...]" = ()


def prepare(summary: Summary, selection: Selection, plans: Plans) -> None:
    """Sort each score column once, and work out all that is asked of it in one pass."""

    def tasks_of(metrics: list[Metric]) -> list[Task]:
        with_intervals = [
            metric for metric in metrics if plans(metric).method in ("auto", "delong")
        ]
        return [task for metric in metrics for task in metric.tasks()] + [
            task for metric in with_intervals for task in interval_tasks(metric)
        ]

    schema, headlines = summary.schema, list(selection.headlines.values())
    if tasks := tasks_of(
        [m for m in headlines if schema.positive is not None or isinstance(m, Calibration)]
    ):
        summary.ranking(calibrated(schema)).prepare(tasks)
    if tasks := tasks_of([*selection.per_class.values()]):
        summary.for_each_class(lambda index: summary.ranking(index).prepare(tasks))
    for metric in headlines:
        if isinstance(metric, AreaAverage) and metric.how not in ("macro", "weighted"):
            rankings, own = metric.rankings(summary), tasks_of([metric])
            summary.for_each_class(lambda at: rankings[at].prepare(own), range(len(rankings)))  # noqa: B023


def needs_tracing(selection: Selection) -> bool:
    return any(isinstance(m, AreaAverage) and "ovo" in m.how for m in selection.headlines.values())


def headline_estimates(
    summary: Summary, selection: Selection, plans: Plans
) -> dict[str, Estimates]:
    return {
        key: estimate(metric, summary, plans(metric)) for key, metric in selection.headlines.items()
    }


def evaluate_summary(summary: Summary, selection: Selection, plans: Plans) -> Evaluation:
    prepare(summary, selection, plans)
    per_class = {
        key: estimate(m, summary, plans(m), EACH) for key, m in selection.per_class.items()
    }
    positive = summary.schema.positive
    metrics = {
        key: per_class[key][positive]
        if positive is not None and isinstance(metric, CountMetric) and key in per_class
        else estimate(metric, summary, plans(metric))[()]
        for key, metric in selection.headlines.items()
    }
    about = {key: About.of(metric) for key, metric in selection.per_class.items()}
    with np.errstate(invalid="ignore", divide="ignore"):
        about |= {
            key: About.of(m, m.without_skill(summary)) for key, m in selection.headlines.items()
        }
    is_infinite = "log_loss" in metrics and math.isinf(metrics["log_loss"].value)
    return Evaluation(
        summary.schema,
        round(summary.class_weights.counts.sum()),
        plans.level,
        summary.class_weights,
        summary.table if summary.schema.has_labels else None,
        metrics,
        per_class,
        about,
        selection.is_default,
        summary.is_clustered,
        observe(summary, is_infinite, metrics),
        *_special_classes(summary, selection, per_class),
    )


def _special_classes(
    summary: Summary, selection: Selection, per_class: dict[str, Estimates]
) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    left_out, as_zero = {}, {}
    averaged = {
        metric.base.key: metric.base
        for metric in selection.headlines.values()
        if isinstance(metric, CountAverage | AreaAverage) and not metric.key.endswith("micro")
    }
    for key, base in averaged.items():
        undefined = np.isnan(
            per_class[key].value if key in per_class else base.value(summary, EACH)
        )
        counted = ~undefined
        if isinstance(base, CountMetric):
            counted = counted_classes(base, summary.table.counts)[1]
        left_out[key] = np.flatnonzero(~counted).tolist()
        as_zero[key] = np.flatnonzero(counted & undefined).tolist()
    return left_out, as_zero
