"""The classes of a problem, and the evidence that they are settled from."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from fourfold.errors import InputError, quoted
from fourfold.inputs.spelling import label_key, label_text
from fourfold.numeric import lazy


class LabelError(InputError):
    """It is about some labels, the rarest of which whoever holds the rows can point to."""

    labels: Collection[str] = ()

    def about(self, labels: Collection[str]) -> "LabelError":
        self.labels = labels
        return self


class UnnamedColumnsError(InputError):
    """Several score columns are not the classes', so they may be several models'."""


class Evidence(NamedTuple):
    """All that the classes are settled from. It holds no rows, so it serves data of any size."""

    truth: tuple[str, ...]
    predicted: tuple[str, ...] = ()
    levels: tuple[str, ...] | None = None
    ordered: bool = False
    held_as_text: bool = False
    score_count: int = 0
    score_names: tuple[str, ...] | None = None
    declared: tuple[str, ...] | None = None
    positive: str | None = None
    score_label: str | None = None
    as_scikit_learn: bool = False
    """A single function's caller may be `make_scorer`, which has its own idea of the score."""


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    positive: int | None = None
    grades: tuple[float, ...] | None = None
    """Where each class lies on a scale, if they have one."""
    scored: tuple[int, ...] = ()
    """The class that each score column is for."""

    @lazy
    def _index_of_key(self) -> dict[str, int]:
        return {label_key(name): index for index, name in enumerate(self.names)}

    def find(self, label: Any) -> int | None:
        return self._index_of_key.get(label_key(label_text(label) or ""))

    def index(self, label: Any) -> int:
        if (index := self.find(label)) is None:
            raise InputError(f"There is no class {label!r}. The classes are {quoted(self.names)}.")
        return index

    def require_positive(self, purpose: str) -> int:
        if self.positive is not None:
            return self.positive
        if len(self.names) > 2:
            raise InputError(
                f"{purpose} needs two classes, but there are {len(self.names):,}: "
                f"{quoted(self.names)}. Evaluate one class against the rest."
            )
        raise unclear_positive(self.names, purpose)


def unclear_positive(names: tuple[str, ...], purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs a positive class, and it is not clear which of {quoted(names)} that is. "
        "Name it with `pos_label`."
    )
