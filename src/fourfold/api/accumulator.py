"""`Accumulator`: the report of `evaluate`, for rows that arrive in batches."""

import os
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, Unpack, cast

from fourfold.analysis.selection import Intervals
from fourfold.api.evaluating import answer
from fourfold.api.question import Question
from fourfold.api.reading import group_slots
from fourfold.api.report import Report
from fourfold.errors import InputError
from fourfold.inputs.check import check_rows, declared_classes, weights_of
from fourfold.inputs.gather import gather
from fourfold.inputs.given import NoRowsLeftError
from fourfold.inputs.inbox import Inbox
from fourfold.inputs.options import (
    COLUMN_OPTIONS,
    TABLE_OPTIONS,
    Column,
    MetricOptions,
    Options,
    check_options,
    refuse_options,
)
from fourfold.inputs.scores import check_confidence
from fourfold.inputs.spelling import label_text
from fourfold.summaries.tally import Tally


class Accumulator:
    """Collects predictions batch by batch, and reports on them exactly as `evaluate` would.

    Identical rows are merged, so labels take constant memory and scores take memory by their
    distinct values. The arguments are those of `evaluate`; see `Options`.

    >>> seen = Accumulator()
    >>> seen.update([1, 1, 1], y_score=[0.9, 0.8, 0.3])
    >>> seen.update([0, 0], y_score=[0.4, 0.1])
    >>> round(seen.report()["roc_auc"].value, 4)
    0.8333
    """

    def __init__(
        self,
        labels: Sequence[Any] | None = None,
        pos_label: Any = None,
        threshold: float | None = None,
        *,
        score_label: Any = None,
        logits: bool = False,
        target_prevalence: float | None = None,
        missing: Literal["error", "drop"] = "error",
        **options: Unpack[MetricOptions],
    ) -> None:
        named = {
            "labels": labels,
            "pos_label": pos_label,
            "threshold": threshold,
            "score_label": score_label,
            "logits": logits,
            "target_prevalence": target_prevalence,
            "missing": missing,
        }
        self._start(Tally(_plain_options(named | options)))

    def _start(self, tally: Tally) -> None:
        self._checked, self._inbox = tally, Inbox()

    def _empty_inbox(self) -> None:
        if waiting := self._inbox.emptied():
            self._checked.add(gather(waiting, {}), None)

    @property
    def _tally(self) -> Tally:
        """With the batches that were waiting."""
        self._empty_inbox()
        return self._checked

    def update(
        self,
        y_true: Column,
        y_pred: Column = None,
        y_score: Column = None,
        *,
        sample_weight: Column = None,
        frequency: Column = None,
        pred_confidence: Column = None,
        by: Column = None,
    ) -> None:
        """Add a batch, which is copied. One that is refused changes nothing.

        >>> seen = Accumulator()
        >>> seen.update(["cat", "dog"], ["cat", "cat"], frequency=[3, 1])
        >>> seen.report()["accuracy"].value
        0.75
        """
        is_bare = sample_weight is frequency is pred_confidence is by is None
        if is_bare and self._inbox.takes(y_true, y_pred, y_score):
            if self._inbox.is_full:
                self._empty_inbox()
            return
        columns = {
            "y_true": y_true,
            "y_pred": y_pred,
            "y_score": y_score,
            "sample_weight": sample_weight,
            "frequency": frequency,
            "pred_confidence": pred_confidence,
        } | group_slots(by, has_data=False)
        if y_true is not None and all(map(_is_empty, columns.values())):
            return
        tally = self._tally
        try:
            given = gather(columns, tally.options)
        except NoRowsLeftError as error:
            tally.dropped += error.dropped
            return
        if pred_confidence is not None:
            check_confidence(given.numbers["pred_confidence"])
        tally.add(given, weights_of(given))
        self._inbox.expect(columns, tally.labels_seen)

    def merge(self, *others: "Accumulator") -> Self:
        """A new accumulator with the rows of all. They need the same options, and stay as they are.

        >>> first, second = Accumulator(), Accumulator()
        >>> first.update([1, 0], [1, 0])
        >>> second.update([1, 0], [1, 1])
        >>> first.merge(second).report()["accuracy"].value
        0.75
        """
        options = self._tally.options
        merged = Tally(options)
        for each in (self, *others):
            if not isinstance(each, Accumulator):
                raise InputError(f"Only accumulators merge, and not a {type(each).__name__}.")
            tally = each._tally
            if differing := dict(options.items() ^ tally.options.items()):
                raise InputError(
                    f"The accumulators differ in `{min(differing)}`. Make them with the same "
                    "options."
                )
            if tally:
                merged.add(*tally.whole())
            merged.dropped += tally.dropped
        return self._holding(merged)

    def report(
        self,
        *,
        metrics: Sequence[str] | None = None,
        intervals: Intervals = None,
        rules: Sequence[str] = (),
        sort_groups: Literal["worst", "name"] = "worst",
        resamples: int = 2000,
        seed: int = 0,
        **options: Unpack[Options],
    ) -> Report:
        """On all rows so far, with the arguments of `evaluate`. `options` hold for this report.

        >>> seen = Accumulator()
        >>> seen.update([1, 1, 0], y_score=[0.9, 0.4, 0.2])
        >>> seen.report()["recall"].value, seen.report(threshold=0.3)["recall"].value
        (0.5, 1.0)
        """
        refuse_options(options, ["missing"], "a report. Pass it when you make the Accumulator")
        options = self._tally.options | _plain_options(options)  # type: ignore[assignment]
        question = Question(options, metrics, intervals, rules, sort_groups, resamples, seed)
        if not self._tally and self._tally.dropped:
            raise NoRowsLeftError.of(self._tally.dropped)
        if not self._tally:
            raise InputError("The accumulator has no rows yet. Add some with `update`.")
        given, weights = self._tally.whole()
        rows = check_rows(given, options, weights=weights)
        if rows.sampled and question.methods(rows.schema) & {"bootstrap", "bca"}:
            raise InputError(
                "The bootstrap needs each row's own `sample_weight`, and an accumulator adds up "
                "those of identical rows. Use the default `intervals`, or `evaluate`."
            )
        report = answer(question, given, rows)
        provenance = replace(report._evaluation.provenance, dropped_rows=self._tally.dropped)
        return replace(report, _evaluation=replace(report._evaluation, provenance=provenance))

    def reset(self) -> None:
        """Forget the rows and keep the options, as at the start of an epoch."""
        self._start(Tally(self._checked.options))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file, whole or not at all, that `load` reads in this and later versions.

        >>> from tempfile import TemporaryDirectory
        >>> seen = Accumulator()
        >>> seen.update([1, 0], [1, 1])
        >>> with TemporaryDirectory() as folder:
        ...     seen.save(f"{folder}/seen.fourfold")
        ...     Accumulator.load(f"{folder}/seen.fourfold").report().rows
        2
        """
        from fourfold.api.saved_tally import save_tally

        save_tally(self._tally, Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file from `save`. It is not a pickle, so it runs no code."""
        from fourfold.api.saved_tally import load_tally

        return cls._holding(load_tally(Path(path)))

    @classmethod
    def _holding(cls, tally: Tally) -> Self:
        accumulator = cls.__new__(cls)
        accumulator._start(tally)
        return accumulator

    def __copy__(self) -> Self:
        return self.merge()

    def __reduce__(self) -> tuple[Any, ...]:
        self._tally.compact()
        return self._holding, (self._tally,)

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._tally.options.items())
        return f"Accumulator({options})"


def _is_empty(column: Column) -> bool:
    if column is None:
        return True
    if isinstance(column, Mapping):
        return all(map(_is_empty, column.values()))
    is_scalar = getattr(column, "ndim", 1) == 0
    return isinstance(column, Sized) and not is_scalar and not len(column)


def _plain_options(options: Mapping[str, Any]) -> Options:
    """Checked, and in one spelling that can be compared and saved."""
    check_options(options)
    refuse_options(
        options,
        ("data", *TABLE_OPTIONS, *COLUMN_OPTIONS),
        "an accumulator's options. Its `update` takes columns, except for clusters",
    )

    def plain(name: str, value: Any) -> Any:
        if name == "labels":
            return declared_classes(value)
        if name in ("pos_label", "score_label"):
            return label_text(value) or ""
        if name in ("logits", "standardize"):
            return bool(value)
        if isinstance(value, str):
            return value
        return int(value) if isinstance(value, Integral) else float(value)

    given = {name: plain(name, value) for name, value in options.items() if value is not None}
    return cast(Options, given)
