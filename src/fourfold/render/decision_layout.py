"""The sections of a comparison, of a chosen threshold, and of tables over thresholds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from fourfold.analysis.comparison import Compared, Difference
from fourfold.analysis.evaluation import Evaluation
from fourfold.analysis.thresholds import Choice
from fourfold.explanations.notes import notes_on
from fourfold.numeric import Array
from fourfold.phrases import joined, say
from fourfold.render.document import (
    Grid,
    Paragraph,
    Section,
    amount,
    interval,
    interval_heading,
    listed,
    number,
    p_value,
    shortened,
    shortened_apart,
)
from fourfold.render.report_layout import requirements, title
from fourfold.summaries.counts import CELLS

_MOST_TABLE_ROWS = 120
_SHORT_NAMES = {
    "thresholds": "threshold",
    "specificity": "spec.",
    "precision": "prec.",
    "accuracy": "acc.",
}


def comparison_sections(compared: Compared) -> Iterator[Section]:
    first = next(iter(compared.models.values()))
    cuts = [
        say("{threshold!r} for '{model}'", threshold=each.schema.threshold, model=name)
        for name, each in zip(
            shortened_apart(compared.models), compared.models.values(), strict=True
        )
        if each.schema.threshold is not None
    ]
    yield Paragraph(
        [title(first), *([say("Thresholds: {cuts}.", cuts=joined(cuts))] if cuts else [])]
    )
    for _, same_pair in groupby(compared.pairs, lambda pair: (pair.baseline, pair.model)):
        pairs = list(same_pair)
        yield Paragraph(list(_verdict(pairs, first)), "lead")
        yield _differences(pairs, compared)
    reasons = [
        say(
            "{metric} has no test: {reason}.",
            metric=first.about[pair.metric].title,
            reason=pair.reason,
        )
        for pair in compared.pairs
        if pair.reason
    ]
    notes: dict[str, list[str]] = {}
    for name, each in compared.models.items():
        for note in notes_on(each):
            notes.setdefault(note.text, []).append(f"'{name}'")
    items = [
        text
        if len(names) == len(compared.models)
        else say("{models}: {note}", models=joined(names), note=text)
        for text, names in notes.items()
    ]
    yield from listed(say("Notes"), [*dict.fromkeys(reasons), *items])
    if methods := dict.fromkeys(pair.method for pair in compared.pairs if pair.method):
        lines = [say("Tests: {methods}.", methods=joined(methods, "; "))]
        if len(compared.models) > 2:
            lines.append(say("P is adjusted for the number of pairs, by Holm's method."))
        yield Paragraph(lines, "aside")
    yield from requirements(compared.requirements)


def _verdict(pairs: Sequence[Difference], first: Evaluation) -> Iterator[str]:
    baseline, model = pairs[0].baseline, pairs[0].model
    for winner, loser in ((model, baseline), (baseline, model)):
        if won := [first.about[pair.metric].title for pair in pairs if pair.better == winner]:
            yield say(
                "'{winner}' is better than '{loser}' on: {metrics}.",
                winner=winner,
                loser=loser,
                metrics=joined(won),
            )
    judged = [pair for pair in pairs if first.about[pair.metric].better]
    unclear = [first.about[pair.metric].title for pair in judged if pair.better is None]
    if len(unclear) == len(pairs):
        yield say(
            "These rows cannot tell '{model}' and '{baseline}' apart.",
            model=model,
            baseline=baseline,
        )
    elif unclear:
        yield say("These rows cannot tell them apart on: {metrics}.", metrics=joined(unclear))


def _differences(pairs: Sequence[Difference], compared: Compared) -> Grid:
    names = pairs[0].baseline, pairs[0].model
    first, rows = compared.models[names[0]], []
    for pair in pairs:
        values = [number(compared.models[name].metrics[pair.metric].value) for name in names]
        chance = "" if math.isnan(pair.p_adjusted) else p_value(pair.p_adjusted)
        gap = number(pair.difference, sign="+")
        rows.append(
            [
                first.about[pair.metric].title,
                *values,
                gap,
                interval(pair.low, pair.high, sign="+"),
                chance,
            ]
        )
    header = [
        "",
        *shortened_apart(names, 10),
        say("change"),
        interval_heading(first.confidence_level),
        "P",
    ]
    return Grid(None, header, rows, "lrrvrr")


def choice_sections(choice: Choice, evaluation: Evaluation) -> Iterator[Section]:
    objective = evaluation.about[choice.objective].title
    lines = [
        say(
            "The best threshold by {metric} is {threshold!r}.",
            metric=objective,
            threshold=choice.threshold,
        )
    ]
    if choice.constraints:
        lines.append(say("It meets: {rules}.", rules=joined(choice.constraints, "; ")))
    if choice.flags_nothing:
        lines.append(say("It lies above every score: predicting nothing positive is best."))
    yield Paragraph(lines, "lead")
    if choice.resamples:
        rows = [
            [
                evaluation.about[key].title,
                number(evaluation.metrics[key].value),
                number(left_out.value),
                interval(left_out.low, left_out.high),
            ]
            for key, left_out in choice.out_of_bag.items()
        ]
        spread = say("{level:g}% of resamples", level=100 * evaluation.confidence_level)
        rows.append(
            [
                say("Threshold"),
                number(choice.threshold),
                "",
                interval(choice.threshold_low, choice.threshold_high),
            ]
        )
        yield Grid(None, ["", say("these rows"), say("out of bag"), spread], rows, "lrvr")
        yield Paragraph(list(_out_of_bag_legend(choice)), "aside")


def _out_of_bag_legend(choice: Choice) -> Iterator[str]:
    yield say(
        "A threshold looks best on the rows that chose it, as in the report below. Out of bag, it "
        "was chosen on each of {resamples:,} resamples and scored on the rows left out.",
        resamples=choice.resamples,
    )
    if choice.constraints_held is not None:
        yield say(
            "On those rows the constraints held {share:.0%} of the time.",
            share=choice.constraints_held,
        )


def column_sections(columns: Mapping[str, Array], heading: str) -> Iterator[Section]:
    """Only as many columns and rows as suit a terminal."""
    length = len(next(iter(columns.values())))
    names = list(columns)[:9]
    stride = -(-length // _MOST_TABLE_ROWS) or 1

    def cell(name: str, value: float) -> str:
        if name in (*CELLS, "rows", "positives"):
            return amount(value)
        if math.isnan(value):
            return "-"
        return f"{value:.6g}" if name == "thresholds" else number(value, 3)

    rows = [
        list(map(cell, names, row))
        for row in zip(*(columns[name][::stride].tolist() for name in names), strict=True)
    ]
    header = [shortened(_SHORT_NAMES.get(name, name), 11) for name in names]
    yield Grid(heading, header, rows, "r" * len(names))
    if stride > 1 or len(names) < len(columns):
        yield Paragraph(
            [
                say(
                    "JSON and CSV have all {rows:,} rows and {columns} columns.",
                    rows=length,
                    columns=len(columns),
                )
            ],
            "aside",
        )
