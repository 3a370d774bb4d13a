"""The report, and its views of classes and groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fourfold.analysis import gates
from fourfold.analysis.evaluation import Evaluation
from fourfold.analysis.mistakes import Mistake
from fourfold.analysis.rules import Requirement, parse_rule
from fourfold.analysis.subjects import Model, Models
from fourfold.api.result import Result
from fourfold.errors import InputError, NotInReportError, RequirementError, quoted
from fourfold.explanations.note import Note
from fourfold.explanations.notes import notes_on
from fourfold.inference.estimates import Estimate, Estimates
from fourfold.inference.intervals import Plan, estimate
from fourfold.metrics.availability import require_available
from fourfold.metrics.catalog import find
from fourfold.metrics.metric import Metric, Of
from fourfold.numeric import lazy
from fourfold.render.as_json import report_data
from fourfold.render.document import Section
from fourfold.render.records import Records, report_records
from fourfold.render.report_layout import report_sections
from fourfold.render.translation import check_lang
from fourfold.summaries.summary import Summary

if TYPE_CHECKING:
    from fourfold.api.explained import Explained
    from fourfold.api.matrix import Confusion


class MetricValues(Mapping[str, Estimate]):
    """One class's or one group's estimates, by key or synonym."""

    def __init__(
        self, values: Mapping[str, Estimates], index: int, settings: Mapping[str, Any]
    ) -> None:
        self._values, self._index, self._settings = values, index, settings

    def __getitem__(self, name: str) -> Estimate:
        try:
            return self._values[name if name in self._values else find(name, self._settings).key][
                self._index
            ]
        except (KeyError, InputError):
            raise NotInReportError(
                f"There is no {name!r} here, only {', '.join(self._values)}."
            ) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))


class PerClass(Mapping[Any, MetricValues]):
    """Each class's estimates, by its label in any spelling: 1, 1.0 or "1"."""

    def __init__(self, evaluation: Evaluation, settings: Mapping[str, Any]) -> None:
        self._values = evaluation.per_class
        self._classes = evaluation.schema.classes
        self._settings = settings

    def __getitem__(self, label: Any) -> MetricValues:
        if (index := self._classes.find(label)) is None:
            raise NotInReportError(f"There is no class {label!r}, only {quoted(self)}.")
        return MetricValues(self._values, index, self._settings)

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes.names)

    def __len__(self) -> int:
        return len(self._classes.names)

    def __repr__(self) -> str:
        return f"PerClass({quoted(self)})"


