"""From a call's arguments to the user's columns, whether these were passed or named."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fourfold.errors import InputError
from fourfold.inputs import column_names as known
from fourfold.inputs.arrays import stack
from fourfold.inputs.check import declared_classes
from fourfold.inputs.columns import Origin
from fourfold.inputs.given import NUMBER_ROLES, WEIGHT_ROLES, Given, convert, role_of
from fourfold.inputs.libraries import check_same_order
from fourfold.inputs.options import COLUMN_OPTIONS, TABLE_OPTIONS, RowOptions
from fourfold.inputs.role_checks import check_found_roles
from fourfold.inputs.roles import (
    RoleError,
    are_logits,
    find_predictions,
    find_truth,
    named,
    some_labels,
)
from fourfold.inputs.tables import Request, Table, open_tables, require_column
from fourfold.numeric import lazy


def gather(columns: Mapping[str, Any], options: RowOptions) -> Given:
    """`columns` are the call's own arguments, by slot. Those that are None are left out."""
    if options.get("data") is None:
        given = convert(_passed(columns, options), options.get("missing", "error"))
        return given if options.get("labels") is None else _name_positions(given, options["labels"])
    with planned(columns, options) as plan:
        return plan.given(plan.table.read(plan.request))


def _name_positions(given: Given, labels: Any) -> Given:
    """The columns of a bare one-hot matrix follow `labels`, as those of bare scores do."""
    for column in given.labels.values():
        if (
            column.by_position
            and (names := declared_classes(labels))
            and len(names) == len(column.levels or ())
        ):
            column.values, column.levels = [names[int(place)] for place in column.values], names
    return given


