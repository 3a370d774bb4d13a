"""How the same jobs are done without fourfold. Where no library has one, a few lines do it."""

import fast_stats
import numpy as np
import polars as pl
import rapidstats.metrics as rapid
import scors
from scipy import optimize, special, stats
from sklearn import linear_model, metrics as sk


def ranking(name, truth, score, weight=None):
    return {
        "rapidstats": lambda: getattr(rapid, name)(truth, score, weight),
        "scors": lambda: getattr(scors, name)(truth, score, weights=weight),
    }


def one_vs_rest(truth, scores):
    columns = np.ascontiguousarray(scores.T)
    return np.mean([scors.roc_auc(truth == k, column) for k, column in enumerate(columns)])


def four_counts(truth, predicted):
    tp, fp, fn = fast_stats.binary_tp_fp_fn(truth, predicted)
    return tp, fp, fn, len(truth) - tp - fp - fn


def macro_f1(truth, predicted):
    """Its own average leaves out the classes that are never right."""
    return np.nan_to_num(fast_stats.f1_score(truth, predicted, average="none")).mean()


def net_benefit(truth, score, threshold):
    tp, fp, _, _ = four_counts(truth, score >= threshold)
    return (tp - fp * threshold / (1 - threshold)) / len(truth)


def accuracy_p_value(truth, predicted):
    tp, fp, fn, tn = four_counts(truth, predicted)
    return stats.binom.sf(tp + tn - 1, len(truth), max(tp + fn, fp + tn) / len(truth))


def mcnemar_p_value(truth, predicted):
    _, fp, fn, _ = four_counts(truth, predicted)
    return stats.chi2.sf(max(abs(fp - fn) - 1, 0) ** 2 / (fp + fn), 1)


def pr_auc(truth, score):
    """For distinct scores: each positive adds the mean precision over its own step."""
    _, fp, _, tp, _ = sk.confusion_matrix_at_thresholds(truth, score)
    rises = np.diff(tp, prepend=0) > 0
    tp, fp = tp[rises], fp[rises]
    return np.mean(1 - fp * np.log((tp + fp) / np.maximum(tp + fp - 1, 1)))


def calibration_intercept(truth, score):
    log_odds, observed = special.logit(score), truth.sum()
    return optimize.brentq(lambda shift: special.expit(log_odds + shift).sum() - observed, -5, 5)


def calibration_slope(truth, score):
    model = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-11)
    return model.fit(special.logit(score)[:, None], truth).coef_.item()


def isotonic(truth, score):
    """The outcomes and the fitted probabilities, in the order of the scores."""
    outcomes = truth[score.argsort()]
    return outcomes, optimize.isotonic_regression(outcomes).x


def recalibrated_brier(truth, score):
    return np.mean(np.subtract(*isotonic(truth, score)) ** 2)


def ece(truth, score):
    gaps = np.bincount(np.minimum(score * 10, 9).astype(np.intp), truth - score)
    return np.abs(gaps).sum() / len(truth)


def decision_curve(truth, score):
    return [net_benefit(truth, score, k / 100) for k in range(1, 100)]


def gains(truth, score):
    found = truth[score.argsort()[::-1]].reshape(10, -1).sum(axis=1).cumsum()
    return found / found[-1]


def best_mcc(truth, score):
    table = rapid.confusion_matrix_at_thresholds(truth, score)
    return table.filter(pl.col("metric") == "mcc")["value"].fill_nan(None).max()


def bare_report(truth, score):
    """Values without intervals or calibration, which is as near as a library gets to a report."""
    rapid.confusion_matrix(truth, score >= 0.5), rapid.brier_loss(truth, score)
    return rapid.roc_auc(truth, score), rapid.average_precision(truth, score)


def _placements(truth, score):
    ranks, positives, negatives = stats.rankdata(score), score[truth], score[~truth]
    return (
        (ranks[truth] - stats.rankdata(positives)) / len(negatives),
        1 - (ranks[~truth] - stats.rankdata(negatives)) / len(positives),
    )


def delong(truth, score, baseline=None):
    """The limits of an AUC, or of its difference from a baseline's, from midranks."""
    sides = _placements(truth, score)
    if baseline is not None:
        sides = [new - old for new, old in zip(sides, _placements(truth, baseline), strict=True)]
    margin = special.ndtri(0.975) * np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides))
    return sides[0].mean() - margin, sides[0].mean() + margin


def auc_by_group(frame):
    y = pl.col("y")
    positives, negatives = y.sum().cast(pl.Float64), (~y).sum().cast(pl.Float64)
    ranks = pl.col("s").rank().filter(y).sum()
    auc = (ranks - positives * (positives + 1) / 2) / (positives * negatives)
    return frame.group_by("g").agg(auc=auc).sort("g")["auc"].to_numpy()
