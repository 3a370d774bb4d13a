"""All batches so far. Only a report interprets them, so a late batch can change anything."""

from collections.abc import Container
from copy import deepcopy
from dataclasses import dataclass, field

from fourfold.errors import InputError
from fourfold.inputs.check import check_classes_so_far
from fourfold.inputs.columns import Origin
from fourfold.inputs.given import WEIGHT_ROLES, Given
from fourfold.inputs.options import RowOptions
from fourfold.inputs.vocabulary import Shape, Vocabulary, somewhere
from fourfold.inputs.weights import Weights
from fourfold.summaries.entries import Entries

_FEWEST_WORTH_MERGING = 1 << 16
_MOST_ENTRIES_PER_DISTINCT_ROW = 4
_ENTRIES_PER_PART = 64
"""What a part's own objects take, in entries, so that tiny batches are merged in time too."""


@dataclass(eq=False)
class Tally:
    options: RowOptions
    dropped: int = 0
    _vocabularies: dict[str, Vocabulary] = field(default_factory=dict)
    _shapes: dict[str, Shape] = field(default_factory=dict)
    _parts: list[Entries] = field(default_factory=list)
    _room: int = _FEWEST_WORTH_MERGING
    """How many more entries may come before the next merge."""

    def __bool__(self) -> bool:
        return bool(self._parts)

    @property
    def labels_seen(self) -> dict[str, Container[str]]:
        return {slot: known.code_of for slot, known in self._vocabularies.items()}

    def add(self, given: Given, weights: Weights | None) -> None:
        """Keeps a copy of the rows, or refuses them and changes nothing."""
        numbers = {slot: each for slot, each in given.numbers.items() if slot not in WEIGHT_ROLES}
        if self._parts:
            self._check_same_columns([*given.labels, *numbers], weights)
            vocabularies = {
                slot: known.including(given.labels[slot])
                for slot, known in self._vocabularies.items()
            }
            shapes = {slot: known.including(numbers[slot]) for slot, known in self._shapes.items()}
        else:
            vocabularies = {slot: Vocabulary.of(column) for slot, column in given.labels.items()}
            shapes = {slot: Shape.of(column) for slot, column in numbers.items()}
        if vocabularies != self._vocabularies:
            so_far = {slot: known.column(_origin(slot)) for slot, known in vocabularies.items()}
            check_classes_so_far(given, so_far, self.options)
        columns = {slot: known.codes(given.labels[slot]) for slot, known in vocabularies.items()}
        columns |= {slot: shape.values(numbers[slot]) for slot, shape in shapes.items()}
        self._vocabularies, self._shapes = vocabularies, shapes
        self._parts.append(Entries(columns, weights and deepcopy(weights)))
        self.dropped += given.dropped
        self._room -= len(given) + _ENTRIES_PER_PART
        if self._room < 0:
            self.compact()

    def _check_same_columns(self, slots: list[str], weights: Weights | None) -> None:
        def described(slots: list[str], weights: Weights | None) -> str:
            sampled = ["sample_weight"] if weights and weights.sampled else []
            return ", ".join(f"`{slot}`" for slot in sorted(slots + sampled))

        first = self._parts[0]
        now, before = described(slots, weights), described([*first.columns], first.weights)
        if now != before:
            raise InputError(
                f"These rows have {now}, but the earlier ones had {before}. Give every batch the "
                "same columns."
            )

    def compact(self) -> None:
        """Afterwards there are at most twice as many entries as distinct rows."""
        if not self._parts:
            return
        (entries,) = self._parts = [Entries.join(self._parts)]
        distinct = entries.distinct_scores()
        if 2 * distinct <= len(entries):
            (entries,) = self._parts = [entries.merged()]
            distinct = len(entries)
        # Since the entries at least double in between, all merging costs at most twice the last.
        self._room = max(
            _MOST_ENTRIES_PER_DISTINCT_ROW * distinct - len(entries), _FEWEST_WORTH_MERGING
        )

    def whole(self) -> tuple[Given, Weights | None]:
        """All rows, as if they had been given at once."""
        (entries,) = self._parts = [Entries.join(self._parts)]
        labels = {
            slot: known.column(_origin(slot), entries.columns[slot])
            for slot, known in self._vocabularies.items()
        }
        numbers = {
            slot: shape.column(_origin(slot), entries.columns[slot])
            for slot, shape in self._shapes.items()
        }
        return Given(labels, numbers), entries.weights


def _origin(slot: str) -> Origin:
    return Origin(slot, None, somewhere)