def _slots(columns: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    slots = {slot: column for slot, column in columns.items() if column is not None}
    if options:
        slots |= {role: options[role] for role in COLUMN_OPTIONS if options.get(role) is not None}
    return slots


def _passed(columns: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    slots = _slots(columns, options)
    if "y_true" not in slots:
        raise InputError("There are no true classes. Pass `y_true`, or a table as `data`.")
    if not _has_predictions(slots):
        raise InputError(
            "There are no predictions. Pass labels as `y_pred` or scores as `y_score`."
        )
    for name in TABLE_OPTIONS if options else ():
        if options.get(name) is not None:
            raise InputError(f"`{name}` is for files. Pass their path as `data`, or leave it out.")
    return slots


def _has_predictions(slots: Mapping[str, Any]) -> bool:
    return "y_score" in slots or any(role_of(slot) in ("y_pred", "y_score") for slot in slots)


def as_names(value: Any, slot: str) -> list[str] | None:
    """Column names, or None if the value is a column itself."""
    if isinstance(value, str | int):
        return [str(value)]
    several = isinstance(value, list | tuple) and role_of(slot) == "y_score"
    if several and value and all(isinstance(name, str) for name in value):
        return list(value)
    return None


@dataclass
class Plan:
    """Which columns of a table fill which slot."""

    table: Table
    options: RowOptions
    names: dict[str, list[str]]
    passed: dict[str, Any]
    found: set[str]
    repeated_case_column: str | None = None

    @property
    def request(self) -> Request:
        request = Request()
        for slot, names in self.names.items():
            role = role_of(slot)
            request.by += names if role == "by" else []
            if role in NUMBER_ROLES:
                request.numbers += names
            else:
                (request.classes if role in ("y_true", "y_pred") else request.groups).extend(names)
        return request

    def given(self, columns: tuple[dict[str, Any], dict[str, Any]], whole: bool = True) -> Given:
        """`columns` are what the table read for the request: all rows, or a batch."""
        labels, numbers = columns
        slots = dict(self.passed)
        for slot, names in self.names.items():
            if role_of(slot) in NUMBER_ROLES:
                first = numbers[names[0]].origin
                origin = Origin(f"the scores in {self.table.title}", None, first.locate)
                slots[slot] = stack({name: numbers[name] for name in names}, origin)
            else:
                slots[slot] = labels[names[0]]
        given = convert(slots, self.options.get("missing", "error"), whole)
        given.column_names, given.repeated_case_column = self.names, self.repeated_case_column
        given.skipped_title_rows = self.table.title_rows
        given.skipped_empty_rows = self.table.empty_rows
        given.logits = are_logits(self.names.get("y_score", ()))
        if not set(WEIGHT_ROLES) & slots.keys():
            used = {name for names in self.names.values() for name in names}
            unused = (name for name in self._weight_columns if name not in used)
            given.unused_weight_column = next(unused, None)
        if whole:
            self.check_roles(given)
        return given

    @lazy
    def _weight_columns(self) -> list[str]:
        return named(self.table.names, known.COUNT | known.WEIGHT)

    def check_roles(self, given: Given) -> None:
        if self.options.get("score_label") is None:
            check_found_roles(self.table, given, self.found)

    def check_truth_is_apart(self) -> None:
        truth = self.names.get("y_true", [])
        for slot, columns in self.names.items():
            if columns == truth and role_of(slot) in ("y_pred", "y_score"):
                raise InputError(
                    f"The column {truth[0]!r} is both the truth and `{role_of(slot)}`. Name "
                    "another."
                )


@contextmanager
def planned(columns: Mapping[str, Any], options: RowOptions) -> Iterator[Plan]:
    slots = _slots(columns, options)
    asked = {slot: each for slot, value in slots.items() if (each := as_names(value, slot))}
    expected = [name for names in asked.values() for name in names]
    truth_file, twin = options.get("truth_file"), None
    borrowed: tuple[str, ...] = ()
    sources = [options["data"]] if truth_file is None else [options["data"], truth_file]
    with open_tables(sources, options, expected) as (table, *others):
        if others:
            from fourfold.inputs.files.joined import with_truth

            table, truth, twin = with_truth(
                table, others[0], options.get("id"), asked.get("y_true")
            )
            asked["y_true"], borrowed = [truth], table.borrowed
        names = {
            slot: [require_column(table, name, role_of(slot)) for name in wanted]
            for slot, wanted in asked.items()
        }
        passed = {slot: value for slot, value in slots.items() if slot not in asked}
        check_same_order([("data", options["data"]), *passed.items()])
        plan = Plan(table, options, names, passed, set())
        _find_the_rest(plan, twin, borrowed)
        plan.found = plan.names.keys() - asked.keys()
        yield plan


def _find_the_rest(plan: Plan, twin: str | None, borrowed: tuple[str, ...]) -> None:
    """`borrowed` columns are the truth file's, and so no predictions. `twin` has the truth's name
    in the file of predictions, as competitions do it.
    """
    table, names = plan.table, plan.names
    taken = [name for slot, group in names.items() if role_of(slot) != "by" for name in group]
    if "y_true" not in names | plan.passed:
        try:
            names["y_true"] = [find_truth(table, taken)]
        except RoleError as error:
            truth_only = {"y_true": error.guess["y_true"]}
            raise RoleError(
                error.problem, truth_only if _has_predictions(names) else error.guess
            ) from None
    truth = names.get("y_true", [])
    # Columns of another model may lie beside the ones that the user named, so none are added.
    if not _has_predictions(names | plan.passed):
        declared = plan.options.get("labels")
        classes = [*map(str, () if declared is None else declared)] or (
            truth and some_labels(table, truth[0])
        )
        found = find_predictions(table, [*truth, *taken, *borrowed], classes, twin).columns
        if "pred_confidence" in names | plan.passed:
            found = {role: columns for role, columns in found.items() if role == "y_pred"}
        elif "y_score" in found and plan.options.get("threshold") is not None:
            found.pop("y_pred", None)  # Labels that the user never named must not overrule it.
        names |= found
    plan.check_truth_is_apart()
    if "cluster" not in names | plan.passed and plan.options.get("truth_file") is None:
        _find_repeated_cases(plan)


def _find_repeated_cases(plan: Plan) -> None:
    table, case_id = plan.table, plan.options.get("id")
    certain = [name for name in table.names if name.casefold() in known.RESAMPLED_ROW]
    if case_id is not None:
        certain = [require_column(table, case_id, "id")]
    if certain and table.has_repeats(certain[0]):
        plan.names["cluster"] = certain[:1]
    elif not certain:
        likely = named(table.names, known.CASE)
        plan.repeated_case_column = next(filter(table.has_repeats, likely), None)
