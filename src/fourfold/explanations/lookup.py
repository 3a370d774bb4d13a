"""From what a user calls a metric to its key in an evaluation."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.analysis.evaluation import About, Evaluation
from fourfold.analysis.gates import Measure
from fourfold.errors import InputError
from fourfold.metrics.availability import headline, require_available
from fourfold.metrics.catalog import CATALOG, WHOLE_MATRIX_KEYS, find
from fourfold.metrics.metric import EACH
from fourfold.summaries.summary import Summary


def is_confusion(name: object) -> bool:
    pattern = r"confusion([ _-]?matrix)?|матрица ошибок|матриця помилок"
    return isinstance(name, str) and re.fullmatch(pattern, name.strip().casefold()) is not None


def look_up(
    name: str,
    evaluation: Evaluation,
    settings: Mapping[str, Any],
    measure: Measure,
    summary: Summary | None,
) -> tuple[str, Evaluation]:
    """The key, and an evaluation that holds it: a metric that was not there is measured now."""
    schema = evaluation.schema
    if is_confusion(name):
        if schema.multilabel:
            raise InputError("Multilabel data have no one confusion matrix. Ask for 'f1' instead.")
        require_available(CATALOG["accuracy"], schema)
        return "confusion", evaluation
    if isinstance(name, str) and (key := WHOLE_MATRIX_KEYS.get(name, name)) in evaluation.metrics:
        return key, evaluation
    metric = find(name, settings)
    if metric.key == "accuracy" and "exact_match" in evaluation.metrics:
        return "exact_match", evaluation
    whole = headline(metric, schema)
    key = whole.key if whole and schema.positive is None else metric.key
    if key in (evaluation.metrics if whole else evaluation.per_class):
        return key, evaluation
    require_available(metric, schema)
    if whole is None:
        per_class = evaluation.per_class | {key: measure(metric, EACH)}
        return key, replace(
            evaluation, per_class=per_class, about=evaluation.about | {key: About.of(metric)}
        )
    metrics = evaluation.metrics | {key: measure(whole, None)[()]}
    with np.errstate(invalid="ignore", divide="ignore"):
        about = About.of(whole, None if summary is None else whole.without_skill(summary))
    return key, replace(evaluation, metrics=metrics, about=evaluation.about | {key: about})
