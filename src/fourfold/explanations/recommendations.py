"""Which metrics suit a situation, and which mislead. docs/choosing-metrics.md has the sources."""

from collections.abc import Iterator
from typing import NamedTuple

from fourfold.explanations.figures import figure
from fourfold.explanations.situation import Situation
from fourfold.phrases import say

VAN_CALSTER = "Van Calster et al. 2024, arXiv:2412.10288"
METRICS_RELOADED = "Maier-Hein et al. 2024, arXiv:2206.01653"
PITFALLS = "Reinke et al. 2024, doi:10.1038/s41592-023-02150-0"
MCDERMOTT = "McDermott et al. 2024, arXiv:2401.06091"


class Reason(NamedTuple):
    keys: tuple[str, ...]
    why: str
    source: str | None = None


def _for(keys: str, why: str, source: str | None = None) -> Reason:
    return Reason(tuple(keys.split()), why, source)


_ANY_PREVALENCE = say("A change in the classes' shares alone makes no difference here.")


def to_lead_with(situation: Situation) -> Iterator[Reason]:
    is_binary = situation.kind == "binary"
    if situation.need == "labels":
        yield from _for_two_labels(situation) if is_binary else _for_many_labels(situation)
        return
    yield _for(
        "roc_auc" if is_binary else "roc_auc_macro",
        say("It judges the order of all rows, with no threshold, however rare a class is."),
        MCDERMOTT if situation.need == "ranking" else VAN_CALSTER,
    )
    if situation.need == "ranking" or situation.kind == "multilabel":
        if not situation.prevalence_differs:
            yield _for(
                "average_precision" if is_binary else "average_precision_macro",
                say(
                    "Put it first only if you will act on just the top of the list, which it "
                    "weighs most."
                ),
                MCDERMOTT,
            )
        return
    yield _for(
        "calibration_slope oe_ratio",
        say("Both are 1 if the probabilities are true. Show the calibration curve with them."),
        VAN_CALSTER,
    )
    yield _for(
        "log_loss",
        say("True probabilities get the best score, so it is fair for comparing models."),
    )
    if is_binary:
        yield _for(
            "net_benefit",
            say(
                "At a threshold that you name, it tells whether acting on the model beats acting "
                "on all rows or on none."
            ),
            VAN_CALSTER,
        )


def _for_two_labels(situation: Situation) -> Iterator[Reason]:
    shifts = situation.prevalence_differs
    if situation.costs and not shifts:
        yield _for("expected_cost", say("It prices each error as you do."), METRICS_RELOADED)
    alarms = "specificity" if shifts else "precision"
    if situation.costlier == "fn":
        yield _for("recall", say("It falls with each miss, your costlier error."))
        yield _for(
            alarms,
            say("It shows the price in false alarms: flagging every row would miss nothing."),
        )
    elif situation.costlier == "fp":
        yield _for(alarms, say("It falls with each false alarm, your costlier error."))
        yield _for(
            "recall",
            say("It shows the price in misses: flagging nothing would raise no false alarm."),
        )
    elif shifts:
        yield _for("recall specificity balanced_accuracy", _ANY_PREVALENCE, METRICS_RELOADED)
    else:
        yield from _overall(situation)
        yield _for(
            "recall precision" if situation.has_rare_positives else "recall specificity",
            say("Together they show which kind of error the model makes."),
        )


def _overall(situation: Situation) -> Iterator[Reason]:
    if situation.is_imbalanced and situation.costlier != "equal":
        yield _for(
            "mcc",
            say("It stays low if a rare class is missed, or swamped by false alarms."),
            PITFALLS,
        )
    else:
        yield _for(
            "accuracy",
            say(
                "It suits errors that cost the same. Read it against always answering the "
                "largest class."
            ),
        )


