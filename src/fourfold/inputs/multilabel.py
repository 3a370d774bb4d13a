"""Indicator matrices, in which a row may have any number of labels: one two-class problem each."""

from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.errors import InputError, quoted
from fourfold.inputs.arrays import to_indicators, to_numbers
from fourfold.inputs.check import declared_classes, weights_of
from fourfold.inputs.classes import Classes
from fourfold.inputs.column_names import classes_in_names
from fourfold.inputs.columns import Numbers, Origin
from fourfold.inputs.factorize import factorize
from fourfold.inputs.gather import gather
from fourfold.inputs.given import Given
from fourfold.inputs.libraries import check_same_order
from fourfold.inputs.options import RowOptions
from fourfold.inputs.rows import Rows, Schema
from fourfold.inputs.scores import ScoreFacts, settle_scale
from fourfold.numeric import Array

_TWO = Classes(("0", "1"), positive=1, scored=(1,))
_NOT_FOR_MULTILABEL = ("data", "pred_confidence", "pos_label", "score_label", "target_prevalence")


def check_multilabel(
    y_true: Any, y_pred: Any, y_score: Any, options: RowOptions
) -> tuple[Given, Schema, list[Rows]]:
    for name in _NOT_FOR_MULTILABEL:
        if options.get(name) is not None:
            raise InputError(f"`{name}` does not apply to multilabel matrices. Leave it out.")
    arguments = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}
    check_same_order(arguments.items())
    matrices = {
        role: (to_numbers if role == "y_score" else to_indicators)(value, Origin(role))
        for role, value in arguments.items()
        if value is not None
    }
    shape = matrices["y_true"].values.shape
    if (
        len(matrices) < 2
        or len(shape) != 2
        or any(each.values.shape != shape for each in matrices.values())
    ):
        shapes = ", ".join(f"{role} {each.values.shape}" for role, each in matrices.items())
        raise InputError(
            "Multilabel truth and predictions need one shape, rows by labels, but they have: "
            f"{shapes}." + " For one label in each row, ask for accuracy." * (len(shape) == 1)
        )
    # Passed as scores, the matrices get the usual checks for length and missing values.
    rows = factorize(np.zeros(shape[0], bool), Origin("y_true"))
    given = gather(
        {"y_true": rows} | {f"y_score[{role}]": each for role, each in matrices.items()}, options
    )
    matrices = {role: given.numbers[f"y_score[{role}]"] for role in matrices}
    names = (
        declared_classes(options.get("labels"))
        or matrices["y_true"].names
        or tuple(map(str, range(shape[1])))
    )
    if len(names) != shape[1]:
        raise InputError(
            f"`labels` has {len(names)} names, but there are {shape[1]} columns. Name each."
        )
    columns = {role: _in_order(each, names, role != "y_score") for role, each in matrices.items()}
    schema, weights = Schema(_TWO, has_predicted=y_pred is not None), weights_of(given)
    schema.sampled = bool(weights and weights.sampled)
    schema.named_threshold = options.get("threshold")
    if y_score is not None:
        scores = matrices["y_score"]
        schema.scale = settle_scale(
            ScoreFacts(*scores.span), _TWO, scores.bits, bool(options.get("logits"))
        )
    cluster = given.labels["cluster"].codes if "cluster" in given.labels else None
    absent = [None] * len(names)
    parts = zip(
        columns["y_true"],
        columns.get("y_pred", absent),
        columns.get("y_score", absent),
        strict=True,
    )
    each_label = [
        Rows(schema, truth, flagged, scores, None, weights, cluster)
        for truth, flagged, scores in parts
    ]
    return given, replace(schema, classes=Classes(names), multilabel=True), each_label


def _in_order(matrix: Numbers, names: tuple[str, ...], are_indicators: bool) -> Array:
    """One label in each row of the result."""
    values = matrix.values
    if are_indicators:
        is_one = values == 1
        if np.count_nonzero(is_one) < np.count_nonzero(values):
            matrix.refuse(
                ((values != 0) & ~is_one).any(axis=1),
                "has other values than 0 and 1. Scores go in `y_score`.",
            )
        values = is_one.view(np.uint8)
    own = matrix.names and classes_in_names(matrix.names, names)
    if own and set(own) != set(names):
        raise InputError(
            f"{matrix.origin.title} has the columns {quoted(own)}, but the labels are "
            f"{quoted(names)}. Give both the same."
        )
    return np.ascontiguousarray(values.T[[own.index(name) for name in names]] if own else values.T)
