"""The sheet of a workbook that holds the table."""

import csv
from pathlib import Path
from typing import Any

from fourfold.errors import InputError, quoted
from fourfold.inputs.files.delimited import HEAD_LINES, Delimited
from fourfold.inputs.files.engine import Workspace
from fourfold.inputs.files.layout import find_header
from fourfold.inputs.files.part import Part


def read_sheet(title: str, path: Path, workspace: Workspace) -> Part:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            if workspace.sheet not in (None, *book.sheet_names):
                raise InputError(
                    f"{title} has no sheet {workspace.sheet!r}. Choose from "
                    f"{quoted(book.sheet_names)}."
                )
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in ([workspace.sheet] if workspace.sheet else book.sheet_names)
            }
    except CalamineError as error:
        raise InputError(
            f"{title} is not a readable workbook ({error}). If it is an archive, unpack it."
        ) from None
    name = _only_table(title, sheets, workspace)
    copy = workspace.new_file()
    with copy.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows(sheets[name])
    return Delimited(f"{title}, sheet {name!r}", copy, workspace, ",")


def _only_table(title: str, sheets: dict[str, list[list[Any]]], workspace: Workspace) -> str:
    headers = {
        name: find_header([list(map(str, row)) for row in rows[:HEAD_LINES]], workspace.expected)
        for name, rows in sheets.items()
    }
    filled = [name for name, header in headers.items() if header]
    tables = [name for name, header in headers.items() if header and header.known_names] or filled
    if len(tables) > 1:
        raise InputError(f"{title} has the sheets {quoted(tables)}. Choose one with `sheet`.")
    return (tables or list(sheets))[0]
