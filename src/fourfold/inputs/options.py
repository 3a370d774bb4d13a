"""The options that every call and command shares, declared once."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, TypeAlias, TypedDict

from fourfold.errors import InputError, suggestion
from fourfold.inputs.memory import parse_size

Column: TypeAlias = Any
"""A list, array, series or tensor; with `data`, also the name of a column."""

DEFAULT_THRESHOLD = 0.5
DEFAULT_CONFIDENCE_LEVEL = 0.95
COLUMN_OPTIONS = ("pred_confidence", "sample_weight", "frequency", "cluster")
TABLE_OPTIONS = ("truth_file", "id", "encoding", "sheet", "memory_limit")


class ReadingOptions(TypedDict, total=False):
    """Where the rows are, and how to read them."""

    data: Any
    """A data frame, a dict of columns, or one or more paths."""
    pred_confidence: Column
    """The probability of the predicted label."""
    logits: bool
    """The scores are logits. Thresholds stay probabilities."""
    score_label: Any
    """The class that a single score is for."""
    threshold: Any
    """Predict positive from this score up; 0.5 for probabilities unless named."""
    frequency: Column
    """How many identical rows each row stands for."""
    cluster: Column
    """Rows that share a value, such as one patient's, are not independent."""
    target_prevalence: float | None
    """Reweight two classes to the share of positives that is expected in use."""
    missing: Literal["error", "drop"]
    """Refuse rows with missing values, or drop and count them."""
    truth_file: Any
    """A second file that holds the truth."""
    id: str | None
    """The column that pairs the rows of two files."""
    encoding: str | None
    """The encoding of text files, if not UTF-8."""
    sheet: str | None
    """The sheet of a workbook."""
    memory_limit: str | int | None
    """For files, such as "1GB"; half of the machine's memory unless named."""


class RowOptions(ReadingOptions, total=False):
    """With the three that single functions spell out, because scikit-learn looks for them."""

    pos_label: Any
    """The positive class."""
    labels: Sequence[Any] | None
    """All classes, in order."""
    sample_weight: Column
    """Sampling weights: scaling them changes nothing."""


class MetricOptions(TypedDict, total=False):
    """The confidence level, and the settings of metrics that have any."""

    confidence_level: float
    """Of every interval; 0.95 unless named."""
    beta: float
    """For `fbeta`: recall counts beta times as much as precision."""
    k: int
    """For `top_k_accuracy`."""
    max_fpr: float
    """For `partial_auc`."""
    standardize: bool
    """For `partial_auc`: rescale so that guessing gets 0.5 and perfection 1."""
    clip: float | None
    """For `log_loss`: keep probabilities this far from 0 and 1."""
    bins: int
    """For `ece` and the binned calibration curve."""
    cost_fp: float | None
    """For `expected_cost`: the cost of a false positive."""
    cost_fn: float | None
    """For `expected_cost`: the cost of a false negative."""


class Options(RowOptions, MetricOptions, total=False):
    """How to read the rows, and how to measure them."""


_Rule: TypeAlias = tuple[Callable[[Any], bool], str]
_SHARE: _Rule = (lambda x: 0 < x < 1, "a number between 0 and 1, such as 0.95 for 95%")
_COST: _Rule = (lambda x: 0 <= x < math.inf, "a number from 0 up")
_NUMBER_RULES: dict[str, _Rule] = {
    "threshold": (lambda x: not math.isnan(x), "a number"),
    "target_prevalence": (_SHARE[0], "a number between 0 and 1, such as 0.02 for 2%"),
    "confidence_level": _SHARE,
    "beta": (lambda x: 0 < x < math.inf, "a number above 0"),
    "k": (lambda x: x >= 1 and x % 1 == 0, "a whole number from 1 up"),
    "max_fpr": (lambda x: 0 < x <= 1, "a number above 0 and at most 1"),
    "clip": (lambda x: 0 <= x < 0.5, "a small number, such as 1e-15"),
    "bins": (lambda x: 1 <= x <= 10_000 and x % 1 == 0, "a whole number from 1 to 10,000"),
    "cost_fp": _COST,
    "cost_fn": _COST,
    "step": (lambda x: 1e-6 <= x <= 1, "a number from 0.000001 to 1, such as 0.01"),
    "resamples": (lambda x: 20 <= x <= 1e6 and x % 1 == 0, "a whole number from 20 to 1,000,000"),
    "mistakes": (lambda x: x >= 0 and x % 1 == 0, "a whole number of rows"),
    "seed": (lambda x: x >= 0 and x % 1 == 0, "a whole number from 0 up"),
}


def check_number(name: str, value: Any) -> None:
    accepts, wanted = _NUMBER_RULES[name]
    if isinstance(value, bool) or not isinstance(value, Real) or not accepts(value):
        raise InputError(f"`{name}` is {value!r}, but it must be {wanted}.")


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise InputError(f"`{name}` is {value!r}. Choose from {', '.join(map(repr, choices))}.")


def refuse_options(options: Mapping[str, Any], names: Iterable[str], context: str) -> None:
    for name in names:
        if options.get(name) is not None:
            raise InputError(f"`{name}` is not for {context}.")


def check_options(options: Mapping[str, Any]) -> None:
    known = Options.__optional_keys__
    for name, value in options.items():
        if name not in known:
            raise InputError(f"There is no option {name!r}.{suggestion(name, known)}")
        if value is not None and name in _NUMBER_RULES:
            check_number(name, value)
        elif name == "missing":
            check_choice(name, value, ("error", "drop"))
        elif name == "memory_limit" and value is not None:
            parse_size(value)
