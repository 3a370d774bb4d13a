"""A short cut for a training loop's batches: bare arrays or tensors, each just like the last.

On a few hundred rows the general way in costs twenty times as much as this. So a batch that it
could not refuse is only copied, and goes that way later, together with many others.
"""

import sys
from collections.abc import Container, Mapping
from math import isnan
from typing import Any

import numpy as np

from fourfold.inputs.libraries import is_bfloat16, is_from
from fourfold.inputs.spelling import label_text
from fourfold.numeric import Array

_SLOTS = ("y_true", "y_pred", "y_score")
_MOST_ROWS = 1 << 16


class _Tray:
    """For one column: what its batches must be like, and the bytes of those that are waiting."""

    def __init__(self, example: Any) -> None:
        self.holder, self.dtype = type(example), example.dtype
        self.row_shape, self._is_bfloat16 = tuple(example.shape[1:]), is_bfloat16(example)
        self.stored = self.array(example[:0]).dtype
        self.labels: Array | None = None
        self._span: tuple[int, int] | None = None
        """Of labels that are whole numbers without a gap."""
        self.waiting = bytearray()

    def array(self, column: Any) -> Array:
        if self._is_bfloat16:
            column = column.float()
        values: Array = column if self.holder is np.ndarray else column.numpy(force=True)
        return values

    def allow(self, labels: Array) -> None:
        self.labels = labels
        if labels.dtype.kind in "biu" and labels.item(-1) - labels.item(0) == len(labels) - 1:
            self._span = labels.item(0), labels.item(-1)

    def checked(self, column: Any) -> Array | None:
        """None unless the column is plainly like the example."""
        if type(column) is not self.holder or column.dtype != self.dtype:
            return None
        values = self.array(column)
        if (
            not values.ndim
            or not 0 < len(values) <= _MOST_ROWS
            or values.shape[1:] != self.row_shape
        ):
            return None
        # argmin skips the set-up of a reduction, and it too finds NaN.
        if self._span is not None:
            low, high = self._span
            fits = low <= values.item(values.argmin()) and values.item(values.argmax()) <= high
        elif self.labels is not None:
            nearest = self.labels.take(self.labels.searchsorted(values), mode="clip")
            fits = nearest.tobytes() == values.tobytes()
        else:
            fits = not isnan(values.item(values.argmin()))
        return values if fits else None

    def emptied(self) -> Any:
        values = np.frombuffer(self.waiting, self.stored).reshape(-1, *self.row_shape)
        self.waiting = bytearray()
        # As a tensor again, since thresholds apply in the scores' own precision.
        return sys.modules["torch"].from_numpy(values).bfloat16() if self._is_bfloat16 else values


class Inbox:
    def __init__(self) -> None:
        self._trays: list[_Tray | None] = []
        self._rows, self.is_full = 0, False

    def expect(self, accepted: Mapping[str, Any], seen: Mapping[str, Container[Any]]) -> None:
        """Once emptied, take batches like this one. `seen` has the labels of each slot so far."""
        given = {slot: column for slot, column in accepted.items() if column is not None}
        earlier = dict(zip(_SLOTS, self._trays, strict=False))
        self._trays = []
        if given.keys() <= set(_SLOTS):
            trays = {
                slot: _tray(each, seen.get(slot), earlier.get(slot)) for slot, each in given.items()
            }
            if all(trays.values()):
                self._trays = list(map(trays.get, _SLOTS))

    def takes(self, *columns: Any) -> bool:
        """Whether it has kept a copy of `y_true`, `y_pred` and `y_score`."""
        if not self._trays:
            return False
        batch, rows = [], 0
        for tray, column in zip(self._trays, columns):  # noqa: B905 (a keyword slows the call)
            if tray is not None:
                if (values := tray.checked(column)) is None or (rows and len(values) != rows):
                    return False
                rows = len(values)
                batch.append((tray, values))
            elif column is not None:
                return False
        for tray, values in batch:
            tray.waiting += values.tobytes()
        self._rows += rows
        self.is_full = self._rows > _MOST_ROWS
        return True

    def emptied(self) -> dict[str, Any]:
        """All its rows as one batch, by slot."""
        if not self._rows:
            return {}
        self._rows, self.is_full = 0, False
        return {
            slot: tray.emptied() for slot, tray in zip(_SLOTS, self._trays, strict=True) if tray
        }


def _tray(column: Any, seen: Container[Any] | None, earlier: _Tray | None) -> _Tray | None:
    is_bare = type(column) is np.ndarray or is_from("torch", column, "Tensor")
    if not is_bare or len(column) > _MOST_ROWS:
        return None
    tray = _Tray(column)
    values = tray.array(column)
    if seen is None:
        return tray if values.dtype.kind == "f" else None
    if values.dtype.kind not in "biuf" or values.size != len(values):
        return None
    known = values[:0].ravel()
    if earlier is not None and earlier.labels is not None and earlier.stored == tray.stored:
        known = earlier.labels
    # A label that came only in dropped rows has not been seen.
    new = np.setdiff1d(values, known)
    tray.allow(np.union1d(known, new[[label_text(label) in seen for label in new.tolist()]]))
    return tray
