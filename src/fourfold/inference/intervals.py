"""Put an interval on a metric, by default or by a named method."""

from typing import NamedTuple

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.area_variance import area_variance
from fourfold.inference.bootstrap import Resampling, bootstrap_limits, statistic_of
from fourfold.inference.calibration_limits import distance_limits
from fourfold.inference.clusters import Clusters, Design
from fourfold.inference.dispersion import dispersion, shape_of
from fourfold.inference.estimates import Estimates
from fourfold.inference.influence import has_exact_influence, influence
from fourfold.inference.resampling import in_score_order, merged_runs
from fourfold.inference.shapes import Amount, Line, Share
from fourfold.metrics.calibration_metrics import Calibration
from fourfold.metrics.count_metrics import CountMetric, Proportion
from fourfold.metrics.metric import EACH, Metric, Of
from fourfold.metrics.rank_metrics import Area, over_rankings
from fourfold.metrics.table_metrics import TableMetric
from fourfold.metrics.table_tests import TableTest
from fourfold.numeric import Values, clip
from fourfold.summaries.ranking import Ranking
from fourfold.summaries.summary import Summary

METHODS = ("auto", "exact", "wilson", "wald", "delong", "bootstrap", "bca", "none")
# Each class's own design effect costs a pass over the rows. Beyond this, the worst is assumed.
_MOST_CLUSTERED_CLASSES = 50
Limits = tuple[Values, Values, str | None]


class Plan(NamedTuple):
    """How to make an interval."""

    level: float
    method: str = "auto"
    resampling: Resampling = Resampling()


# Extreme inputs, such as probabilities of 1e-300, may leave a variance infinite or undefined.
@np.errstate(over="ignore", invalid="ignore")
def estimate(metric: Metric, summary: Summary, plan: Plan, of: Of = None) -> Estimates:
    if isinstance(metric, TableTest):
        return _test(metric, summary, plan)
    if plan.method != "none":
        check_method(metric, summary, plan.method)
    is_by_size = plan.method in ("auto", "exact", "wilson")
    # The dispersion comes first: it leaves sums behind from which the value follows.
    spread = dispersion(metric, summary, of) if is_by_size else None
    value = np.asarray(metric.value(summary, of), float)
    if is_by_size:
        inflation = _inflation(metric, summary, of, value, spread, plan.level)
        low, high, method = _by_size(metric, summary, of, plan, value, spread, inflation)
        spread = None if spread is None else spread * inflation
    else:
        low, high, method = _by_name(metric, summary, of, plan, value)
    if method and summary.is_clustered:
        method += ", by cluster"
    reasons = None if np.isfinite(value).all() else as_objects(metric.reason(summary, of))
    low, high = (
        np.where(np.isnan(value), np.nan, clip(limit, *metric.bounds)) for limit in (low, high)
    )
    return Estimates(
        value, low, high, method, reasons, None if spread is None else np.asarray(spread)
    )


def as_objects(reasons: Values) -> Values:
    return np.array(reasons, object) if isinstance(reasons, str) else reasons


def _for_resampling(metric: Metric, summary: Summary) -> Summary:
    if metric.needs == "labels":
        return summary
    rows = summary.once(in_score_order, lambda: in_score_order(summary.rows))
    if isinstance(metric, Area) and summary.schema.positive is not None and rows.are_exchangeable:
        rows = merged_runs(rows, merge_positives=not metric.counts_each_score)
    return Summary(rows, traced=True, reweighted=True)


def is_binomial(metric: Metric) -> bool:
    if isinstance(metric, CountMetric):
        return isinstance(metric, Proportion) or metric.rises_with is not None
    return isinstance(metric, TableMetric) and metric.is_proportion


def is_plain(summary: Summary) -> bool:
    schema = summary.schema
    return not (schema.sampled or schema.target_prevalence or summary.is_clustered)


def suits(metric: Metric, method: str) -> bool:
    """Whether a method makes sense for a metric, whatever the rows."""
    if method in ("exact", "wilson"):
        return is_binomial(metric)
    if method == "delong":
        return isinstance(metric, Area) and metric.key in ("roc_auc", "gini")
    if method == "wald":
        return has_exact_influence(metric)
    return method in ("auto", "none") or not isinstance(metric, TableTest)


def check_method(metric: Metric, summary: Summary, method: str) -> None:
    if not suits(metric, method):
        fitting = ", ".join(repr(name) for name in METHODS if suits(metric, name))
        raise InputError(f"The {method!r} interval is not for {metric.key}. Choose from {fitting}.")
    if method == "exact" and not is_plain(summary):
        raise InputError(
            "The 'exact' interval does not hold with sampling weights, clusters or a target "
            "prevalence. Use 'auto', which is the same interval at the effective sample size."
        )