def _for_many_labels(situation: Situation) -> Iterator[Reason]:
    if situation.prevalence_differs:
        yield _for("recall_macro", _ANY_PREVALENCE, METRICS_RELOADED)
        return
    if situation.has_unequal_costs:
        first, second = ("recall", "precision")[:: 1 if situation.costlier == "fn" else -1]
        yield _for(
            f"{first}_macro {second}_macro",
            say("The first follows your costlier error, and the second shows its price."),
        )
    else:
        if situation.kind == "multiclass":
            yield from _overall(situation)
        else:
            yield _for(
                "f1_micro",
                say("It sums up all answers, with no credit for the many easy negatives."),
            )
        yield _for("f1_macro", say("Each class counts alike, so failure on a small one shows."))


def to_distrust(situation: Situation) -> Iterator[Reason]:
    """The weightiest reason first: a metric is named once, and never if it leads."""
    is_binary = situation.kind == "binary"
    accuracy = "exact_match" if situation.kind == "multilabel" else "accuracy"
    f1, precision = ("f1", "precision") if is_binary else ("f1_macro", "precision_macro")
    if situation.is_imbalanced and situation.kind != "multilabel":
        yield _for(
            accuracy, say("Always answering the largest class already scores high."), PITFALLS
        )
    if situation.need == "probabilities":
        yield _for(
            f"{accuracy} {f1}",
            say("A model with false probabilities can score better than one with true ones."),
            VAN_CALSTER,
        )
        if situation.kind != "multilabel":
            yield _for(
                "ece", say("It is above 0 by chance alone, the more so with few rows."), PITFALLS
            )
    elif situation.need == "ranking":
        yield _for(f"{accuracy} {f1}", say("One threshold says little about the whole order."))
    elif situation.has_unequal_costs:
        yield _for(
            f"{accuracy} {f1}",
            say("The weight given to each kind of error is not the one you chose."),
            VAN_CALSTER,
        )
    if situation.prevalence_differs:
        area = "average_precision" if is_binary else "average_precision_macro"
        yield _for(
            area if situation.need == "ranking" else f"{precision} {accuracy} {f1}",
            say("This will change with the classes' shares, though the model stays the same."),
            METRICS_RELOADED,
        )
    yield from _blind_spots(situation)


def _blind_spots(situation: Situation) -> Iterator[Reason]:
    if situation.need != "labels":
        return
    if situation.has_rare_positives:
        yield _for(
            "roc_auc balanced_accuracy",
            say("With positives this rare, a high value can go with mostly false alarms."),
            PITFALLS,
        )
    if situation.kind == "multilabel":
        yield _for("hamming_loss", say("When labels are rare, predicting none scores well."))
    if situation.kind != "binary":
        yield _for("f1_weighted", say("A weighted average hides failure on small classes."))


def next_steps(situation: Situation) -> Iterator[str]:
    need, available, is_binary = situation.need, situation.available, situation.kind == "binary"
    if (need, available) in (
        ("ranking", "labels"),
        ("probabilities", "labels"),
        ("probabilities", "ranking"),
    ):
        yield say("These predictions cannot show that. Evaluate the model's probabilities instead.")
    if available is None and situation.prevalence is None:
        yield say("Give the predictions or the prevalence: a rare class changes this advice.")
    if situation.prevalence_differs and is_binary:
        yield say("Name the target prevalence, and every figure is reweighted to it.")
    if situation.prevalence_differs and need == "probabilities":
        yield say(
            "Probabilities that are true at one prevalence are false at another: check them "
            "where they will be used."
        )
    if not is_binary:
        yield say("Look at each class's own figures: any average can hide one that fails.")
    elif need == "ranking":
        yield say(
            "If you can act on only so many rows, report the precision among them, as in "
            "precision@top=100."
        )
    elif available == "labels":
        return  # There is no threshold to choose.
    elif situation.costs and all(situation.costs):
        yield say(
            "At these costs, flag a row once its true probability reaches {threshold}. Name that "
            "as the threshold.",
            threshold=figure(situation.costs[0] / sum(situation.costs), 3),
        )
    elif situation.costlier != "equal":
        yield say(
            "Put a cost on each kind of error, and choose the threshold by those: 0.5 suits only "
            "equal costs."
        )
