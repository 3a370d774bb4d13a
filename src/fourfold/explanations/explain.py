"""A metric of a report, explained on the report's own numbers."""

from collections.abc import Iterator
from dataclasses import replace

from fourfold.analysis.evaluation import Evaluation
from fourfold.explanations import class_steps, multilabel_steps, reading
from fourfold.explanations.explanation import Explanation, Working
from fourfold.explanations.label_steps import formula_of
from fourfold.explanations.score_words import AT_A_THRESHOLD, AVERAGE_WORDS
from fourfold.explanations.words import Words
from fourfold.explanations.working import Subject, way_of, working_of
from fourfold.metrics.availability import headline
from fourfold.metrics.averages import AreaAverage, CountAverage
from fourfold.metrics.catalog import WHOLE_MATRIX_KEYS, find
from fourfold.metrics.count_metrics import CountMetric, Proportion
from fourfold.metrics.metric import Metric
from fourfold.metrics.operating_points import OperatingPoint
from fourfold.metrics.rank_metrics import Area
from fourfold.metrics.table_metrics import TableMetric
from fourfold.phrases import joined, say, say_count
from fourfold.summaries.summary import Summary

_WITHOUT_METRIC = ("confusion", *WHOLE_MATRIX_KEYS)
"""What can be explained, though the catalog does not hold it."""


def explain_metric(
    key: str, evaluation: Evaluation, summary: Summary | None, *, with_rows: bool = False
) -> Explanation:
    """`key` is "confusion" or any key of the evaluation. Single rows show only `with_rows`."""
    if key in _WITHOUT_METRIC:
        return _without_metric(key, evaluation)
    about, estimate, schema = evaluation.about[key], evaluation.metrics.get(key), evaluation.schema
    is_per_row = key.endswith("_samples")
    metric = find(key.removesuffix("_samples"), about.settings)
    if estimate is None or is_per_row:
        working = Working() if is_per_row else _class_by_class(metric, evaluation)
    else:
        metric = headline(metric, schema) or metric
        working = working_of(Subject(metric, estimate.value, evaluation, summary, with_rows))
    words = words_of(metric, schema.positive is not None)
    if is_per_row:
        words = _varied(words, AVERAGE_WORDS["samples"])
    return Explanation(
        key,
        about.title,
        words.question,
        words.formula,
        [joined(_basis(evaluation, metric.needs == "labels"), " ")],
        working,
        estimate,
        evaluation.confidence_level,
        [
            *(reading.in_plain_words(words, estimate) if estimate else ()),
            reading.range_of(metric, schema.size),
            *reading.without_skill(metric, about.without_skill),
        ],
        [words.misleads, *words.mix_ups],
    )


def words_of(metric: Metric, has_positive: bool) -> Words:
    if isinstance(metric, OperatingPoint):
        words = words_of(metric.base, True)
        return replace(_varied(words, AT_A_THRESHOLD), reading=words.reading)
    if isinstance(metric, CountAverage | AreaAverage):
        if metric.key == "balanced_accuracy":
            return replace(
                reading.words_for(metric), formula=say("the mean of the classes' recalls")
            )
        return _averaged(metric)
    words = reading.words_for(metric)
    if isinstance(metric, CountMetric | TableMetric):
        return replace(words, formula=formula_of(metric, has_positive))
    return words


def _averaged(metric: CountAverage | AreaAverage) -> Words:
    plain, way = reading.words_for(metric.base), way_of(metric)
    words, read = _varied(plain, AVERAGE_WORDS[way]), plain.reading
    # Only the reading of a share carries over to a mean of shares.
    if read is None or way == "micro" or not isinstance(metric.base, Proportion | Area):
        return words
    return replace(
        words,
        reading=lambda value: say("On average over the classes: {reading}", reading=read(value)),
    )


def _varied(words: Words, form: Words) -> Words:
    """Without the reading, which is of one class's plain value."""
    return Words(
        joined([words.question, form.question], " "),
        form.misleads,
        formula=form.formula or words.formula,
        mix_ups=(words.misleads,),
    )


def _class_by_class(metric: Metric, evaluation: Evaluation) -> Working:
    if isinstance(metric, CountMetric) and evaluation.table is not None:
        return class_steps.each_class(metric, evaluation.table, evaluation.schema.classes.names)
    return class_steps.class_table(evaluation, metric.title, evaluation.per_class[metric.key].value)


def _without_metric(key: str, evaluation: Evaluation) -> Explanation:
    words, estimate, schema = reading.WORDS[key], evaluation.metrics.get(key), evaluation.schema
    working = Working()
    if key != "confusion":
        working = multilabel_steps.whole_working(key, evaluation)
    elif evaluation.table is not None:
        working = class_steps.confusion_working(
            evaluation.table, schema.classes.names, schema.positive
        )
    return Explanation(
        key,
        say("Confusion matrix") if estimate is None else evaluation.about[key].title,
        words.question,
        words.formula,
        [joined(_basis(evaluation, True), " ")],
        working,
        estimate,
        evaluation.confidence_level,
        [] if estimate is None else [*reading.in_plain_words(words, estimate)],
        [words.misleads, *words.mix_ups],
    )


def _basis(evaluation: Evaluation, uses_labels: bool) -> Iterator[str]:
    schema = evaluation.schema
    yield say_count("On {count:,} row.", "On {count:,} rows.", evaluation.rows)
    if schema.positive is not None:
        yield say("The positive class is '{label}'.", label=schema.classes.names[schema.positive])
    if uses_labels and schema.threshold is not None:
        yield say(
            "A row is flagged, or predicted positive, when its score >= {threshold!r}.",
            threshold=schema.threshold,
        )
    elif uses_labels and schema.positive is not None:
        yield say("To flag a row is to predict it positive.")
    if schema.target_prevalence is not None:
        yield say(
            "All figures, the counts too, are reweighted to a prevalence of {share:.4g}.",
            share=schema.target_prevalence,
        )
    elif schema.sampled:
        yield say("Counts are sums of sampling weights.")