def clusters_of(summary: Summary) -> Clusters:
    return summary.once(Clusters, lambda: Clusters(summary.rows))


def _inflation(
    metric: Metric, summary: Summary, of: Of, value: Values, spread: Values, level: float
) -> Values:
    if not summary.is_clustered:
        return 1.0
    clusters = clusters_of(summary)
    width = metric.bounds[1] - metric.bounds[0]

    def of_one(index: int | None, value: float, spread: float | None) -> float:
        if not np.isfinite(value) or (
            index is not None and summary.schema.size > _MOST_CLUSTERED_CLASSES
        ):
            design = summary.once(Design, clusters.worst)
        else:
            one_error = 0.0
            if spread is not None and not isinstance(shape_of(metric), Line):
                one_error = spread * (width if width < np.inf else 1)
            design = clusters.design(influence(metric, summary, index), one_error**2)
        return design._replace(effect=max(design.effect, 1.0)).inflation(level)

    if of is not EACH:
        assert not isinstance(of, slice)
        return of_one(of, value, spread)
    spreads = [None] * len(value) if spread is None else spread
    return np.array(
        [of_one(index, *each) for index, each in enumerate(zip(value, spreads, strict=True))]
    )


def _by_size(
    metric: Metric,
    summary: Summary,
    of: Of,
    plan: Plan,
    value: Values,
    spread: Values,
    inflation: Values,
) -> Limits:
    """From the effective sample size, or from its like for values that are not shares."""
    if spread is None:
        assert isinstance(metric, Calibration)
        low, high = distance_limits(metric, summary, of, plan.level, inflation)
        return np.minimum(low, value), np.maximum(high, value), "bias-aware bound"
    if isinstance(metric, CountMetric) and metric.rises_with is not None:
        share, rise = metric.rises_with
        parts = share.value(summary, of), dispersion(share, summary, of)
        low, high, method = _by_size(share, summary, of, plan, *parts, inflation)
        low, high = clip(low, *share.bounds), clip(high, *share.bounds)
        return np.minimum(rise(low), value), np.maximum(rise(high), value), method
    shape = shape_of(metric)
    if plan.method == "wilson":
        assert isinstance(shape, Share)
        low, high = shape.wilson(value, spread * inflation, plan.level)
        method = "wilson" if is_plain(summary) else "wilson at the effective size"
    else:
        low, high = shape.limits(value, spread * inflation, plan.level)
        method = {Amount: "gamma", Line: "wald"}.get(type(shape), "beta at the effective size")
        method = "exact" if is_binomial(metric) and is_plain(summary) else method
    unknown = ~np.isfinite(spread * inflation) & np.isfinite(value)
    low, high = np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high)
    return np.minimum(low, value), np.maximum(high, value), method


def _by_name(metric: Metric, summary: Summary, of: Of, plan: Plan, value: Values) -> Limits:
    if plan.method == "none":
        return np.nan, np.nan, None
    if plan.method in ("bootstrap", "bca"):
        statistic = statistic_of(metric, [_for_resampling(metric, summary)], of)
        low, high, _ = bootstrap_limits(
            statistic, value, plan.level, plan.resampling, plan.method == "bca"
        )
        return low, high, plan.method
    if plan.method == "delong":
        assert isinstance(metric, Area)
        width = metric.bounds[1] - metric.bounds[0]
        variance = width**2 * over_rankings(summary, of, lambda ranking: _delong(metric, ranking))
    elif of is EACH:
        variance = np.array([_wald(metric, summary, *each) for each in enumerate(value)])
    else:
        assert not isinstance(of, slice)
        variance = _wald(metric, summary, of, value)
    inflation = _inflation(metric, summary, of, value, None, plan.level)
    return *Line().limits(value, variance * inflation, plan.level), plan.method


def _delong(metric: Area, ranking: Ranking) -> Values:
    variance = area_variance(metric, ranking)
    return np.where(np.minimum(variance.positives, variance.negatives) > 1, variance.total, np.nan)


def _wald(metric: Metric, summary: Summary, of: int | None, value: float) -> float:
    if not np.isfinite(value):
        return np.nan
    weights = summary.rows.weights
    return float(
        (influence(metric, summary, of) ** 2 * (1 if weights is None else weights.squares)).sum()
    )


def _test(metric: TableTest, summary: Summary, plan: Plan) -> Estimates:
    check_method(metric, summary, plan.method)
    inflation = _inflation(metric, summary, None, 0.0, None, plan.level)
    value = metric.p_value(summary.table, inflation) if inflation < np.inf else 1.0
    nothing = np.asarray(np.nan)
    method = metric.methods[not is_plain(summary)]
    return Estimates(
        np.asarray(value), nothing, nothing, method, as_objects(metric.reason(summary))
    )
