"""Several models' predictions for the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, repeat
from pathlib import Path
from typing import Any, cast

import numpy as np

from fourfold.errors import InputError, counted, quoted
from fourfold.inputs.check import check_rows
from fourfold.inputs.columns import Labels
from fourfold.inputs.gather import gather
from fourfold.inputs.given import Given, role_of
from fourfold.inputs.libraries import is_frame
from fourfold.inputs.options import Options, check_number
from fourfold.inputs.roles import are_logits
from fourfold.inputs.rows import Rows
from fourfold.inputs.spelling import in_natural_order, label_key
from fourfold.inputs.tables import is_path
from fourfold.numeric import Array

_PREDICTIONS = ("y_score", "y_pred")
Model = tuple[Given, Rows]


def check_models(
    y_true: Any, y_pred: Any, y_score: Any, options: Options, threshold: Any
) -> dict[str, Model]:
    """Each model's rows, in one order and with one set of classes."""
    data = options.get("data")
    if isinstance(data, list | tuple) and len(data) > 1 and is_path(data) and options.get("id"):
        given, orders = _from_files(y_true, y_pred, y_score, options)
    else:
        given, orders = _from_columns(y_true, {"y_score": y_score, "y_pred": y_pred}, options), {}
    thresholds = _thresholds(threshold, given)

    def checked(**extra: Any) -> dict[str, Rows]:
        return {
            name: check_rows(
                each, cast(Options, {**options, "threshold": thresholds[name], **extra})
            )
            for name, each in given.items()
        }

    rows = checked()
    if len({each.schema.classes.names for each in rows.values()}) > 1:
        rows = checked(labels=_shared_classes(rows, given))
    rows = {
        name: each.take(orders[name]) if name in orders else each for name, each in rows.items()
    }
    _check_same_rows(rows)
    return {name: (given[name], rows[name]) for name in given}


def _named(models: Any, role: str, has_data: bool) -> dict[str, Any]:
    if models is None or isinstance(models, Mapping):
        return {str(name): column for name, column in (models or {}).items()}
    if is_frame(models):
        from fourfold.inputs.frames import Frame

        frame = Frame(models)
        return frame.columns(frame.names)
    names = [models] if isinstance(models, str) else models
    if (
        has_data
        and isinstance(names, list | tuple)
        and all(isinstance(name, str) for name in names)
    ):
        return {
            name + " (again)" * names[:index].count(name): name for index, name in enumerate(names)
        }
    raise InputError(f"Give `{role}` as a dict with a name for each model: {{'old': a, 'new': b}}.")


def _from_columns(y_true: Any, arguments: dict[str, Any], options: Options) -> dict[str, Given]:
    slots: dict[str, dict[str, str]] = {}
    columns = {"y_true": y_true}
    for role, argument in arguments.items():
        for name, column in _named(argument, role, options.get("data") is not None).items():
            slots.setdefault(name, {})[f"{role}[{name!r}]"] = role
            columns[f"{role}[{name!r}]"] = column
    if len(slots) < 2:
        raise InputError(
            "A comparison needs two or more models. Name each one's column with `y_score` or "
            "`y_pred`, or give a file for each and the column that pairs their rows with `id`."
        )
    everything = gather(columns, options)

    def own(columns: Mapping[str, Any], roles: dict[str, str]) -> dict[str, Any]:
        return {
            roles.get(slot, slot): each
            for slot, each in columns.items()
            if slot in roles or role_of(slot) not in _PREDICTIONS
        }

    return {
        name: replace(
            everything,
            labels=own(everything.labels, roles),
            numbers=own(everything.numbers, roles),
            column_names=own(everything.column_names, roles),
            logits=are_logits(own(everything.column_names, roles).get("y_score", ())),
        )
        for name, roles in slots.items()
    }


def _from_files(
    y_true: Any, y_pred: Any, y_score: Any, options: Options
) -> tuple[dict[str, Given], dict[str, Array]]:
    paths = [Path(path) for path in options["data"]]
    stems = [path.name.partition(".")[0] for path in paths]
    names = stems if len(set(stems)) == len(stems) else [str(path) for path in paths]
    if len(set(names)) < len(names):
        raise InputError("One file is given twice. Give a file for each model.")

    def column(argument: Any, index: int) -> Any:
        """The same column in each file, or one name for each file."""
        if isinstance(argument, Mapping):
            raise InputError(
                "Each file is a model, and is named after it. Leave the models' names out of "
                "`y_score` and `y_pred`."
            )
        if isinstance(argument, list | tuple) and len(argument) in (1, len(paths)):
            return argument[index % len(argument)]
        return argument

    given = {
        name: gather(
            {
                "y_true": y_true,
                "y_pred": column(y_pred, index),
                "y_score": column(y_score, index),
                "id": options["id"],
            },
            cast(Options, {**options, "data": path}),
        )
        for index, (name, path) in enumerate(zip(names, paths, strict=True))
    }
    return given, _paired_by_id(given)


