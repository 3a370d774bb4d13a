"""Each group's metrics, and which groups really differ from the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fourfold.analysis.evaluation import headline_estimates, needs_tracing, prepare
from fourfold.analysis.selection import Plans, Selection
from fourfold.errors import InputError
from fourfold.inference.estimates import Estimates
from fourfold.inference.intervals import estimate
from fourfold.inference.multiplicity import against_the_others, holm
from fourfold.inputs.grouping import Grouping
from fourfold.inputs.rows import Rows
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.loss_metrics import MeanLoss
from fourfold.metrics.metric import NO_WEIGHT, Metric
from fourfold.metrics.rank_metrics import Area
from fourfold.metrics.table_metrics import TableMetric
from fourfold.numeric import Array
from fourfold.phrases import say
from fourfold.progress import working
from fourfold.summaries.confusion_table import sum_weights
from fourfold.summaries.stacked import Stacked, in_group_order
from fourfold.summaries.summary import Summary

TINY_GROUP = 30
_LEADS = ("roc_auc", "f1_macro", "accuracy")
_ONE_CLASS = say("a target prevalence needs rows of both classes")


@dataclass(frozen=True, eq=False)
class Groups:
    grouping: Grouping
    rows: Array
    classes_present: Array
    positives: Array | None
    metrics: dict[str, Estimates]
    p_adjusted: dict[str, Array]
    """For each metric, of each group against the others, with Holm's adjustment."""
    lead: str
    """The metric that orders the groups."""
    order: Array
    by_name: bool

    def differs(self, key: str, level: float) -> Array:
        return self.p_adjusted[key] < 1 - level

    def differing(self, level: float) -> dict[int, tuple[str, ...]]:
        """The groups that differ from the others, with the metrics on which they do."""
        found: dict[int, tuple[str, ...]] = {}
        for key in self.metrics:
            for group in np.flatnonzero(self.differs(key, level)).tolist():
                found[group] = (*found.get(group, ()), key)
        return found

    def flags(self, group: int) -> tuple[str, ...]:
        one_class = ("one_class",) if self.classes_present.item(group) < 2 else ()
        return (*one_class, "tiny") if self.rows.item(group) < TINY_GROUP else one_class


class Figures(NamedTuple):
    """What is measured of each group, before the groups are compared."""

    metrics: dict[str, Estimates]
    rows: Array
    classes_present: Array
    positives: Array | None

    @staticmethod
    def of_counts(
        metrics: dict[str, Estimates], by_class: Array, positive: int | None
    ) -> "Figures":
        """`by_class` has each group's rows of each class."""
        positives = None if positive is None else by_class[:, positive]
        return Figures(metrics, by_class.sum(axis=1), (by_class > 0).sum(axis=1), positives)

    @staticmethod
    def join(parts: Sequence["Figures"]) -> "Figures":
        metrics, rows, present, positives = zip(*parts, strict=True)
        return Figures(
            {key: Estimates.join([each[key] for each in metrics]) for key in metrics[0]},
            np.concatenate(rows),
            np.concatenate(present),
            None if positives[0] is None else np.concatenate(positives),
        )


def evaluate_groups(
    rows: Rows, grouping: Grouping, selection: Selection, plans: Plans, by_name: bool
) -> Groups:
    require_headlines(selection)
    figures = measure_groups(rows, grouping.codes, len(grouping), selection, plans)
    return compare_groups(figures, grouping, selection, by_name)


def require_headlines(selection: Selection) -> None:
    if not selection.headlines:
        raise InputError("Groups need a metric with one value for all classes, such as accuracy.")


def measure_groups(
    rows: Rows, codes: Array, groups: int, selection: Selection, plans: Plans
) -> Figures:
    metrics, size, stacked = selection.headlines, rows.schema.size, Stacked(rows, codes, groups)
    together = {key: metric for key, metric in metrics.items() if _stacks(metric, rows, plans)}
    prepare(stacked, Selection(together, {}, False), plans)
    found = {key: estimate(metric, stacked, plans(metric)) for key, metric in together.items()}
    if rest := {key: metric for key, metric in metrics.items() if key not in together}:
        found |= _one_by_one(rows, codes, groups, Selection(rest, {}, False), plans)
    found = {key: found[key] for key in metrics}
    if size == 2:
        return Figures.of_counts(found, stacked.class_weights.counts, rows.schema.positive)
    cells = codes.astype(np.int64) * size + rows.truth
    cells = np.unique(cells if rows.weights is None else cells[rows.weights.counts > 0])
    counts = sum_weights(codes, rows.weights, groups).counts
    return Figures(found, counts, np.bincount(cells // size, minlength=groups), None)


def compare_groups(
    figures: Figures, grouping: Grouping, selection: Selection, by_name: bool
) -> Groups:
    metrics, (found, counts, present, positives) = selection.headlines, figures
    p_adjusted = {
        key: holm(against_the_others(metrics[key], found[key], counts)) for key in metrics
    }
    lead = next(
        key for key in (*(_LEADS if selection.is_default else ()), *metrics) if key in metrics
    )
    order = np.arange(len(grouping)) if by_name else _worst_first(metrics[lead], found[lead].value)
    return Groups(
        replace(grouping, codes=grouping.codes[:0]),
        counts,
        present,
        positives,
        found,
        p_adjusted,
        lead,
        order,
        by_name,
    )


def _stacks(metric: Metric, rows: Rows, plans: Plans) -> bool:
    """Whether one computation can serve all groups, along a leading axis."""
    schema = rows.schema
    if schema.size != 2 or rows.cluster is not None or schema.target_prevalence is not None:
        return False
    if plans(metric).method not in ("auto", "exact", "wilson", "delong", "none"):
        return False
    if isinstance(metric, Area):
        return rows.weights is None and schema.positive is not None
    return isinstance(metric, CountMetric | TableMetric | MeanLoss)


def _one_by_one(
    rows: Rows, codes: Array, groups: int, selection: Selection, plans: Plans
) -> dict[str, Estimates]:
    order, edges = in_group_order(codes, groups)
    results: list[Mapping[str, Estimates]] = []
    with working("Evaluating groups", lambda: len(results) / groups):
        for start, stop in pairwise(edges):
            summarize = partial(
                Summary, rows.take(order[start:stop]), traced=needs_tracing(selection)
            )
            results.append(measure_group(summarize, selection, plans))
    return {
        key: Estimates.stack([result[key] for result in results]) for key in selection.headlines
    }


def measure_group(
    summarize: Callable[[], Summary], selection: Selection, plans: Plans
) -> Mapping[str, Estimates]:
    try:
        summary = summarize()
    except InputError:
        return dict.fromkeys(selection.headlines, Estimates.undefined(_ONE_CLASS))
    if not summary.class_weights.weight.any():
        return dict.fromkeys(selection.headlines, Estimates.undefined(NO_WEIGHT))
    prepare(summary, selection, plans)
    return headline_estimates(summary, selection, plans)


def _worst_first(metric: Metric, values: Array) -> Array:
    ideal = getattr(metric, "ideal", None)
    if ideal is not None:
        return np.argsort(-np.abs(values - ideal), kind="stable")
    return np.argsort(-values if metric.better == "lower" else values, kind="stable")
