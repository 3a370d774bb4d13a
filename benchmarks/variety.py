"""Inputs beyond the plain ones: other types, layouts, distributions and numbers of classes."""

import numpy as np
import peers
import samples
import scors
from features import frame_calls
from harness import Job
from sklearn import metrics as sk

import fourfold as ff

_MOST_CELLS = 100_000_000


def shapes(rows):
    y, s = samples.binary(rows)
    order = s.argsort()
    yield "float32", y, s.astype(np.float32)
    yield "int64 labels", y.astype(np.int64), s
    yield "heavy ties", y, s.round(2)
    yield "six decimals", y, s.round(6)
    yield "mostly zeros", y, s * (s > 0.5)
    yield "sorted", y[order], s[order]
    yield "sorted, falling", y[order[::-1]], s[order[::-1]]
    yield "constant", y, np.full(rows, 0.5)
    yield "negative scores", y, np.log(s / (1 - s))
    yield "0.1% positives", *samples.binary(rows, prevalence=0.001)
    yield "strided", y.repeat(2)[::2], s.repeat(2)[::2]


def two_classes(rows):
    for name, y, s in shapes(rows):
        yield Job(
            f"ROC AUC, {name}",
            rows,
            lambda: ff.roc_auc(y, s),
            peers.ranking("roc_auc", y, s),
            interfaces=frame_calls(ff.roc_auc, y, s),
        )
    y, s = samples.binary(rows)
    text, w = np.where(y, "yes", "no"), np.random.default_rng(1).random(rows)
    yield Job(
        "ROC AUC, string labels",
        rows,
        lambda: ff.roc_auc(text, s),
        {"scors": lambda: scors.roc_auc(text == "yes", s)},
        interfaces=frame_calls(ff.roc_auc, text, s),
    )

    def weighted(truth, score, weight):
        return ff.roc_auc(truth, score, sample_weight=weight)

    yield Job(
        "ROC AUC, weights",
        rows,
        lambda: weighted(y, s, w),
        peers.ranking("roc_auc", y, s, w),
        interfaces=frame_calls(weighted, y, s, w),
    )
    lists = y.astype(int).tolist(), s.tolist()
    yield Job(
        "ROC AUC, lists",
        rows,
        lambda: ff.roc_auc(*lists),
        {"scors": lambda: scors.roc_auc(*map(np.array, lists))},
    )


def many_classes(rows, classes):
    y, p = samples.labels(rows, classes)

    def macro_f1(truth, predicted):
        return ff.f1(truth, predicted, average="macro")

    def their_report():
        return sk.classification_report(y, p, output_dict=True, zero_division=0)["accuracy"]

    yield Job(
        f"macro F1, {classes:,} classes",
        rows,
        lambda: macro_f1(y, p),
        {"fast-stats": lambda: peers.macro_f1(y, p)},
        interfaces=frame_calls(macro_f1, y, p),
    )
    yield Job(
        f"report on labels, {classes:,} classes, beside four bare metrics",
        rows,
        lambda: ff.evaluate(y, p)["accuracy"].value,
        {"scikit-learn": their_report},
    )
    if 2 * classes <= rows <= _MOST_CELLS / classes:
        y, s = samples.probabilities(rows, classes)
        others = {"scors in a loop": lambda: peers.one_vs_rest(y, s)}
        yield Job(f"one-vs-rest AUC, {classes:,} classes", rows, lambda: ff.roc_auc(y, s), others)
        others = {"scikit-learn": lambda: sk.log_loss(y, s)}
        yield Job(f"log loss, {classes:,} classes", rows, lambda: ff.log_loss(y, s), others)


def groups(rows):
    (y, s), g = samples.binary(rows), np.arange(rows) % (rows // 100)

    def report(metrics):
        return lambda: ff.evaluate(y, y_score=s, by=g, metrics=metrics)["roc_auc"].value

    usual = ["roc_auc", "average_precision", "log_loss", "precision", "recall", "f1", "mcc"]
    yield Job("groups of 100 rows, seven metrics", rows, report(usual), {})
    if rows <= 1_000_000:
        yield Job("groups of 100 rows, all metrics", rows, report(None), {})


def jobs(sizes):
    for rows in sizes:
        yield from two_classes(rows)
        yield from groups(rows)
        for classes in (10, 1000):
            yield from many_classes(rows, classes)
