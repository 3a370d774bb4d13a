"""Data frames and dicts as tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from fourfold.errors import InputError, quoted
from fourfold.inputs import libraries
from fourfold.inputs.arrays import to_labels, to_numbers
from fourfold.inputs.columns import Labels, Origin
from fourfold.inputs.tables import SAMPLE_ROWS, Request


class Frame:
    def __init__(self, data: Any) -> None:
        self.title, self.title_rows, self.empty_rows = "the data", 0, 0
        self._data = _as_narwhals(data)
        self._is_lazy = hasattr(self._data, "collect")
        keys = (
            self._data.collect_schema() if self._is_lazy else getattr(self._data, "columns", data)
        )
        self._keys = {str(key): key for key in keys}
        self.names = tuple(self._keys)

    def columns(self, names: Sequence[str], rows: int | None = None) -> dict[str, Any]:
        """Columns as their own library's objects. A lazy frame computes only these."""
        data, keys = self._data, {name: self._keys[name] for name in names}
        if isinstance(data, Mapping):
            return {name: _head(data[key], rows) for name, key in keys.items()}
        data = data.head(rows) if rows else data
        if self._is_lazy:
            data = data.select(list(keys.values())).collect()
        return {name: data.get_column(key).to_native() for name, key in keys.items()}

    def _labels(self, name: str, rows: int | None = None) -> Labels | None:
        """None for a column that cannot be labels, such as one with a vector in each row."""
        try:
            return to_labels(self.columns([name], rows)[name], _origin(name))
        except InputError:
            return None

    def labels_in(self, name: str, whole: bool = False) -> list[str]:
        column = self._labels(name, None if whole else SAMPLE_ROWS)
        return [] if column is None else list(filter(None, column.names))

    def has_repeats(self, name: str) -> bool:
        column = self._labels(name)
        if column is not None and column.missing is not None:
            column = None if column.missing.all() else column.keep(~column.missing)
        return column is not None and len(column.used) < len(column)

    def read(self, request: Request) -> tuple[dict[str, Any], dict[str, Any]]:
        labels = request.classes + request.groups
        columns = self.columns(labels + request.numbers)
        return (
            {name: to_labels(columns[name], _origin(name)) for name in labels},
            {name: to_numbers(columns[name], _origin(name)) for name in request.numbers},
        )


def _head(column: Any, rows: int | None) -> Any:
    try:
        return column[:rows] if rows else column
    except (TypeError, LookupError):  # A dict may hold anything beside its columns.
        return column


def _origin(name: str) -> Origin:
    return Origin(f"column {name!r}", name)


def _as_narwhals(data: Any) -> Any:
    """A dict stays as it is."""
    if isinstance(data, Mapping):
        return data
    import narwhals

    if libraries.is_from("pyarrow", data, "RecordBatch"):
        return narwhals.from_arrow(data, backend="pyarrow")
    if libraries.is_from("pandas", data, "DataFrame") and not data.columns.is_unique:
        repeated = [name for name, count in Counter(data.columns).items() if count > 1]
        raise InputError(f"The data has several columns named {quoted(repeated)}. Rename them.")
    try:
        return narwhals.from_native(data)
    except TypeError:
        raise InputError(
            f"`data` is a {type(data).__name__}. Pass a data frame, a dict of columns or a path."
        ) from None
