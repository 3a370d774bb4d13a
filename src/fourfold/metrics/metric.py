"""What every metric has."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from fourfold.inputs.rows import Schema
from fourfold.numeric import Array, Values
from fourfold.phrases import Phrase, say
from fourfold.summaries.ranking import Task
from fourfold.summaries.summary import Summary

Needs: TypeAlias = Literal["labels", "scores", "probabilities"]
Of: TypeAlias = int | slice | None
"""Which value of a metric: the headline (None), one class's, or each class's (EACH)."""
EACH = slice(None)

NO_WEIGHT = say("no row has any weight")
NO_POSITIVES = say("no row is truly of this class (TP + FN = 0)")
NO_NEGATIVES = say("every row is truly of this class (FP + TN = 0)")


@dataclass(frozen=True, eq=False, kw_only=True)
class Metric:
    key: str
    title: Phrase
    synonyms: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0.0, 1.0)
    better: Literal["higher", "lower"] | None = "higher"
    depends_on_prevalence: bool = True
    settings: Mapping[str, float] = field(default_factory=dict)
    """The options that it was made with."""

    needs: ClassVar[Needs] = "labels"
    has_class_values: ClassVar[bool] = False

    @abstractmethod
    def value(self, summary: Summary, of: Of = None) -> Values:
        """NaN where it is undefined."""

    @abstractmethod
    def reason(self, summary: Summary, of: Of = None) -> Phrase | Array:
        """Why the value is not finite, wherever it is not."""

    def without_skill(self, summary: Summary) -> float | None:
        """What a model that knows only the classes' shares would get."""
        return None

    def tasks(self) -> list[Task]:
        """What it asks of a ranking, so that one pass can serve all metrics."""
        return []

    def is_available(self, schema: Schema) -> bool:
        if self.needs == "labels":
            return schema.has_labels
        return (
            schema.has_probabilities if self.needs == "probabilities" else schema.scale is not None
        )


def class_of(summary: Summary, of: Of) -> int | slice:
    """The headline of a metric of one class is the positive class's."""
    if of is None:
        assert summary.schema.positive is not None
        return summary.schema.positive
    return of


def first_that_holds(cases: Iterable[tuple[Values, Phrase]], otherwise: Phrase) -> Array:
    """For each entry, the phrase of the first condition that holds there."""
    conditions, phrases = zip(*cases, strict=True)
    choices = np.array([*phrases, otherwise], object)
    return np.asarray(choices[np.select(conditions, range(len(phrases)), len(phrases)), ...])
