"""Which files a path, a glob or a folder stands for."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from fourfold.errors import InputError

STANDARD_INPUT = "-"
_TABLE_NAME = re.compile(
    r"^part-|\.(csv|tsv|tab|txt|dat|parquet|pq|json|jsonl|ndjson|xlsx|xlsm|xls|ods)(\.|$)",
    re.IGNORECASE,
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Source(NamedTuple):
    path: Path
    partition: dict[str, str]
    """The columns that the folders above a part file stand for, as in `site=A/part-0.csv`."""

    @property
    def location(self) -> Path:
        """Standard input may be a file too."""
        return Path("/dev/stdin") if str(self.path) == STANDARD_INPUT else self.path.absolute()

    @property
    def title(self) -> str:
        text = str(self.path)
        if text == STANDARD_INPUT:
            return "standard input"
        return text if text.isprintable() else repr(text)


def expand(data: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> list[Source]:
    patterns = [data] if isinstance(data, str | os.PathLike) else data
    sources = [source for pattern in patterns for source in _expand_one(os.fspath(pattern))]
    seen = set()
    for source in sources:
        if (resolved := source.path.resolve()) in seen:
            raise InputError(f"{source.title} is given twice, which would count its rows twice.")
        seen.add(resolved)
    return sources


def _expand_one(pattern: str) -> list[Source]:
    # Path's own method fails on a name such as ~old.csv.
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111
    if pattern == STANDARD_INPUT:
        return [Source(path, {})]
    matches = [str(path)] if os.path.exists(path) else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH110, PTH207
    if not pattern or not matches:
        raise InputError(f"There is no file {pattern[:200]!r}. Check the path.")
    return [
        source
        for match in map(Path, matches)
        for source in (_part_files(match) if match.is_dir() else [Source(match, {})])
    ]


def _part_files(folder: Path) -> list[Source]:
    sources = []
    for path in sorted(folder.rglob("*")):
        *folders, name = path.relative_to(folder).parts
        # Spark and Hadoop keep their bookkeeping under such names.
        if not path.is_file() or any(
            part[0] in "._" or part[:2] == "~$" for part in (*folders, name)
        ):
            continue
        if _TABLE_NAME.search(name):
            pairs = (part.partition("=") for part in folders if "=" in part)
            partition = {
                unquote(key): "" if value == _NULL_PARTITION else unquote(value)
                for key, _, value in pairs
            }
            sources.append(Source(path, partition))
    if not sources:
        raise InputError(f"The folder {str(folder)!r} has no CSV, Parquet, JSON or xlsx files.")
    return sources
