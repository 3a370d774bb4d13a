"""Files as columns in memory if they fit the limit, and as batches in scratch files if not."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Any

from fourfold.inputs.files.stage import Stage
from fourfold.inputs.files.table import FileTable
from fourfold.inputs.gather import planned
from fourfold.inputs.given import Given
from fourfold.inputs.options import RowOptions

if TYPE_CHECKING:
    from fourfold.inputs.large_table import LargeTable


@contextmanager
def gather_files(columns: Mapping[str, Any], options: RowOptions) -> "Iterator[Given | LargeTable]":
    """A large table lasts as long as the context."""
    with _importing("scipy.special"), planned(columns, options) as plan:
        table = plan.table
        if not isinstance(table, FileTable) or plan.passed or "cluster" in plan.names:
            yield plan.given(table.read(plan.request))
        elif (stage := Stage(table, plan.request)).fits_in_memory:
            yield plan.given(stage.fetch())
        else:
            from fourfold.inputs.files.batched import in_batches

            yield in_batches(plan, stage, table.workspace)


@contextmanager
def _importing(module: str) -> Iterator[None]:
    """A report will need it, and it can load while DuckDB works without the GIL."""
    (loading := Thread(target=import_module, args=[module])).start()
    try:
        yield
    finally:
        loading.join()
