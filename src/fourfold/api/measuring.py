"""What all single functions share."""

import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any, Literal, TypeAlias, cast

from fourfold.api.short_cuts import on_plain_rows, summary_for, value_of
from fourfold.errors import InputError, UndefinedMetricWarning
from fourfold.inputs.arrays import SeveralLabelsError
from fourfold.inputs.check import check_rows
from fourfold.inputs.gather import gather
from fourfold.inputs.options import MetricOptions, Options, check_choice, check_options
from fourfold.inputs.plain import plain_rows
from fourfold.inputs.rows import Rows, Schema
from fourfold.metrics.availability import require_headline
from fourfold.metrics.catalog import WHOLE_MATRIX_KEYS, find, refuse_others_settings
from fourfold.metrics.metric import Metric
from fourfold.numeric import Values

Average: TypeAlias = Literal["binary", "macro", "weighted", "micro", "samples"]
AreaAverage: TypeAlias = Literal["macro", "weighted", "micro"]
Labels: TypeAlias = Sequence[Any] | None
_AVERAGES = ("binary", "macro", "weighted", "micro", "samples")
_OF_ONE_SIDE = ("average_precision", "pr_auc", "partial_auc")
"""Areas that differ between two classes, so that their mean is neither class's."""
_OPTION_NAMES, _SETTING_NAMES = Options.__optional_keys__, MetricOptions.__optional_keys__


def measure(key: str, arguments: dict[str, Any]) -> float:
    """`arguments` are the calling function's `locals()`, so that it need not list them again."""
    options = arguments["options"]
    for name in _OPTION_NAMES.intersection(arguments):
        if arguments[name] is not None:
            options[name] = arguments[name]
    y_true, y_pred, y_score = arguments["y_true"], arguments.get("y_pred"), arguments.get("y_score")
    how, pairs = arguments.get("average", "binary"), arguments.get("multi_class", "ovr")
    if how not in _AVERAGES or pairs != "ovr":
        _check_averaging(how, pairs)
        how = {"macro": "ovo", "weighted": "ovo_weighted"}[how]
    if options:
        check_options(options)
        if options.get("threshold") is not None and y_score is None:
            y_pred, y_score = None, y_pred
    is_bare = not options or all(starmap(_is_setting, options.items()))
    try:
        if how == "samples" or key in WHOLE_MATRIX_KEYS:
            raise SeveralLabelsError
        if is_bare and (rows := plain_rows(y_true, y_pred, y_score)) is not None:
            metric, short_cut = _plain_method(key, how, rows.schema, *options.items())
            value = float(short_cut(rows))
        else:
            given = gather({"y_true": y_true, "y_pred": y_pred, "y_score": y_score}, options)
            rows = check_rows(given, options, as_scikit_learn=True)
            metric = _metric(key, how, rows.schema, options)
            value = float(value_of(metric, rows))
        reason = None if value == value else metric.reason(summary_for(metric, rows))
    except SeveralLabelsError:
        value, reason = _of_several_labels(key, how, (y_true, y_pred, y_score), options)
    if value != value:
        warnings.warn(f"{key} is undefined, since {reason}.", UndefinedMetricWarning, stacklevel=3)
    return value


def _check_averaging(how: Any, pairs: Any) -> None:
    if how is None:
        raise InputError(
            "A single function gives one number. For each class's, use evaluate(...).per_class."
        )
    check_choice("multi_class", pairs, ("ovr", "ovo"))
    check_choice("average", how, _AVERAGES if pairs == "ovr" else ("macro", "weighted"))


def _is_setting(name: str, value: Any) -> bool:
    """It leaves the rows as they are. scikit-learn's scorers always pass `pos_label=1`."""
    return name in _SETTING_NAMES or (name == "pos_label" and type(value) is int and value == 1)


def _metric(key: str, how: str, schema: Schema, options: Options) -> Metric:
    metric = find(key, options)
    if options:
        refuse_others_settings(metric, options)
    if schema.size == 2 and key in _OF_ONE_SIDE:
        schema.classes.require_positive(key)
    # As in scikit-learn, an area with two classes is the positive class's, whatever the average.
    if how != "binary" and (metric.needs == "labels" or schema.positive is None):
        metric = find(f"{key}_{how}", options)
    elif (
        schema.size > 2
        and metric.needs == "labels"
        and metric.has_class_values
        and key != "balanced_accuracy"
    ):
        raise InputError(
            f"{key} is of one class, and there are {schema.size:,}. Set `average` to 'macro', "
            "'weighted' or 'micro', or see evaluate(...).per_class."
        )
    return require_headline(metric, schema)


@lru_cache(maxsize=256)
def _plain_method(
    key: str, how: str, schema: Schema, *settings: tuple[str, Any]
) -> tuple[Metric, Callable[[Rows], Values]]:
    metric = _metric(key, how, schema, cast(Options, dict(settings)))
    return metric, on_plain_rows(metric, schema)


def _of_several_labels(
    key: str, how: str, columns: tuple[Any, Any, Any], options: Options
) -> tuple[float, Any]:
    from fourfold.analysis.selection import Plans
    from fourfold.api.evaluating import multilabel_report

    name = key if how == "binary" else f"{key}_{how}"
    y_true, y_pred, y_score = columns
    found = multilabel_report(
        y_true, y_pred, y_score, [name], Plans(options, False), options
    ).metrics
    if len(found) > 1:
        raise InputError(
            "Multilabel matrices need an `average`: 'micro', 'macro', 'weighted' or 'samples'."
        )
    (estimate,) = found.values()
    return estimate.value, estimate.reason
