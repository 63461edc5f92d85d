"""An evaluation as JSON. Every key is always there, and is null where it does not apply."""

from treetrace.analysis.evaluation import ClassScores, Evaluation, LeafFigures
from treetrace.render.json_text import json_list, to_json

_MOST_CLASSES_WITH_ZEROS = 100  # the full table grows with the square of the classes


def evaluation_json(evaluation: Evaluation) -> str:
    entries = {key: to_json(value) for key, value in {**_counts(evaluation), **_scores(evaluation)}.items()}
    entries["leaves"] = json_list([_leaf(evaluation, leaf) for leaf in evaluation.leaves], "  ")
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in entries.items()) + "\n}\n"


def _counts(evaluation: Evaluation) -> dict[str, object]:
    summary, tally = evaluation.summary, evaluation.tally
    truths = {"scored": evaluation.scored, "missing_truth": tally.missing, "invalid_truth": tally.invalid.total()}
    return {
        "records": summary.records,
        "undetermined": summary.undetermined,
        "fallback": summary.counts["fallback"],
        "boundary": summary.counts["boundary"],
        "unreached": [node.id for node in evaluation.unreached],
        "truth": evaluation.truth,
        **(dict.fromkeys(truths) if evaluation.truth is None else truths),
    }


def _scores(evaluation: Evaluation) -> dict[str, object]:
    keys = ("accuracy", "baseline", "majority", "confusion", "precision", "recall", "rmse", "mae", "r2")
    scores: dict[str, object] = dict.fromkeys(keys)
    if by_class := evaluation.class_scores:
        scores.update(
            accuracy=by_class.accuracy,
            baseline=by_class.baseline,
            majority=by_class.majority,
            confusion=_confusion(by_class, evaluation.classes),
            precision={figures.name: figures.precision for figures in by_class.classes},
            recall={figures.name: figures.recall for figures in by_class.classes},
        )
    return scores | (evaluation.number_scores._asdict() if evaluation.number_scores else {})


def _confusion(scores: ClassScores, predicted: tuple[str, ...]) -> dict[str, dict[str, int]]:
    zeros = predicted if len(predicted) <= _MOST_CLASSES_WITH_ZEROS else ()
    rows = {figures.name: dict.fromkeys(zeros, 0) for figures in scores.classes}
    for (truth, prediction), records in scores.confusion.items():
        rows[truth][prediction] = records
    return rows


def _leaf(evaluation: Evaluation, leaf: LeafFigures) -> dict[str, object]:
    rates = {name: leaf.observed_rate(name) for name in leaf.counts}
    if rates and len(evaluation.classes) <= _MOST_CLASSES_WITH_ZEROS:
        rates = {**dict.fromkeys(evaluation.classes, 0.0), **rates}
    return {
        "leaf": leaf.node.id,
        "records": leaf.records,
        "share": leaf.share,
        "training_share": leaf.training_share,
        "prediction": evaluation.tree.target.prediction(leaf.node.result),
        "probabilities": leaf.node.result.shares(),
        "scored": None if evaluation.truth is None else leaf.scored,
        "observed": rates or leaf.mean,
    }