@dataclass(frozen=True)
class Group:
    by: dict[str, str]
    rows: int
    metrics: MetricValues = field(repr=False)
    differs: tuple[str, ...]
    """The metrics on which it really differs from the other groups."""
    flags: tuple[str, ...]
    """Any of "tiny" and "one_class"."""

    def __getitem__(self, name: str) -> Estimate:
        return self.metrics[name]


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """Everything that the predictions tell. Print it, or look a metric up by name.

    >>> import fourfold as ff
    >>> report = ff.evaluate([1, 1, 1, 0, 0], y_score=[0.9, 0.8, 0.3, 0.4, 0.1])
    >>> round(report["sensitivity"].value, 4), report.per_class[0]["recall"].value
    (0.6667, 1.0)
    """

    _evaluation: Evaluation
    _summary: Summary | None = None
    _settings: Mapping[str, Any] = field(default_factory=dict)
    _inputs: tuple[Path, ...] = ()

    @property
    def rows(self) -> int:
        return self._evaluation.rows

    @property
    def dropped_rows(self) -> int:
        return self._evaluation.provenance.dropped_rows

    @property
    def classes(self) -> tuple[str, ...]:
        return self._evaluation.schema.classes.names

    @property
    def positive(self) -> str | None:
        index = self._evaluation.schema.positive
        return None if index is None else self.classes[index]

    @property
    def threshold(self) -> float | None:
        """None where no threshold made the labels."""
        return self._evaluation.schema.threshold

    @property
    def metrics(self) -> dict[str, Estimate]:
        return dict(self._evaluation.metrics)

    @property
    def per_class(self) -> PerClass:
        return PerClass(self._evaluation, self._settings)

    @property
    def confusion(self) -> "Confusion | None":
        from fourfold.api.matrix import Confusion

        table = self._evaluation.table
        return None if table is None else Confusion(table, self._evaluation.schema.classes)

    @lazy
    def groups(self) -> tuple[Group, ...]:
        """Worst first, unless they were asked for by name."""
        if (found := self._evaluation.groups) is None:
            return ()
        differs, rows = found.differing(self._evaluation.confidence_level), found.rows.tolist()
        return tuple(
            Group(
                found.grouping.key(at),
                round(rows[at]),
                MetricValues(found.metrics, at, self._settings),
                differs.get(at, ()),
                found.flags(at),
            )
            for at in found.order.tolist()
        )

    @property
    def mistakes(self) -> tuple[Mistake, ...]:
        return self._evaluation.mistakes

    @property
    def notes(self) -> tuple[Note, ...]:
        return notes_on(self._evaluation)

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return self._evaluation.requirements

    def __getitem__(self, name: str) -> Estimate:
        """A metric that is not in the report is worked out now, if its summaries are enough."""
        if name in self._evaluation.metrics:
            return self._evaluation.metrics[name]
        try:
            return gates.headline_of(self._evaluation, find(name, self._settings), self._measure)
        except InputError as error:
            raise NotInReportError(*error.args) from None

    def __contains__(self, key: object) -> bool:
        return key in self._evaluation.metrics

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluation.metrics)

    def _measure(self, metric: Metric, of: Of) -> Estimates:
        if self._summary is None:
            raise InputError(
                f"The report has no {metric.key}. Evaluate again, and name it in `metrics`."
            )
        require_available(metric, self._evaluation.schema)
        return estimate(metric, self._summary, Plan(self._evaluation.confidence_level), of)

    def explain(self, metric: str, *, lang: str = "en", with_rows: bool = True) -> "Explained":
        """A metric, or "confusion", worked out step by step on this report's numbers.

        Without `with_rows`, no single row's score is shown.

        >>> import fourfold as ff
        >>> ff.evaluate([1, 1, 1, 0], [1, 0, 0, 1]).explain("recall").steps[-1].arithmetic
        '1 / (1 + 2)'
        """
        from fourfold.api.explained import Explained
        from fourfold.explanations.explain import explain_metric
        from fourfold.explanations.lookup import look_up

        key, evaluation = look_up(
            metric, self._evaluation, self._settings, self._measure, self._summary
        )
        explanation = explain_metric(key, evaluation, self._summary, with_rows=with_rows)
        return Explained(explanation, check_lang(lang), self._inputs)

    def check(self, *rules: str) -> "Report":
        """A copy whose `requirements` say whether each rule is met.

        >>> import fourfold as ff
        >>> ff.evaluate([1, 1, 0], [1, 0, 0]).check("recall >= 0.9").requirements
        (Requirement(rule='recall >= 0.9', met=False, detail='0.5'),)
        """
        results = tuple(
            gates.check_rule(
                self._evaluation, parse_rule(rule, self._settings), self._settings, self._measure
            )
            for rule in rules
        )
        return replace(
            self, _evaluation=replace(self._evaluation, requirements=self.requirements + results)
        )

    def require(self, *rules: str) -> "Report":
        """Like `check`, but raises `RequirementError` unless every rule is met."""
        checked = self.check(*rules)
        raise_unless_met(checked.requirements[len(self.requirements) :])
        return checked

    @property
    def _models(self) -> Models:
        return {"": Model(self._evaluation, self._summary)}

    def to_dict(self) -> dict[str, Any]:
        return report_data(self._evaluation)

    def _sections(self) -> Iterable[Section]:
        return report_sections(self._evaluation)

    def _records(self) -> Records:
        return report_records(self._evaluation)


def raise_unless_met(requirements: Iterable[Requirement]) -> None:
    if failures := [
        f"{each.rule!r} failed: {each.detail!r}" for each in requirements if not each.met
    ]:
        raise RequirementError("\n".join(failures))
