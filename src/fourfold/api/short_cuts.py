"""How a single function gets from checked rows to its number by the fewest steps.

On a thousand rows, a summary's bookkeeping takes longer than the counting and the sorting do.
"""

from collections.abc import Callable

from fourfold.inputs.rows import Rows, Schema
from fourfold.metrics.count_metrics import CountMetric
from fourfold.metrics.metric import Metric
from fourfold.metrics.rank_metrics import Area
from fourfold.numeric import Values
from fourfold.summaries.confusion_table import count_two_classes
from fourfold.summaries.summary import ForOneValue, Summary
from fourfold.summaries.tagged import all_steps


def summary_for(metric: Metric, rows: Rows) -> Summary:
    is_one_pass = isinstance(metric, Area) or metric.key == "brier_uncertainty"
    return (ForOneValue if is_one_pass or rows.schema.size > 2 else Summary)(rows)


def on_plain_rows(metric: Metric, schema: Schema) -> Callable[[Rows], Values]:
    """Those are few, have no weights, and have 1 for their positive class."""
    if isinstance(metric, Area) and schema.has_probabilities:
        return lambda rows: metric.of_steps(all_steps(rows.scores, rows.truth))  # type: ignore[arg-type]
    if isinstance(metric, CountMetric) and schema.has_predicted:
        return lambda rows: metric.formula(count_two_classes(rows.truth, rows.given_labels))  # type: ignore[arg-type]
    return lambda rows: metric.value(summary_for(metric, rows))
