"""`choose_threshold`, and its result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from fourfold.analysis.selection import Plans
from fourfold.analysis.subjects import Models
from fourfold.analysis.thresholds import Choice, choose, goal_of
from fourfold.api import reading
from fourfold.api.evaluating import report_on
from fourfold.api.report import Report
from fourfold.api.result import Result
from fourfold.errors import InputError
from fourfold.inference.estimates import Estimate
from fourfold.inputs.options import Column, Options
from fourfold.render.as_json import choice_data
from fourfold.render.choice_layout import choice_sections
from fourfold.render.document import Section
from fourfold.render.records import Records, choice_records
from fourfold.summaries.summary import Summary


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdChoice(Result):
    """The best threshold, the report at it, and how well the choice holds on unseen rows."""

    report: Report
    _choice: Choice

    @property
    def threshold(self) -> float:
        """An observed score, or the next number above them all if nothing should be flagged."""
        return self._choice.threshold

    @property
    def threshold_range(self) -> tuple[float, float]:
        """Where the best threshold lay in 95% of resamples, or at `confidence_level`."""
        return self._choice.threshold_low, self._choice.threshold_high

    @property
    def out_of_bag(self) -> dict[str, Estimate]:
        """The objective and the constrained metrics, on rows that did not choose the threshold."""
        return dict(self._choice.out_of_bag)

    @property
    def _inputs(self) -> Any:  # type: ignore[override]
        return self.report._inputs

    def to_dict(self) -> dict[str, Any]:
        return choice_data(self._choice, self.report._evaluation)

    @property
    def _models(self) -> Models:
        return self.report._models

    def _opening(self) -> Iterable[Section]:
        return choice_sections(self._choice, self.report._evaluation)

    def _sections(self) -> Iterable[Section]:
        return (*self._opening(), *self.report._sections())

    def _records(self) -> Records:
        return choice_records(self._choice, self.report._evaluation)


def choose_threshold(
    y_true: Column = None,
    y_score: Column = None,
    *,
    maximize: str = "youden_j",
    subject_to: str | Sequence[str] | None = None,
    resamples: int = 200,
    seed: int = 0,
    **options: Unpack[Options],
) -> ThresholdChoice:
    """The best of all thresholds, by a metric or by costs, and under constraints.

    Args:
        y_true: The true classes.
        y_score: The positive class's score.
        maximize: A metric of labels, or an operating point. One for which lower is better is
            minimised. With `cost_fp` and `cost_fn`, the default is the expected cost.
        subject_to: Rules such as "fpr <= 0.001". If no threshold meets them, `InputError` says so.
        resamples: For the out-of-bag estimate; 0 skips it.
        seed: For the out-of-bag estimate.
        options: See `Options`.

    >>> truth, score = [0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.7, 0.9]
    >>> choose_threshold(truth, score, maximize="recall", subject_to="precision >= 0.9").threshold
    0.7
    """
    if options.get("threshold") is not None:
        raise InputError("`threshold` is what this finds. Leave it out.")
    plans = Plans(options, None, resamples or 20, seed)
    rules = [subject_to] if isinstance(subject_to, str) else list(subject_to or ())
    given, rows = reading.read_scores(y_true, y_score, options)
    summary = Summary(rows)
    metric, goal = goal_of(summary, maximize, rules, options)
    choice = choose(
        summary,
        metric,
        goal,
        rules,
        plans.level,
        plans.default.resampling._replace(resamples=int(resamples)),
    )
    # No labels have been made yet, so the same summary, with its sorted scores, serves the report.
    rows.schema.named_threshold = choice.threshold
    report = report_on(given, rows, options, plans, also=choice.followed, summary=summary)
    return ThresholdChoice(report, choice)
