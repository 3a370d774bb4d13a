"""The threshold slider. Every figure is worked out and worded here; the script only swaps text."""

import math
from dataclasses import dataclass

from fourfold.analysis.stops import STOP_METRICS, figures_at, round_steps, slider_stops, span_of
from fourfold.analysis.subjects import Model, subjects_of
from fourfold.errors import InputError
from fourfold.phrases import say
from fourfold.render.class_layout import SHORT_TITLES, sides
from fourfold.render.document import Grid, amount, number
from fourfold.render.translation import translate
from fourfold.summaries.counts import CELLS

_PRINTED_ROWS = 10
_PRINTED_METRICS = ("precision", "recall", "specificity", "f1")


@dataclass(frozen=True)
class Slider:
    texts: dict[str, list[str]]
    """The threshold, each cell and each metric at every stop."""
    bars: dict[str, list[float]]
    start: int
    titles: dict[str, str]
    truths: list[str]
    predictions: list[str]
    table: Grid
    """A few of the stops, for print and for readers without JavaScript."""


def slider_of(model: Model, lang: str) -> Slider | None:
    schema = model.evaluation.schema
    if schema.positive is None:
        return None
    try:
        (subject,), _ = subjects_of({"": model}, "scores", None)
    except InputError:
        return None
    own = schema.threshold
    columns = figures_at(subject.ranking, slider_stops(subject.ranking, own))
    figures = {name: values.tolist() for name, values in columns.items()}
    stops, titles = figures["thresholds"], {metric.key: metric.title for metric in STOP_METRICS}
    texts = {
        "threshold": [repr(stop).removesuffix(".0") for stop in stops],
        **{cell: [translate(amount(count), lang) for count in figures[cell]] for cell in CELLS},
        **{key: [translate(number(value), lang) for value in figures[key]] for key in titles},
    }
    start = len(stops) // 2 if own is None else stops.index(own)
    coarse = set(round_steps(span_of(subject.ranking), _PRINTED_ROWS).tolist())
    printed = [at for at, stop in enumerate(stops) if stop in coarse]
    return Slider(
        texts,
        {
            key: [0 if math.isnan(value) else round(value, 3) for value in figures[key]]
            for key in titles
        },
        start,
        dict(titles),
        *sides(schema.classes.names, schema.positive),
        _table(texts, sorted({start, *printed})),
    )


def _table(texts: dict[str, list[str]], shown: list[int]) -> Grid:
    names = ("threshold", *CELLS, *_PRINTED_METRICS)
    header = [
        say("Threshold"),
        *map(str.upper, CELLS),
        *map(SHORT_TITLES.__getitem__, _PRINTED_METRICS),
    ]
    return Grid(
        None,
        header,
        [[texts[name][at] for name in names] for at in shown],
        "v".ljust(len(names), "r"),
    )
