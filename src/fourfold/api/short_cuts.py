"""How a single function gets from checked rows to its number by the fewest steps.

On a thousand rows, a summary's bookkeeping takes longer than the counting and the sorting do.
"""

from collections.abc import Callable
from functools import partial

from fourfold.inputs.rows import Rows, Schema
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.loss_metrics import MeanLoss, surprise
from fourfold.metrics.metric import Metric
from fourfold.metrics.rank_metrics import Area
from fourfold.numeric import Values
from fourfold.summaries.confusion_table import count_two_classes
from fourfold.summaries.summary import ForOneValue, Summary
from fourfold.summaries.tagged import all_steps


def summary_for(metric: Metric, rows: Rows) -> Summary:
    is_one_pass = isinstance(metric, Area) or metric.key == "brier_uncertainty"
    return (ForOneValue if is_one_pass or rows.schema.size > 2 else Summary)(rows)


def value_of(metric: Metric, rows: Rows) -> Values:
    summary = summary_for(metric, rows)
    scale, positive = rows.schema.scale, rows.schema.positive
    is_log_loss = isinstance(metric, MeanLoss) and metric.loss is surprise
    if not is_log_loss or scale is None or positive is None or summary.rows.weights is not None:
        return metric.value(summary)

    def total(part: Rows) -> float:
        assert part.scores is not None
        return scale.total_surprise(part.scores, part.is_class(positive))

    return sum(summary.over_rows(total)) / len(rows)


def on_plain_rows(metric: Metric, schema: Schema) -> Callable[[Rows], Values]:
    """Those are few, have no weights, and have 1 for their positive class."""
    if isinstance(metric, Area) and schema.has_probabilities:
        return lambda rows: metric.of_steps(all_steps(rows.scores, rows.truth))  # type: ignore[arg-type]
    if isinstance(metric, CountMetric) and schema.has_predicted:
        return lambda rows: metric.formula(count_two_classes(rows.truth, rows.given_labels))  # type: ignore[arg-type]
    return partial(value_of, metric)
