"""SQL that turns a cell into a label or numbers. A missing number is NaN, a malformed one NULL."""

import ast
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from fourfold.inputs.files.engine import Query

MISSING_WORDS = ("", "na", "nan", "n/a", "#n/a", "null", "<na>", "#н/д")
_NO_NUMBER = (*MISSING_WORDS, "none")
_MISSING_NUMBERS = ", ".join(f"'{word}'" for word in _NO_NUMBER)
_NAN = "'nan'::DOUBLE"
_SPACES = r"[\s\x{a0}\x{202f}]"
_GROUPED = r"'-?[1-9]\d{{0,2}}([{}]\d{{3}})+'"
_ITEM = r"[^\s,\[\]]+"
_SPARK_VECTOR = 'STRUCT("type" INTEGER, size INTEGER, indices INTEGER[], "values" DOUBLE[])'


def label(cell: str, kind: str) -> str:
    """Spelled as the same value in memory would be."""
    if kind == "BOOLEAN":
        return f"CASE {cell} WHEN true THEN 'True' WHEN false THEN 'False' END"
    if kind in ("FLOAT", "DOUBLE"):
        return f"CASE WHEN NOT isnan({cell}) THEN {cell}::VARCHAR END"
    return f"{cell}::VARCHAR"


def is_nested(kind: str) -> bool:
    return kind.endswith("]") or kind.startswith(("STRUCT", "MAP"))


def is_missing(cell: str, kind: str) -> str:
    text = f" OR lower(trim({cell})) IN ({_MISSING_NUMBERS})" if kind == "VARCHAR" else ""
    return f"({cell} IS NULL{text})"


def scalar(cell: str, kind: str, decimal_commas: bool) -> str:
    if kind != "VARCHAR":
        return f"CASE WHEN {cell} IS NULL THEN {_NAN} ELSE try_cast({cell} AS DOUBLE) END"
    text = rf"lower(regexp_replace({cell}, '^{_SPACES}+|{_SPACES}+(%?)$', '\1', 'g'))"
    # 1,234 is a thousand or a fraction. Only the file's other numbers can tell, so it is refused
    # unless they do.
    unclear = f"regexp_full_match({text}, {_GROUPED.format('.' if decimal_commas else ',')})"
    respelled = f"replace(replace(replace({text}, ',', '.'), '%', 'e-2'), '−', '-')"
    careful = (
        f"CASE WHEN {cell} IS NULL OR {text} IN ({_MISSING_NUMBERS}) THEN {_NAN} "
        f"WHEN {text} IN ('true', 'false') THEN ({text} = 'true')::DOUBLE "
        f"WHEN NOT {unclear} THEN try_cast({respelled} AS DOUBLE) END"
    )
    quick = f"CASE WHEN NOT contains({cell}, '.') THEN replace({cell}, ',', '.') END"
    return f"coalesce(try_cast({quick if decimal_commas else cell} AS DOUBLE), {careful})"


class Vector(NamedTuple):
    """A cell that holds a score for each class."""

    size: int
    names: tuple[str, ...] | None
    as_list: Callable[[str, str, Query], str]
    """SQL for a list of numbers, from the cell and its type."""

    def items(self, listed: str, is_missing: str) -> list[str]:
        return [
            f"CASE WHEN {is_missing} THEN {_NAN} "
            f"WHEN len({listed}) = {self.size} THEN {listed}[{place}] END"
            for place in range(1, self.size + 1)
        ]


def vector_like(cells: Iterable[str | None]) -> Vector | None:
    """The shape of a column, from its first value as JSON or as Python or NumPy print it."""
    texts = map(str.strip, filter(None, cells))
    example = next((text for text in texts if text.lower() not in _NO_NUMBER), "")
    if not example.startswith(("[", "{")):
        return None
    try:
        value = ast.literal_eval(re.sub(r"\b(null|nan|NaN)(?=\s*[,}\]])", "None", example))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        value = None
    match value:
        case {"type": 0, "size": int(size)} if size > 0:
            return Vector(size, None, _spark_vector)
        case {"type": 1, "values": [_, *_] as values}:
            return Vector(len(values), None, _spark_vector)
        case dict() if value:
            names = tuple(map(str, value))
            return Vector(len(names), names, partial(_by_key, names))
        case [_, *_] if all(isinstance(each, dict) and "label" in each for each in value):
            labels = tuple(sorted(str(record["label"]) for record in value))
            return Vector(len(labels), labels, partial(_records, labels))
    size = len(re.findall(_ITEM, example))
    return Vector(size, None, _plain_list) if size else None


def _plain_list(cell: str, kind: str, query: Query) -> str:
    items = f"regexp_extract_all({cell}, '{_ITEM}')" if kind == "VARCHAR" else cell
    return f"try_cast({items} AS DOUBLE[])"


def _spark_vector(cell: str, kind: str, query: Query) -> str:
    vector = f"try_cast({cell} AS {_SPARK_VECTOR})"
    sparse = (
        f"list_transform(range({vector}.size), lambda i: "
        f'coalesce({vector}."values"[list_position({vector}.indices, i)], 0))'
    )
    return f'CASE WHEN {vector}."type" = 1 THEN {vector}."values" ELSE {sparse} END'


def _by_key(names: tuple[str, ...], cell: str, kind: str, query: Query) -> str:
    """From JSON or from Python's dict, which is DuckDB's map but for the colons."""
    forms = f"try_cast({cell} AS JSON)", f"replace({cell}::VARCHAR, ':', '=')"
    from_json, from_python = (f"try_cast({form} AS MAP(VARCHAR, DOUBLE))" for form in forms)
    scores = f"coalesce({from_json}, {from_python})"
    picked = ", ".join(f"{scores}[{query.bind(name)}]" for name in names)
    return f"CASE WHEN cardinality({scores}) = {len(names)} THEN [{picked}] END"


def _records(labels: tuple[str, ...], cell: str, kind: str, query: Query) -> str:
    """Hugging Face lists each row's classes from the likeliest down, so they are sorted by name."""
    records = f"list_sort(try_cast({cell} AS STRUCT(label VARCHAR, score DOUBLE)[]))"
    expected = ", ".join(f"{query.bind(name)}::VARCHAR" for name in labels)
    return (
        f"CASE WHEN list_transform({records}, lambda r: r.label) = [{expected}] "
        f"THEN list_transform({records}, lambda r: r.score) END"
    )
