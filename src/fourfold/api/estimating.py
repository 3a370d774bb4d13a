"""`estimate`: one metric with its interval."""

from collections.abc import Callable
from typing import Any, Unpack

from fourfold.analysis.own_metric import estimate_own
from fourfold.analysis.selection import Plans
from fourfold.api import reading
from fourfold.inference import intervals as inference
from fourfold.inference.estimates import Estimate
from fourfold.inputs.options import Column, Options, check_choice
from fourfold.metrics.availability import require_headline
from fourfold.metrics.catalog import find
from fourfold.summaries.summary import Summary


def estimate(
    metric: str | Callable[..., Any],
    y_true: Column = None,
    y_pred: Column = None,
    y_score: Column = None,
    *,
    method: str = "auto",
    resamples: int = 2000,
    seed: int = 0,
    stratified: bool = False,
    **options: Unpack[Options],
) -> Estimate:
    """One metric with its interval.

    Args:
        metric: A name, or a function `f(y_true, y_pred_or_y_score)` to bootstrap.
        y_true: The true classes.
        y_pred: The predicted classes.
        y_score: The positive class's score, or a column of scores for each class.
        method: "auto", "exact", "wilson", "wald", "delong", "bootstrap" (percentile) or "bca".
        resamples: For the bootstrap.
        seed: For the bootstrap, whose result does not depend on the number of threads.
        stratified: For a function, resample within each true class. Named metrics do so
            wherever it suits them.
        options: See `Options`.

    >>> found = estimate("accuracy", [1] * 10, [1] * 8 + [0] * 2)
    >>> found.value, round(found.low, 4), round(found.high, 4), found.method
    (0.8, 0.4439, 0.9748, 'exact')
    """
    check_choice("method", method, inference.METHODS)
    plan = Plans(options, None, resamples, seed).default._replace(method=method)
    named = None if callable(metric) else find(metric, options)
    is_of_scores = named is not None and named.needs != "labels"
    if is_of_scores and y_score is None and "pred_confidence" not in options:
        y_pred, y_score = None, y_pred  # As in the single functions, the scores may come second.
    given, rows = reading.read_rows(
        {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}, options
    )
    if named is None:
        assert callable(metric)
        return estimate_own(metric, given, rows, plan, stratified)
    return inference.estimate(require_headline(named, rows.schema), Summary(rows), plan)[()]
