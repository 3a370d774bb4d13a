"""Multilabel evaluation. A row's labels hang together, so intervals treat the row as the unit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.analysis.evaluation import About, Evaluation
from fourfold.analysis.selection import Plans
from fourfold.errors import InputError
from fourfold.inference.area_variance import bessel, steadied_dispersion
from fourfold.inference.estimates import Estimate, Estimates
from fourfold.inference.influence import influence
from fourfold.inference.intervals import clusters_of, estimate
from fourfold.inference.label_variance import class_slopes
from fourfold.inference.shapes import Share
from fourfold.inputs.rows import Rows, Schema
from fourfold.inputs.weights import Weights
from fourfold.metrics.availability import require_available
from fourfold.metrics.averages import AreaAverage, CountAverage, average, counted_classes
from fourfold.metrics.catalog import WHOLE_MATRIX_KEYS, find
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.metric import Metric
from fourfold.metrics.rank_metrics import Area
from fourfold.numeric import Array, code_type, divide, lazy
from fourfold.phrases import say
from fourfold.summaries.counts import Counts
from fourfold.summaries.summary import Summary

_USUAL = ("precision", "recall", "f1", "jaccard", "roc_auc", "average_precision")
_WHOLE = {
    "exact_match": About(say("Exact match"), "higher", {}),
    "hamming_loss": About(say("Hamming loss"), "lower", {}),
}
_UNDEFINED = say("it is undefined for every label or row")
Moved = tuple[float, Array]
"""A value, and each row's influence on it."""


class _Labels:
    def __init__(self, each_label: Sequence[Rows]) -> None:
        self.summaries = [Summary(rows, traced=True) for rows in each_label]
        self.first = each_label[0]
        self.weights = self.first.weights or Weights.of_counts(np.ones(len(self.first)))

    @lazy
    def _cells(self) -> Array:
        """For each label and row, the place of its outcome in (tp, fp, fn, tn)."""
        return np.array(
            [(1 - each.rows.truth) + 2 * (1 - each.rows.predicted) for each in self.summaries],
            np.uint8,
        )

    @lazy
    def by_label(self) -> Counts:
        return Counts(*np.array([each.table.counts.at(1).cells for each in self.summaries]).T)

    @lazy
    def by_row(self) -> Counts:
        narrow = code_type(len(self.summaries) + 1)
        counts = ((self._cells == place).sum(axis=0, dtype=narrow) for place in range(4))
        return Counts(*counts).apply(lambda count: count.astype(float))

    def row_mean(self, values: Array, counted: Array | bool = True) -> Moved:
        total = (self.weights.weight * counted).sum()
        mean = float(divide((self.weights.weight * counted) @ values, total))
        return mean, divide((values - mean) * counted, total)

    def whole(self, key: str) -> Moved:
        wrong = self.by_row.fp + self.by_row.fn
        return self.row_mean(wrong == 0 if key == "exact_match" else wrong / len(self.summaries))

    def count_average(self, metric: CountAverage) -> Moved:
        slopes = np.array(class_slopes(metric, self.by_label)[1].cells).T
        return float(metric.formula(self.by_label)), np.sum(
            [by_cell.take(cells) for by_cell, cells in zip(slopes, self._cells, strict=True)],
            axis=0,
        )

    def area_average(self, metric: AreaAverage) -> Moved:
        area, count = metric.base, len(self.first)
        if metric.how == "micro":
            pooled = self.first.take(np.tile(np.arange(count), len(self.summaries)))
            pooled.truth = np.concatenate([each.rows.truth for each in self.summaries])
            pooled.scores = np.concatenate(
                [np.asarray(each.rows.scores) for each in self.summaries]
            )
            summary = Summary(pooled, traced=True)
            return float(area.value(summary)), influence(area, summary).reshape(-1, count).sum(
                axis=0
            )
        values = np.array([area.value(each) for each in self.summaries])
        sizes = np.array([each.class_weights.weight[1] for each in self.summaries])
        weights = np.where(np.isnan(values), 0, sizes if metric.how == "weighted" else 1)
        mean, moved = float(divide(np.nan_to_num(values) @ weights, weights.sum())), np.zeros(count)
        for at in np.flatnonzero(weights):
            moved += weights[at] * influence(area, self.summaries[at])
            if metric.how == "weighted":
                moved += (values[at] - mean) * self.summaries[at].rows.truth
        return mean, divide(moved, weights.sum())

    def with_interval(self, found: Moved, bounds: tuple[float, float], level: float) -> Estimate:
        (value, moved), shape, weights = found, Share(*bounds), self.weights
        if np.isnan(value):
            return Estimate(value, reason=_UNDEFINED)
        if not np.isfinite(bounds[1]):
            return Estimate(value)
        size = weights.weight.sum() ** 2 / weights.squares.sum()
        variance = weights.squares @ moved**2 * bessel(size) / (bounds[1] - bounds[0]) ** 2
        spread = steadied_dispersion(shape.share(value), variance, 1 / size)
        method = "beta at the effective size"
        if self.summaries[0].is_clustered:
            design = clusters_of(self.summaries[0]).design(moved, spread**2)
            spread, method = spread * max(design.inflation(level), 1), f"{method}, by cluster"
        low, high = shape.limits(value, spread, level)
        return Estimate(value, float(low), float(high), method)


