"""Which metrics a report holds, and by which method each gets its interval."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from fourfold.errors import InputError
from fourfold.inference.bootstrap import Resampling
from fourfold.inference.intervals import METHODS, Plan, suits
from fourfold.inputs.options import DEFAULT_CONFIDENCE_LEVEL, check_choice, check_number
from fourfold.inputs.rows import Schema
from fourfold.metrics.availability import headline, require_available, require_headline
from fourfold.metrics.averages import AreaAverage, CountAverage, average
from fourfold.metrics.calibration_metrics import Calibration
from fourfold.metrics.catalog import CATALOG, find, is_set_up
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.metric import Metric
from fourfold.metrics.rank_metrics import RankingMetric

Intervals: TypeAlias = Mapping[str, str] | str | bool | None

_ONLY_ON_REQUEST = frozenset(("lift",))
_AVERAGED_FOR_TWO = ("precision", "recall", "f1")
_AVERAGED = frozenset(
    (
        *_AVERAGED_FOR_TWO,
        *("fbeta", "jaccard", "specificity", "npv", "false_positive_rate", "false_negative_rate"),
        *("youden_j", "roc_auc", "average_precision", "pr_auc", "partial_auc", "gini"),
    )
)
# Each class's calibration costs several passes over its scores.
MOST_CALIBRATED_CLASSES = 30


@dataclass(frozen=True)
class Selection:
    headlines: dict[str, Metric]
    per_class: dict[str, Metric]
    is_default: bool


def select(
    schema: Schema,
    options: Mapping[str, Any],
    names: Sequence[str] | str | None,
    also: Iterable[str] = (),
) -> Selection:
    """`names` replace the default metrics, and `also` adds to either."""
    if names is not None and not len(names):
        raise InputError("`metrics` is empty. Name at least one metric, or leave it out.")
    selection = Selection({}, {}, names is None)
    if names is None:
        for key in CATALOG:
            if is_set_up(key, options) and _is_default(
                metric := find(key, options), schema, options
            ):
                _add(selection, metric, schema, by_default=True)
    for name in [*([names] if isinstance(names, str) else names or ()), *also]:
        metric = find(name, options)
        require_available(metric, schema)
        if not metric.has_class_values or schema.size == 1:
            require_headline(metric, schema)
        _add(selection, metric, schema, by_default=False)
    return selection


def _is_default(metric: Metric, schema: Schema, options: Mapping[str, Any]) -> bool:
    if metric.key in _ONLY_ON_REQUEST or not metric.is_available(schema):
        return False
    if metric.key == "top_k_accuracy":
        return schema.size > 2 or options.get("k") is not None
    if metric.key == "net_benefit":
        return schema.has_probabilities and schema.threshold is not None
    return schema.size > 2 or not metric.key.startswith("kappa_")


def _add(selection: Selection, metric: Metric, schema: Schema, by_default: bool) -> None:
    whole, has_positive = headline(metric, schema), schema.positive is not None
    if whole is not None:
        selection.headlines[metric.key if has_positive else whole.key] = whole
    ways: tuple[str, ...] = ()
    if has_positive and by_default and metric.key in _AVERAGED_FOR_TWO:
        ways = ("macro", "weighted")
    elif not has_positive and metric.key in _AVERAGED and (by_default or whole is None):
        ways = (
            ("macro", "weighted", "micro")
            if isinstance(metric, CountMetric)
            else ("macro", "weighted")
        )
        ways += ("ovo",) * (metric.key == "roc_auc")
    for averaged in filter(None, (average(metric, how) for how in ways)):
        selection.headlines[averaged.key] = averaged
    own = metric.base if isinstance(metric, CountAverage | AreaAverage) else metric
    if _has_class_values(own, schema, by_default):
        selection.per_class[own.key] = whole if whole and type(whole) is type(own) else own


def _has_class_values(metric: Metric, schema: Schema, by_default: bool) -> bool:
    if isinstance(metric, Calibration) and by_default and schema.size > MOST_CALIBRATED_CLASSES:
        return False
    if isinstance(metric, RankingMetric):
        return schema.positive is None and schema.scale is not None
    return metric.has_class_values and metric.key != "net_benefit"


class Plans:
    """The interval of each metric. One method for all applies wherever it suits."""

    def __init__(
        self,
        options: Mapping[str, Any],
        intervals: Intervals = None,
        resamples: int = 2000,
        seed: int = 0,
    ) -> None:
        check_number("resamples", resamples)
        check_number("seed", seed)
        self.level: float = options.get("confidence_level") or DEFAULT_CONFIDENCE_LEVEL
        self.default = Plan(self.level, "auto", Resampling(int(resamples), int(seed)))
        named = dict(intervals) if isinstance(intervals, Mapping) else {}
        overall = "auto" if isinstance(intervals, Mapping) else intervals
        self._overall = {None: "auto", True: "auto", False: "none"}.get(overall, overall)  # type: ignore[arg-type]
        self._overall = named.pop("*", self._overall)
        for method in (self._overall, *named.values()):
            check_choice("intervals", method, METHODS)
        self.named = {find(name, options).key: method for name, method in named.items()}

    def __call__(self, metric: Metric) -> Plan:
        if not self.named and self._overall == "auto":
            return self.default
        base = metric.base.key if isinstance(metric, CountAverage | AreaAverage) else metric.key
        method = self.named.get(metric.key) or self.named.get(base, str(self._overall))
        is_used = metric.key in self.named or suits(metric, method)
        return self.default._replace(method=method) if is_used else self.default
