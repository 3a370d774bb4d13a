"""A staged table that is too large for memory, as checked batches in scratch files."""

from fourfold.inputs.batches import Batch
from fourfold.inputs.files.engine import Workspace
from fourfold.inputs.files.scratch import ScratchShelves
from fourfold.inputs.files.stage import Stage
from fourfold.inputs.gather import Plan
from fourfold.inputs.given import NoRowsLeftError
from fourfold.inputs.large_table import LargeTable
from fourfold.inputs.survey import Survey, merge_surveys
from fourfold.progress import working


def in_batches(plan: Plan, stage: Stage, workspace: Workspace) -> LargeTable:
    batches: ScratchShelves[Batch] = ScratchShelves(workspace)
    size, survey, start = max(workspace.memory.batch_cells // stage.width, 1), None, 0
    with working("Checking rows", lambda: start / stage.rows):
        for start in range(0, stage.rows, size):
            if batch := Batch.of(plan, stage.fetch(start, start + size), start):
                batches.put(batch)
                survey = merge_surveys(survey, Survey.of(batch))
    stage.discard()
    if survey is None:
        raise NoRowsLeftError.of(stage.rows)
    locate = stage.origin("").locate
    given = survey.given(locate)
    plan.check_roles(given)
    remedy = f"raise `memory_limit`, which is {workspace.memory}"
    return LargeTable(batches, survey, stage.rows - survey.entries, locate, remedy)
