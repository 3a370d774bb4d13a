"""`explain`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from fourfold.api.evaluating import evaluate
from fourfold.api.explained import Explained
from fourfold.api.matrix import Confusion
from fourfold.api.stated import as_share, refuse_without_rows, stated
from fourfold.errors import InputError
from fourfold.explanations import examples
from fourfold.explanations.from_rates import explain_from_rates
from fourfold.explanations.lookup import is_confusion
from fourfold.inputs.options import Column, Options, RowOptions, check_options
from fourfold.metrics.catalog import find
from fourfold.phrases import say
from fourfold.render.translation import check_lang

_OF_ROWS = RowOptions.__optional_keys__ - {"threshold", "target_prevalence"}


def explain(
    metric: str,
    y_true: Column = None,
    y_pred: Column = None,
    y_score: Column = None,
    *,
    tp: int | None = None,
    fp: int | None = None,
    fn: int | None = None,
    tn: int | None = None,
    precision: float | str | None = None,
    recall: float | str | None = None,
    specificity: float | str | None = None,
    prevalence: float | str | None = None,
    lang: str = "en",
    **options: Unpack[Options],
) -> Explained:
    """What a metric asks, how it is worked out, how to read it, and when it misleads.

    It works on predictions, on the four counts, on other metrics or, given none of those, on a
    small example.

    Args:
        metric: A key or synonym, or "confusion" for the matrix and its two types of error.
        y_true: The true classes.
        y_pred: The predicted classes.
        y_score: The positive class's score, or a column of scores for each class.
        tp, fp, fn, tn: The four counts.
        precision, recall, specificity, prevalence: Shares such as 0.9 or "90%". The last three
            together give any metric of labels.
        lang: "en", "uk" or "ru".
        options: See `Options`.

    >>> found = explain("f1", precision=0.9, recall="80%")
    >>> found.steps[-1].arithmetic, round(found.value, 4)
    ('2 x 0.9 x 0.8 / (0.9 + 0.8)', 0.8471)
    """
    check_options(options)
    check_lang(lang)
    settings = stated(**options)
    columns = stated(y_true=y_true, y_pred=y_pred, y_score=y_score, data=settings.pop("data", None))
    counts = stated(tp=tp, fp=fp, fn=fn, tn=tn)
    rates = stated(
        precision=precision, recall=recall, specificity=specificity, prevalence=prevalence
    )
    if sum(map(bool, (columns, counts, rates))) > 1:
        raise InputError(
            "Give only one of these: predictions, the four counts, or metrics such as `recall`."
        )
    if columns:
        return _on_rows(metric, columns | settings, lang)
    refuse_without_rows(settings.keys() & _OF_ROWS)
    if counts:
        return _on_counts(metric, counts, settings, lang)
    if not rates:
        return _on_example(metric, settings, lang)
    return _on_rates(metric, rates, settings, lang)


def _is_in_catalog(name: str) -> bool:
    return not (is_confusion(name) or examples.is_of_multilabel(name))


def _on_rows(name: str, arguments: dict[str, Any], lang: str) -> Explained:
    metrics = ["accuracy" if is_confusion(name) else name]
    if _is_in_catalog(name) and (metric := find(name, arguments)).needs != "labels":
        if "y_pred" in arguments and not arguments.keys() & {"y_score", "pred_confidence", "data"}:
            # As in the single functions, the scores may come second.
            arguments["y_score"] = arguments.pop("y_pred")
        if metric.key == "log_loss":
            metrics.append("roc_auc")  # It leaves the scores in order, and so the costliest rows.
    return evaluate(**arguments, metrics=metrics).explain(name, lang=lang)


def _on_counts(
    name: str, counts: Mapping[str, int], settings: dict[str, Any], lang: str
) -> Explained:
    if len(counts) < 4:
        raise InputError("Give all four of `tp`, `fp`, `fn` and `tn`.")
    metric = find(name, settings) if _is_in_catalog(name) else None
    if not (is_confusion(name) or (metric and metric.needs == "labels")):
        raise InputError(
            f"{name!r} does not follow from four counts. Give the predictions, or nothing for an "
            "example."
        )
    # Net benefit takes a threshold as its trade-off, though the counts are made already.
    trade_off = {}
    if metric and "threshold" in metric.settings.keys() & settings.keys():
        trade_off = {"threshold": settings.pop("threshold")}
    report = Confusion.from_counts(**counts).report(metrics=["accuracy"], **settings)
    return replace(report, _settings=settings | trade_off).explain(name, lang=lang)


def _on_rates(
    name: str, rates: Mapping[str, Any], settings: dict[str, Any], lang: str
) -> Explained:
    if not _is_in_catalog(name):
        raise InputError(f"{name!r} does not follow from other metrics. Leave `{min(rates)}` out.")
    metric = find(name, settings)
    if unused := settings.keys() - metric.settings.keys():
        raise InputError(
            f"`{min(unused)}` has no part in {metric.key} from other metrics. Leave it out."
        )
    shares = {rate: as_share(rate, value) for rate, value in rates.items()}
    return Explained(explain_from_rates(metric, shares), lang)


def _on_example(name: str, settings: dict[str, Any], lang: str) -> Explained:
    settings = examples.SETTINGS | settings
    example = examples.example_for("accuracy" if is_confusion(name) else name, settings)
    found = _on_rows(name, example.arguments | settings, lang)._explanation
    working = replace(found.working, tables=[*example.tables, *found.working.tables])
    basis = [say("This is a small made-up example."), *found.basis]
    return Explained(replace(found, basis=basis, working=working), lang)
