"""Small made-up data to explain a metric on, when the user has none."""

from typing import Any, NamedTuple

from fourfold.explanations.explanation import Table
from fourfold.explanations.figures import figure
from fourfold.metrics.averages import AreaAverage, CountAverage
from fourfold.metrics.catalog import WHOLE_MATRIX_KEYS, find
from fourfold.metrics.loss_metrics import TopK
from fourfold.metrics.table_metrics import OrdinalKappa
from fourfold.phrases import say

SETTINGS = {"beta": 2, "max_fpr": 0.4}
"""For the metrics that have no default."""


class Example(NamedTuple):
    arguments: dict[str, Any]
    """For `evaluate`."""
    tables: tuple[Table, ...] = ()
    """The rows, where the working would not show them."""


def _labels() -> Example:
    return Example({"y_true": [1] * 8 + [0] * 12, "y_pred": [1] * 6 + [0] * 2 + [1] * 4 + [0] * 8})


def _scores() -> Example:
    truth = [1, 1, 0, 1, 1, 0, 0, 1, 0, 0]
    scores = [0.95, 0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.15, 0.05]
    rows = Table(None, [say("score"), *map(figure, scores)], [[say("truth"), *map(str, truth)]])
    return Example({"y_true": truth, "y_score": scores}, (rows,))


def _three_classes() -> Example:
    truth = [1, 1, 1, 1, 2, 2, 2, 3]
    scores = [
        [0.7, 0.6, 0.5, 0.3, 0.2, 0.1, 0.5, 0.1],
        [0.2, 0.3, 0.1, 0.6, 0.7, 0.5, 0.2, 0.3],
        [0.1, 0.1, 0.4, 0.1, 0.1, 0.4, 0.3, 0.6],
    ]
    rows = Table(
        None,
        [say("truth"), *map(str, truth)],
        [
            [say("score for {label}", label=at), *map(figure, row)]
            for at, row in enumerate(scores, 1)
        ],
    )
    return Example({"y_true": truth, "y_score": [*map(list, zip(*scores, strict=True))]}, (rows,))


def _multilabel() -> Example:
    truth, predicted = ["110", "010", "101", "001"], ["110", "011", "100", "001"]
    rows = Table(None, [say("truth"), *truth], [[say("predicted"), *predicted]])
    y_true, y_pred = ([[int(bit) for bit in row] for row in each] for each in (truth, predicted))
    return Example({"y_true": y_true, "y_pred": y_pred}, (rows,))


def is_of_multilabel(name: str) -> bool:
    return str(name) in WHOLE_MATRIX_KEYS or str(name).endswith("_samples")


def example_for(name: str, options: dict[str, Any]) -> Example:
    if is_of_multilabel(name):
        return _multilabel()
    metric = find(name, {"threshold": 0.5} | options)
    if isinstance(metric, CountAverage | AreaAverage | OrdinalKappa | TopK):
        return _three_classes()
    if metric.key == "net_benefit":
        example = _scores()
        return Example(example.arguments | {"threshold": 0.25}, example.tables)
    return _labels() if metric.needs == "labels" and "threshold" not in options else _scores()