def _requests(
    names: Sequence[str] | None, schema: Schema, options: Mapping[str, Any]
) -> list[tuple[Metric | str, tuple[str, ...]]]:
    """Each metric, or key of a whole-matrix one, with the averages to take."""
    requests: list[tuple[Metric | str, tuple[str, ...]]] = []
    usual = [
        *(_WHOLE if schema.has_labels else ()),
        *(key for key in _USUAL if find(key).is_available(schema)),
    ]
    for name in usual if names is None else names:
        if key := WHOLE_MATRIX_KEYS.get("exact_match" if name == "accuracy" else name):
            require_available(find("accuracy"), schema)
            requests.append((key, ()))
            continue
        metric = find(name.removesuffix("_samples"), options)
        base = metric.base if isinstance(metric, CountAverage | AreaAverage) else metric
        ways: tuple[str, ...] = (
            "micro",
            "macro",
            "weighted",
            *(["samples"] if isinstance(base, CountMetric) else []),
        )
        way = "samples" if name.endswith("_samples") else metric.key.removeprefix(base.key)[1:]
        if not isinstance(base, CountMetric | Area) or way not in (*ways, ""):
            raise InputError(
                f"{name} is not defined for multilabel data. Ask for one such as f1_micro or "
                "hamming_loss."
            )
        require_available(base, schema)
        requests.append((base, (way,) if way else ways))
    return requests


def evaluate_multilabel(
    schema: Schema,
    each_label: Sequence[Rows],
    names: Sequence[str] | None,
    options: Mapping[str, Any],
    plans: Plans,
) -> Evaluation:
    labels, metrics, about, per_class = _Labels(each_label), {}, {}, {}
    for metric, ways in _requests(names, each_label[0].schema, options):
        if isinstance(metric, str):
            metrics[metric] = labels.with_interval(labels.whole(metric), (0, 1), plans.level)
            about[metric] = _WHOLE[metric]
            continue
        about[metric.key] = About.of(metric)
        per_class[metric.key] = Estimates.stack(
            [estimate(metric, each, plans(metric)) for each in labels.summaries]
        )
        for way in ways:
            key = f"{metric.key}_{way}"
            averaged = average(metric, way) if way != "samples" else None
            if averaged is None:
                assert isinstance(metric, CountMetric)
                found = labels.row_mean(*counted_classes(metric, labels.by_row))
                about[key] = replace(
                    About.of(metric), title=say("{metric}, per row", metric=metric.title)
                )
            else:
                found = (
                    labels.count_average(averaged)
                    if isinstance(averaged, CountAverage)
                    else labels.area_average(averaged)
                )
                about[key] = About.of(averaged)
            metrics[key] = labels.with_interval(found, metric.bounds, plans.level)
    positives = Weights.combine(
        [each.class_weights.take(slice(1, 2)) for each in labels.summaries], np.concatenate
    )
    rows = round(labels.weights.counts.sum())
    return Evaluation(
        schema,
        rows,
        plans.level,
        positives,
        None,
        metrics,
        per_class,
        about,
        names is None,
        labels.summaries[0].is_clustered,
    )
