"""Every metric by key, and by whatever else people call it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from inspect import signature
from typing import Any

from fourfold.errors import InputError, suggestion
from fourfold.inputs.options import check_number
from fourfold.metrics import (
    calibration_metrics,
    count_metrics,
    loss_metrics,
    rank_metrics,
    table_metrics,
    table_tests,
)
from fourfold.metrics.averages import AVERAGES, average
from fourfold.metrics.metric import Metric
from fourfold.metrics.operating_points import LabelMetric, operating_point
from fourfold.percents import parse_number

_MAKERS: tuple[Callable[..., Metric], ...] = (
    count_metrics.fbeta,
    count_metrics.net_benefit,
    count_metrics.expected_cost,
    rank_metrics.partial_auc,
    loss_metrics.log_loss,
    loss_metrics.top_k_accuracy,
    calibration_metrics.ece,
)
"""Metrics with settings are made by functions whose parameters are named after the options."""
_MAKER_OF = {make().key: (make, tuple(signature(make).parameters)) for make in _MAKERS}
_NO_DEFAULT = {"fbeta": "beta", "partial_auc": "max_fpr", "net_benefit": "threshold"}

CATALOG: dict[str, Metric] = {
    metric.key: metric
    for module in (
        table_metrics,
        count_metrics,
        table_tests,
        rank_metrics,
        loss_metrics,
        calibration_metrics,
    )
    for declared in vars(module).values()
    if isinstance(
        metric := declared() if any(declared is make for make in _MAKERS) else declared, Metric
    )
}

WHOLE_MATRIX_KEYS = {
    **dict.fromkeys(("exact_match", "subset_accuracy"), "exact_match"),
    **dict.fromkeys(("hamming_loss", "hamming"), "hamming_loss"),
}
"""By name, the metrics that only multilabel matrices have, and that are not in the catalog."""


def _plain(name: str) -> str:
    signed = re.sub(r"(?<=lr)-$", "minus", name.casefold().strip()).replace("+", "plus")
    return re.sub(r"(?<=\w\w)score$", "", re.sub(r"[\W_]+", "", signed.replace("ё", "е")))


@cache
def _keys_by_name() -> dict[str, str]:
    return {
        _plain(name): key for key, metric in CATALOG.items() for name in (key, *metric.synonyms)
    }


def find(name: str, options: Mapping[str, Any] | None = None) -> Metric:
    """By key or synonym, as in `f1`, `sensitivity`, `f2`, `f1_macro` or `recall@fpr=0.01`."""
    options = options or {}
    if not isinstance(name, str):
        raise InputError(f"A metric is named by text, such as 'f1', and not by {name!r}.")
    if key := name if name in CATALOG else _keys_by_name().get(_plain(name)):
        return _with_settings(key, options)
    if match := re.fullmatch(r"(.+?)@(.+?)=(.+)", name):
        return _find_operating_point(match[1], match[2], match[3], options)
    for how in sorted(AVERAGES, key=len, reverse=True):
        word = how.replace("_", "[ _-]")
        if match := re.fullmatch(rf"(.+)[ _-]{word}|{word}[ _-](.+)", name.strip(), re.IGNORECASE):
            base = find(match[1] or match[2], options)
            if (averaged := average(base, how)) is None:
                raise InputError(f"{base.key} has no {how} average. Ask for {base.key!r} itself.")
            return averaged
    for pattern, key, setting, spelling in (
        (r"f[_-]?(\d+\.?\d*)(?:[ _-]?score)?", "fbeta", "beta", "f{:g}"),
        (r"top[ _-]?(\d+)(?:[ _-]?acc(?:uracy)?)?", "top_k_accuracy", "k", "top_{:g}_accuracy"),
    ):
        if match := re.fullmatch(pattern, name.strip(), re.IGNORECASE):
            check_number(setting, number := float(match[1]))
            return _renamed(_with_settings(key, {setting: number}), spelling.format(number))
    if _plain(name) in ("точность", "точність"):
        raise InputError(f"{name!r} may mean accuracy or precision. Name one of those.")
    raise InputError(
        f"There is no metric {name!r}.{suggestion(name.casefold(), CATALOG)} "
        f"The metrics are {', '.join(CATALOG)}."
    )


@lru_cache
def _renamed(metric: Metric, key: str) -> Metric:
    return replace(metric, key=key)


def is_set_up(key: str, options: Mapping[str, Any]) -> bool:
    """Whether the options have what a metric cannot do without."""
    if key == "net_benefit":
        return 0 <= (-1 if options.get("threshold") is None else options["threshold"]) < 1
    if key == "expected_cost":
        return options.get("cost_fp") is not None or options.get("cost_fn") is not None
    return key not in _NO_DEFAULT or options.get(_NO_DEFAULT[key]) is not None


def refuse_others_settings(metric: Metric, options: Mapping[str, Any]) -> None:
    """Where one metric is asked for, `max_fpr` must not seem to have made ROC AUC partial."""
    for key, (_, parameters) in _MAKER_OF.items():
        for name in parameters:
            is_own = name in ("threshold", *metric.settings) or metric.key.startswith(key)
            if options.get(name) is not None and not is_own:
                raise InputError(
                    f"`{name}` is a setting of {key}, and would not change {metric.key}. "
                    f"Ask for {key}, or leave it out."
                )


def _with_settings(key: str, options: Mapping[str, Any]) -> Metric:
    if key not in _MAKER_OF:
        return CATALOG[key]
    if key in _NO_DEFAULT and not is_set_up(key, options):
        needed = (
            "a `threshold` from 0 to below 1" if key == "net_benefit" else f"`{_NO_DEFAULT[key]}`"
        )
        raise InputError(f"{key} needs {needed}. Name it.")
    make, parameters = _MAKER_OF[key]
    return make(**{name: options[name] for name in parameters if options.get(name) is not None})


def find_label_metric(name: str, options: Mapping[str, Any]) -> LabelMetric:
    metric = find(name, options)
    if not isinstance(metric, LabelMetric):
        raise InputError(
            f"{metric.key} cannot be followed across thresholds. Name a metric of labels, "
            "such as recall, precision, f1 or mcc."
        )
    return metric


def _find_operating_point(
    base: str, condition: str, limit: str, options: Mapping[str, Any]
) -> Metric:
    by_count = _plain(condition) in ("top", "k")
    held = None if by_count else find_label_metric(condition, options)
    return operating_point(find_label_metric(base, options), held, parse_number(limit))
