"""The confusion matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from fourfold.analysis.selection import Intervals, Plans
from fourfold.api import reading
from fourfold.api.drawing import on_axes
from fourfold.api.evaluating import report_on
from fourfold.api.report import Report
from fourfold.api.result import Result
from fourfold.errors import InputError
from fourfold.inputs.check import declared_classes
from fourfold.inputs.class_rules import settle_classes
from fourfold.inputs.classes import Classes, Evidence
from fourfold.inputs.count_tables import checked_counts, checked_matrix
from fourfold.inputs.given import Given
from fourfold.inputs.options import Column, Options, check_choice, check_options
from fourfold.inputs.rows import Rows, Schema
from fourfold.inputs.spelling import label_text
from fourfold.inputs.weights import Weights
from fourfold.metrics.availability import require_available
from fourfold.metrics.catalog import CATALOG
from fourfold.numeric import Array
from fourfold.render import class_layout
from fourfold.render.as_json import SCHEMA_VERSION, cell_data
from fourfold.render.document import Section
from fourfold.render.records import Records
from fourfold.summaries.confusion_table import ConfusionTable, count_cells
from fourfold.summaries.counts import Counts
from fourfold.summaries.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MATRIX_CLASSES = 10_000
_NEED_ROWS = (
    "data",
    "sample_weight",
    "frequency",
    "cluster",
    "threshold",
    "pred_confidence",
    "labels",
    "logits",
    "score_label",
)


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Result):
    """How many rows of each true class got each predicted class.

    >>> table = Confusion.from_counts(tp=6, fp=4, fn=2, tn=8)
    >>> table.count(truth=1, predicted=0), table.report()["recall"].value
    (2, 0.75)
    """

    _table: ConfusionTable
    _classes: Classes

    @staticmethod
    def from_counts(*, tp: int, fp: int, fn: int, tn: int) -> "Confusion":
        """The classes are "0" and "1", and "1" is positive."""
        counts = checked_counts({"tn": tn, "fp": fp, "fn": fn, "tp": tp})
        return Confusion.from_matrix(counts.reshape(2, 2), truth="rows")

    @staticmethod
    def from_matrix(
        counts: Any,
        *,
        truth: Literal["rows", "columns"] | None = None,
        labels: Sequence[Any] | None = None,
        pos_label: Any = None,
    ) -> "Confusion":
        """From a square table of counts. A pandas crosstab is matched by its own labels.

        `truth` has no default: scikit-learn puts it in rows, and caret in columns.

        >>> Confusion.from_matrix([[8, 2], [4, 6]], truth="columns").fp
        4
        """
        if truth is None:
            raise InputError(
                "Say which axis holds the true classes: truth='rows' as in scikit-learn, or "
                "truth='columns' as in caret. A wrong guess would swap precision and recall."
            )
        check_choice("truth", truth, ("rows", "columns"))
        matrix, names, is_declared = checked_matrix(counts, declared_classes(labels))
        matrix = matrix if truth == "rows" else matrix.T
        positive = None if pos_label is None else label_text(pos_label)
        classes = settle_classes(
            Evidence(names, declared=names if is_declared else None, positive=positive)
        )
        index, (rows, columns) = np.array(list(map(classes.index, names))), matrix.nonzero()
        weights = Weights.of_counts(matrix[rows, columns])
        return Confusion(
            count_cells(index[rows], index[columns], len(classes.names), weights), classes
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return self._classes.names

    @property
    def positive(self) -> str | None:
        return None if self._classes.positive is None else self.labels[self._classes.positive]

    def _amount(self, weight: float) -> float:
        return float(weight) if self._table.weights.sampled else int(weight)

    def count(self, *, truth: Any = None, predicted: Any = None) -> float:
        """Of one cell or, with one class left out, of a whole row or column."""
        table, chosen = self._table, np.ones(len(self._table.truth), bool)
        for label, classes in ((truth, table.truth), (predicted, table.predicted)):
            if label is not None:
                chosen &= classes == self._classes.index(label)
        return self._amount(table.weights.weight[chosen].sum())

    @property
    def _counts(self) -> Counts:
        return self._table.counts.at(self._classes.require_positive("TP, FP, FN or TN")).apply(
            self._amount
        )

    @property
    def tp(self) -> float:
        return self._counts.tp  # type: ignore[no-any-return]

    @property
    def fp(self) -> float:
        return self._counts.fp  # type: ignore[no-any-return]

    @property
    def fn(self) -> float:
        return self._counts.fn  # type: ignore[no-any-return]

    @property
    def tn(self) -> float:
        return self._counts.tn  # type: ignore[no-any-return]

    def to_matrix(self, *, truth: Literal["rows", "columns"]) -> Array:
        """In the order of `labels`."""
        check_choice("truth", truth, ("rows", "columns"))
        if self._table.size > _MOST_MATRIX_CLASSES:
            raise InputError(
                "A matrix of over 10,000 classes is too large. Use `to_dict` for the occupied "
                "cells."
            )
        matrix = self._table.dense(self._table.weights.weight)
        matrix = matrix if self._table.weights.sampled else matrix.astype(np.int64)
        return matrix if truth == "rows" else matrix.T

    def most_confused(self, count: int = 10) -> list[dict[str, Any]]:
        """The largest cells off the diagonal, each with "truth", "predicted" and "count"."""
        return cell_data(self._table, self.labels, self._table.most_confused(count))

    def report(
        self,
        *,
        metrics: Sequence[str] | None = None,
        intervals: Intervals = None,
        rules: Sequence[str] = (),
        resamples: int = 2000,
        seed: int = 0,
        **options: Unpack[Options],
    ) -> Report:
        """Every metric of labels. The arguments are those of `evaluate` that need no rows."""
        check_options(options)
        if unusable := [name for name in _NEED_ROWS if options.get(name) not in (None, False)]:
            raise InputError(
                f"`{unusable[0]}` needs rows, and a table has only counts. Leave it out."
            )
        classes, table = self._classes, self._table
        if options.get("pos_label") is not None:
            evidence = Evidence(
                self.labels, declared=self.labels, positive=label_text(options["pos_label"])
            )
            classes = Classes(self.labels, settle_classes(evidence).positive, classes.grades)
        if (prevalence := options.get("target_prevalence")) is not None:
            classes.require_positive("`target_prevalence`")
        schema = Schema(
            classes, has_predicted=True, sampled=table.weights.sampled, target_prevalence=prevalence
        )
        rows = Rows(schema, table.truth, table.predicted, weights=table.weights)
        return report_on(
            Given({}, {}), rows, options, Plans(options, intervals, resamples, seed), metrics
        ).check(*rules)

    def plot(self, ax: "Axes | None" = None, *, lang: str | None = None) -> "Axes":  # type: ignore[override]
        """Draw it, shaded by each cell's share of its true class, and return the axes.

        >>> from matplotlib.figure import Figure
        >>> Confusion.from_counts(tp=6, fp=4, fn=2, tn=8).plot(Figure().subplots()).get_ylabel()
        'True class'
        """
        from fourfold.render.plots import matrix_plot

        return on_axes(
            lambda canvas: matrix_plot.confusion(
                canvas, self._table, self.labels, self._classes.positive
            ),
            ax,
            self._language(lang),
        )

    def to_dict(self) -> dict[str, Any]:
        cells = cell_data(self._table, self.labels)
        return {
            "schema_version": SCHEMA_VERSION,
            "classes": list(self.labels),
            "positive": self.positive,
            "confusion": cells,
        }

    def _sections(self) -> Iterable[Section]:
        return class_layout.matrix(self._table, self.labels, self._classes.positive)

    def _records(self) -> Records:
        return Records(
            ("truth", "predicted", "count"),
            [tuple(cell.values()) for cell in cell_data(self._table, self.labels)],
        )


def confusion(
    y_true: Column = None, y_pred: Column = None, y_score: Column = None, **options: Unpack[Options]
) -> Confusion:
    """Count the rows by true and predicted class, from labels or from scores at a threshold.

    >>> print(confusion([1, 1, 1, 0, 0], [1, 0, 0, 0, 0]))
             predicted 1  predicted 0
    truth 1         TP 1         FN 2
    truth 0         FP 0         TN 2
    """
    if y_score is None and options.get("threshold") is not None:
        y_pred, y_score = None, y_pred
    _, rows = reading.read_rows({"y_true": y_true, "y_pred": y_pred, "y_score": y_score}, options)
    require_available(CATALOG["accuracy"], rows.schema)
    return Confusion(Summary(rows).table, rows.schema.classes)
