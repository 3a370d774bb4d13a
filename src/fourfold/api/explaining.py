"""`explain` and `advise`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack, get_args

from fourfold.api import reading
from fourfold.api.evaluating import evaluate
from fourfold.api.explained import Advice, Explained
from fourfold.api.matrix import Confusion
from fourfold.errors import InputError
from fourfold.explanations import examples
from fourfold.explanations.advice import guidance_for
from fourfold.explanations.findings import RARE
from fourfold.explanations.from_rates import explain_from_rates
from fourfold.explanations.lookup import is_confusion
from fourfold.explanations.situation import Costlier, Need, Situation
from fourfold.inputs.options import Column, Options, RowOptions, check_choice, check_options
from fourfold.metrics.catalog import find, parse_number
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
    settings = _given(**options)
    columns = _given(y_true=y_true, y_pred=y_pred, y_score=y_score, data=settings.pop("data", None))
    counts = _given(tp=tp, fp=fp, fn=fn, tn=tn)
    rates = _given(
        precision=precision, recall=recall, specificity=specificity, prevalence=prevalence
    )
    if sum(map(bool, (columns, counts, rates))) > 1:
        raise InputError(
            "Give only one of these: predictions, the four counts, or metrics such as `recall`."
        )
    if columns:
        return _on_rows(metric, columns | settings, lang)
    _refuse_without_rows(settings.keys() & _OF_ROWS)
    if counts:
        return _on_counts(metric, counts, settings, lang)
    if not rates:
        return _on_example(metric, settings, lang)
    return _on_rates(metric, rates, settings, lang)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _refuse_without_rows(names: Collection[str]) -> None:
    if names:
        raise InputError(f"`{min(names)}` needs predictions. Give those, or leave it out.")


def _share(name: str, value: Any) -> float:
    share = parse_number(value) if isinstance(value, str) else value
    is_number = isinstance(share, Real) and not isinstance(share, bool)
    if not is_number or not 0 <= float(share) <= 1:
        raise InputError(f"`{name}` is {value!r}, but it must be from 0 to 1, such as 0.9 or 90%.")
    if name == "prevalence" and share in (0, 1):
        raise InputError(
            f"`prevalence` is {value!r}, which leaves one class. Give a share between."
        )
    return float(share)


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
    shares = {rate: _share(rate, value) for rate, value in rates.items()}
    return Explained(explain_from_rates(metric, shares), lang)


def _on_example(name: str, settings: dict[str, Any], lang: str) -> Explained:
    settings = examples.SETTINGS | settings
    example = examples.example_for("accuracy" if is_confusion(name) else name, settings)
    found = _on_rows(name, example.arguments | settings, lang)._explanation
    working = replace(found.working, tables=[*example.tables, *found.working.tables])
    basis = [say("This is a small made-up example."), *found.basis]
    return Explained(replace(found, basis=basis, working=working), lang)


def advise(
    y_true: Column = None,
    y_pred: Column = None,
    y_score: Column = None,
    *,
    need: Need | None = None,
    costlier: Costlier | None = None,
    prevalence_differs: bool = False,
    prevalence: float | str | None = None,
    lang: str = "en",
    **options: Unpack[Options],
) -> Advice:
    """Which metrics to lead with and which to distrust, and why. Predictions are optional.

    Args:
        y_true: The true classes.
        y_pred: The predicted classes.
        y_score: The positive class's score, or a column of scores for each class.
        need: What the model is used for: "labels", "ranking" or "probabilities". Unless named,
            labels if you say what errors cost, and otherwise the most that the predictions offer.
        costlier: Which error costs more: "fp", "fn" or "equal". `cost_fp` and `cost_fn` say it too.
        prevalence_differs: The classes' shares will differ in use. If you know the share of
            positives to come, give `target_prevalence` instead.
        prevalence: The share of positives, where there are no predictions to count it in.
        lang: "en", "uk" or "ru".
        options: See `Options`.

    >>> advice = advise(need="labels", costlier="fn", prevalence="2%")
    >>> advice.lead, advice.distrust[0]
    (('recall', 'precision'), 'accuracy')
    """
    check_options(options)
    check_lang(lang)
    if need is not None:
        check_choice("need", need, get_args(Need))
    check_choice("prevalence_differs", prevalence_differs, (False, True))
    settings = _given(**options)
    costs, costlier = _costs(settings, costlier)
    columns = _given(y_true=y_true, y_pred=y_pred, y_score=y_score, data=settings.pop("data", None))
    situation = Situation(
        need or "labels",
        need is None,
        costlier,
        costs,
        # Figures at the target prevalence are already those to expect in use.
        prevalence_differs and not (columns and "target_prevalence" in settings),
    )
    if columns:
        if prevalence is not None:
            raise InputError(
                "The predictions have a `prevalence` of their own. For another, give "
                "`target_prevalence`."
            )
        evaluation = evaluate(**columns, **settings)._evaluation
        if costs and evaluation.schema.positive is None:
            evaluation.schema.classes.require_positive("`cost_fp` or `cost_fn`")
        return Advice(guidance_for(situation, evaluation), lang, reading.input_files(options))
    _refuse_without_rows(settings.keys() - {"cost_fp", "cost_fn"})
    if prevalence is not None:
        share = _share("prevalence", prevalence)
        situation = replace(situation, prevalence=share, is_imbalanced=min(share, 1 - share) < RARE)
    return Advice(guidance_for(situation, None), lang)


def _costs(
    settings: Mapping[str, Any], costlier: Costlier | None
) -> tuple[tuple[float, float] | None, Costlier | None]:
    if costlier is not None:
        check_choice("costlier", costlier, get_args(Costlier))
    if not settings.keys() & {"cost_fp", "cost_fn"}:
        return None, costlier
    named = find("expected_cost", settings).settings
    cost_fp, cost_fn = named["cost_fp"], named["cost_fn"]
    implied: Costlier = "equal" if cost_fp == cost_fn else "fp" if cost_fp > cost_fn else "fn"
    if costlier not in (None, implied):
        raise InputError(
            f"`costlier` is {costlier!r}, but `cost_fp` is {cost_fp:g} and `cost_fn` is "
            f"{cost_fn:g}. Give one or the other."
        )
    return (cost_fp, cost_fn), implied
