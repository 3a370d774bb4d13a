"""The working of multilabel metrics, whose report keeps values but no counts."""

from fourfold.analysis.evaluation import Evaluation
from fourfold.explanations.explanation import Term, Working, names_in, worked
from fourfold.explanations.label_steps import terms_of
from fourfold.metrics.averages import CountAverage
from fourfold.phrases import say


def whole_working(key: str, evaluation: Evaluation) -> Working:
    """Of exact match or Hamming loss. Unless rows are weighted, each is a share of a count."""
    if evaluation.schema.sampled:
        return Working()
    title, value = evaluation.about[key].title, evaluation.metrics[key].value
    rows, labels = Term("N", evaluation.rows), Term(say("labels"), evaluation.schema.size)
    if key == "exact_match":
        right = Term(say("rows with every label right"), round(value * rows.value))
        return Working([worked(title, "{right} / {n}", value, right=right, n=rows)])
    wrong = Term(say("wrong answers"), round(value * rows.value * labels.value))
    template = "{wrong} / ({n} x {labels})"
    return Working([worked(title, template, value, wrong=wrong, n=rows, labels=labels)])


def pooled_working(metric: CountAverage, evaluation: Evaluation) -> Working:
    """Of a micro average that follows from others in the report, as F1 does."""
    template = metric.base.from_rates or ""
    names = [name for name in names_in(template) if name not in metric.settings]
    rates = {
        name: each.value for name in names if (each := evaluation.metrics.get(f"{name}_micro"))
    }
    if not names or len(rates) < len(names) or not all(rate > 0 for rate in rates.values()):
        return Working()
    value, terms = evaluation.metrics[metric.key].value, terms_of({**rates, **metric.settings})
    remark = say("The rates in the step are micro averages too.")
    return Working([worked(metric.title, template, value, **terms)], remarks=[remark])