def _paired_by_id(given: dict[str, Given]) -> dict[str, Array]:
    """For each model, its rows in the order of the first model's ids."""
    places = {name: _row_of_id(each.labels["id"]) for name, each in given.items()}
    first = next(iter(places.values()))
    orders = {
        name: np.fromiter(map(own.get, first, repeat(-1)), np.intp) for name, own in places.items()
    }
    is_shared = np.min(list(orders.values()), axis=0) >= 0
    shared = int(np.count_nonzero(is_shared))
    dropped = sum(each.dropped for each in given.values())
    for name, own in places.items():
        if len(own) - shared > dropped or not shared:
            extra = own.keys() - compress(first, is_shared)
            raise InputError(
                f"The rows do not pair up: {name!r} has {counted(len(extra), 'id')} that another "
                f"file lacks, such as {quoted(sorted(extra)[:3])}. Give each model the same rows."
            )
        whole = len(given[name]) + given[name].dropped
        given[name].kept = np.arange(whole) < shared if whole > shared else None
    return {name: order[is_shared] for name, order in orders.items()}


def _row_of_id(ids: Labels) -> dict[str, int]:
    names = ids.for_each_row(np.array(ids.names, object)).tolist()
    rows = dict(zip(names, range(len(names)), strict=True))
    if len(rows) < len(names):
        firsts: dict[str, int] = {}
        row = next(row for row, name in enumerate(names) if firsts.setdefault(name, row) != row)
        repeats = counted(len(names) - len(rows), "duplicate")
        raise ids.origin.error(
            row, f"the id {names[row]!r} is repeated ({repeats} in all). Each row needs its own."
        )
    return rows


def _thresholds(threshold: Any, given: dict[str, Given]) -> dict[str, Any]:
    if isinstance(threshold, Mapping):
        found = {str(name): value for name, value in threshold.items()}
        if unknown := found.keys() - given.keys():
            raise InputError(
                f"`threshold` names {quoted(unknown)}, but the models are {quoted(given)}."
            )
    elif isinstance(threshold, Sequence | np.ndarray) and not isinstance(threshold, str):
        if len(threshold) != len(given):
            raise InputError(
                f"There are {len(given)} models, but {len(threshold)} thresholds. Give one, or "
                "one for each."
            )
        found = dict(zip(given, threshold, strict=True))
    else:
        scored = [name for name, each in given.items() if "y_score" in each.numbers]
        found = dict.fromkeys(scored or given, threshold)
    for value in found.values():
        if value is not None:
            check_number("threshold", value)
    return {name: found.get(name) for name in given}


def _shared_classes(rows: dict[str, Rows], given: dict[str, Given]) -> Sequence[str]:
    """Models may predict different classes, or have their columns in different orders."""
    classes = {name: each.schema.classes for name, each in rows.items()}
    by_columns = [name for name, each in classes.items() if each.scored[1:]]
    bare = [name for name in by_columns if not given[name].numbers["y_score"].names]
    if by_columns:
        return classes[(bare or by_columns)[0]].names
    spelled = {label_key(label): label for each in classes.values() for label in each.names}
    return in_natural_order(list(spelled.values()))


def _check_same_rows(rows: dict[str, Rows]) -> None:
    (baseline, first), *others = rows.items()
    for name, each in others:
        if each.schema.positive != first.schema.positive:
            raise InputError(
                f"{baseline!r} and {name!r} score different classes. Name the positive one with "
                "`pos_label`."
            )
        if differing := np.count_nonzero(each.truth != first.truth):
            raise InputError(
                f"The rows do not pair up: {baseline!r} and {name!r} differ on the true class of "
                f"{counted(int(differing), 'row')}. Compare models on the same rows."
            )
        if (
            first.weights
            and each.weights
            and not np.array_equal(first.weights.weight, each.weights.weight)
        ):
            raise InputError(
                f"{baseline!r} and {name!r} weigh the same rows differently. Give both the same "
                "weights."
            )
        each.cluster = first.cluster
