"""The four counts of one class against the rest."""

from collections.abc import Callable
from dataclasses import dataclass

from fourfold.numeric import Values

CELLS = ("tp", "fp", "fn", "tn")


@dataclass(eq=False)
class Counts:
    """Each may be an array: over classes, thresholds, groups or bootstrap replicates."""

    tp: Values
    fp: Values
    fn: Values
    tn: Values

    @property
    def positives(self) -> Values:
        return self.tp + self.fn

    @property
    def negatives(self) -> Values:
        return self.fp + self.tn

    @property
    def flagged(self) -> Values:
        return self.tp + self.fp

    @property
    def cleared(self) -> Values:
        return self.fn + self.tn

    @property
    def total(self) -> Values:
        return self.positives + self.negatives

    @property
    def cells(self) -> tuple[Values, Values, Values, Values]:
        return self.tp, self.fp, self.fn, self.tn

    def sum_of(self, cells: tuple[str, ...]) -> Values:
        total = getattr(self, cells[0])
        for cell in cells[1:]:
            total = total + getattr(self, cell)
        return total

    def apply(self, function: Callable[[Values], Values]) -> "Counts":
        return Counts(*map(function, self.cells))

    def at(self, index: Values) -> "Counts":
        """Entries along the last axis."""
        if isinstance(index, int) and self.tp.ndim == 1:  # Scalars compute faster than 0-d arrays.
            return Counts(self.tp[index], self.fp[index], self.fn[index], self.tn[index])
        return self.apply(lambda count: count[..., index])

    def without_skill(self) -> "Counts":
        """What guessing gives, for a model that flags as many rows as this one."""
        share = self.flagged / self.total
        tp, fp = self.positives * share, self.negatives * share
        return Counts(tp, fp, self.positives - tp, self.negatives - fp)
