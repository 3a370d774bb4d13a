"""`evaluate`, and the way from checked rows to a report that other calls share."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Unpack

from fourfold.analysis.evaluation import evaluate_summary, needs_tracing
from fourfold.analysis.groups import evaluate_groups
from fourfold.analysis.mistakes import worst_mistakes
from fourfold.analysis.multilabel import evaluate_multilabel
from fourfold.analysis.selection import Intervals, Plans, select
from fourfold.api import reading
from fourfold.api.question import Question
from fourfold.api.report import Report
from fourfold.errors import InputError
from fourfold.inputs.arrays import SeveralLabelsError
from fourfold.inputs.check import check_rows
from fourfold.inputs.gather import gather
from fourfold.inputs.given import Given
from fourfold.inputs.grouping import group_rows
from fourfold.inputs.multilabel import check_multilabel
from fourfold.inputs.options import Column, Options, check_number
from fourfold.inputs.rows import Rows
from fourfold.inputs.tables import is_path
from fourfold.parallel import in_parallel
from fourfold.summaries.detached import Detached
from fourfold.summaries.summary import Summary

if TYPE_CHECKING:
    from fourfold.inputs.large_table import LargeTable


def evaluate(
    y_true: Column = None,
    y_pred: Column = None,
    y_score: Column = None,
    *,
    by: Column = None,
    metrics: Sequence[str] | None = None,
    intervals: Intervals = None,
    rules: Sequence[str] = (),
    sort_groups: Literal["worst", "name"] = "worst",
    mistakes: int = 0,
    multilabel: bool = False,
    resamples: int = 2000,
    seed: int = 0,
    **options: Unpack[Options],
) -> Report:
    """Every metric that the predictions allow, each with its interval.

    Args:
        y_true: The true classes.
        y_pred: The predicted classes.
        y_score: The positive class's score, or a column of scores for each class.
        by: One or more columns whose values form groups, each evaluated on its own.
        metrics: The metrics to report, in place of the usual ones.
        intervals: A method for each metric, as in `{"roc_auc": "delong"}`; one method for all
            that it suits; or False for none.
        rules: Requirements such as "recall >= 0.9", whose outcomes the report then holds.
        sort_groups: Worst first, or by name.
        mistakes: List this many of the rows that the model got most confidently wrong.
        multilabel: The columns of the matrices are independent labels. It is only needed where
            each row happens to have exactly one.
        resamples: For bootstrap intervals.
        seed: For bootstrap intervals.
        options: See `Options`.

    >>> report = evaluate([1, 1, 1, 0, 0], y_score=[0.9, 0.8, 0.3, 0.4, 0.1])
    >>> round(report["roc_auc"].value, 4), report.confusion.tp
    (0.8333, 2)
    """
    question = Question(options, metrics, intervals, rules, sort_groups, resamples, seed)
    check_number("mistakes", mistakes)
    columns = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}
    try:
        if multilabel:
            raise SeveralLabelsError
        with _gathered(columns, by, options) as given:
            if not isinstance(given, Given):
                from fourfold.api.large import answer_large

                return answer_large(question, given, mistakes)
        rows = check_rows(given, options)
    except SeveralLabelsError:
        if by is not None or mistakes:
            raise InputError(
                "`by` and `mistakes` do not apply to multilabel matrices. Leave them out."
            ) from None
        report = multilabel_report(
            y_true, y_pred, y_score, question.metrics, question.plans, options
        )
        return report.check(*question.rules)
    return answer(question, given, rows, mistakes)


def _gathered(
    columns: dict[str, Any], by: Column, options: Options
) -> "AbstractContextManager[Given | LargeTable]":
    data = options.get("data")
    columns = columns | reading.group_slots(by, data is not None)
    if not is_path(data):
        return nullcontext(gather(columns, options))
    from fourfold.inputs.files.spilling import gather_files

    return gather_files(columns, options)


def answer(question: Question, given: Given, rows: Rows, mistakes: int = 0) -> Report:
    asked = question.options, question.plans, question.metrics, question.also
    report = report_on(given, rows, *asked, by_name=question.by_name, mistakes=mistakes)
    return report.check(*question.rules)


def report_on(
    given: Given,
    rows: Rows,
    options: Options,
    plans: Plans,
    metrics: Sequence[str] | None = None,
    also: Iterable[str] = (),
    *,
    summary: Summary | None = None,
    by_name: bool = False,
    mistakes: int = 0,
) -> Report:
    selection = select(rows.schema, options, metrics, [*also, *plans.named])
    summary = summary or Summary(rows, traced=needs_tracing(selection))
    jobs: list[Callable[[], Any]] = [lambda: evaluate_summary(summary, selection, plans)]
    if columns := reading.group_columns(given):
        jobs.append(lambda: evaluate_groups(rows, group_rows(columns), selection, plans, by_name))
    # The groups take longest, so they stay on this thread, where Ctrl-C reaches them.
    *groups, whole = in_parallel(lambda job: job(), jobs[::-1])
    evaluation = replace(
        whole, provenance=reading.provenance_of(given), groups=next(iter(groups), None)
    )
    if mistakes:
        evaluation = replace(evaluation, mistakes=worst_mistakes(rows, int(mistakes), given.kept))
    return Report(
        evaluation, Detached(summary), reading.settings_of(options), reading.input_files(options)
    )


def multilabel_report(
    y_true: Column,
    y_pred: Column,
    y_score: Column,
    metrics: Sequence[str] | None,
    plans: Plans,
    options: Options,
) -> Report:
    given, schema, each_label = check_multilabel(y_true, y_pred, y_score, options)
    evaluation = evaluate_multilabel(schema, each_label, metrics, options, plans)
    return Report(
        replace(evaluation, provenance=reading.provenance_of(given)),
        None,
        reading.settings_of(options),
    )
