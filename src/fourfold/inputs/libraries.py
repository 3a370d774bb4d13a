"""What is particular to pandas, Polars, Arrow and PyTorch.

None is imported here: if the user holds one's object, its module is loaded already.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from fourfold.errors import InputError
from fourfold.inputs.columns import Labels, Origin
from fourfold.inputs.factorize import from_codes
from fourfold.inputs.spelling import label_text
from fourfold.numeric import Array


@lru_cache(maxsize=1024)
def _is_type_from(library: str, kind: type, names: tuple[str, ...]) -> bool:
    module = sys.modules.get(library)
    return module is not None and issubclass(kind, tuple(getattr(module, name) for name in names))


def is_from(library: str, value: Any, *types: str) -> bool:
    return _is_type_from(library, type(value), types)  # type: ignore[arg-type]


def is_frame(value: Any) -> bool:
    return (
        is_from("pandas", value, "DataFrame")
        or is_from("polars", value, "DataFrame", "LazyFrame")
        or is_from("pyarrow", value, "Table", "RecordBatch")
    )


def is_bfloat16(value: Any) -> bool:
    dtype = getattr(value, "dtype", None)
    return getattr(dtype, "itemsize", 2) == 2 and str(dtype).endswith("bfloat16")


def is_numeric(column: Any) -> bool:
    """A series of plain numbers or booleans, or a bare array of them."""
    if type(column) is np.ndarray or is_from("pandas", column, "Series"):
        return isinstance(dtype := column.dtype, np.dtype) and dtype.kind in "biuf"
    if not is_from("polars", column, "Series"):
        return False
    dtype = column.dtype
    return bool(dtype.is_float() or dtype.is_integer() or dtype == sys.modules["polars"].Boolean)


def as_array(column: Any) -> Array:
    """Of a column that `is_numeric`. `np.asarray` would first probe a series at length."""
    return column if type(column) is np.ndarray else column.to_numpy()


def tensor_to_numpy(tensor: Any) -> Array:
    tensor = tensor.detach().cpu()
    return np.asarray((tensor.float() if is_bfloat16(tensor) else tensor).numpy())


def native_labels(column: Any, origin: Origin) -> Labels | None:
    """Text and categorical columns, factorized by their own library. None for all others."""
    if is_from("pandas", column, "Series", "Index", "Categorical"):
        return _pandas_labels(column, origin)
    if is_from("polars", column, "Series") and not column.is_empty():
        return _polars_labels(column, origin)
    if is_from("pyarrow", column, "Array", "ChunkedArray"):
        return _arrow_labels(column, origin)
    return None


def _categorical(labels: Labels, ordered: bool) -> Labels:
    levels = tuple(text for text in map(label_text, labels.values) if text is not None)
    return replace(labels, levels=levels, ordered=ordered)


def _pandas_labels(column: Any, origin: Origin) -> Labels | None:
    # pandas codes a missing value as -1, so the shifted codes put it first.
    if column.dtype.name == "category":
        column = getattr(column, "array", column)
        values = [None, *column.categories.tolist()]
        codes = column.codes.astype(np.int32) + 1
        return _categorical(from_codes(codes, values, origin), bool(column.ordered))
    if column.dtype.kind in "OU" and column.dtype != object:
        codes, distinct = column.factorize()
        return from_codes(codes + 1, [None, *distinct.tolist()], origin)
    return None


def _polars_labels(column: Any, origin: Origin) -> Labels | None:
    polars = sys.modules["polars"]
    declared = column.dtype == polars.Enum
    if not declared:
        if column.dtype not in (polars.String, polars.Categorical):
            return None
        column = column.cast(polars.String)
        column = column.cast(polars.Enum(column.unique().drop_nulls()))
    values = [*column.dtype.categories.to_list(), None]
    codes = column.to_physical().cast(polars.UInt32).fill_null(len(values) - 1).to_numpy()
    labels = from_codes(codes, values, origin)
    return _categorical(labels, ordered=True) if declared else labels


def _arrow_labels(column: Any, origin: Origin) -> Labels | None:
    kind = str(column.type)
    if not kind.startswith(("dictionary", "string", "large_string")):
        return None
    encoded = column.dictionary_encode()
    if hasattr(encoded, "combine_chunks"):
        encoded = encoded.combine_chunks()
    values = [*encoded.dictionary.to_pylist(), None]
    codes = encoded.indices.cast("int32").fill_null(len(values) - 1).to_numpy()
    labels = from_codes(codes, values, origin)
    # An unordered dictionary is a way to store text, in no order that the user chose.
    return _categorical(labels, ordered=True) if encoded.type.ordered else labels


def check_same_order(columns: Iterable[tuple[str, Any]]) -> None:
    """Refuse pandas objects whose indexes hold the same rows in different orders."""
    indexes = [
        (title, column.index)
        for title, column in _with_members(columns)
        if is_from("pandas", column, "Series", "DataFrame")
    ]
    for title, index in indexes[1:]:
        first_title, first = indexes[0]
        is_another = len(index) == len(first) and not index.equals(first)
        if is_another and index.isin(first).all() and first.isin(index).all():
            raise InputError(
                f"{first_title} and {title} have the same index in different orders. "
                f"To pair rows by index, pass {title}.reindex({first_title}.index); "
                f"to pair them by position, pass {title}.to_numpy()."
            )


def _with_members(columns: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for title, column in columns:
        if isinstance(column, dict):
            yield from ((f"{title}[{name!r}]", each) for name, each in column.items())
        elif type(column) is not np.ndarray:
            yield title, column
