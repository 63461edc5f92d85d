"""An evaluation for people. Figures are rounded here; JSON has all their digits."""

from collections.abc import Iterator

from treetrace.analysis.evaluation import ClassScores, Evaluation, LeafFigures, NumberScores
from treetrace.engine.notes import cell_text
from treetrace.model.numbers import number_text
from treetrace.model.results import Target
from treetrace.render.text import Palette, paragraph, plural, table

_NONE = "-"
_MOST_COLUMNS = 12  # a wider confusion table cannot be read, so its largest cells are listed
_LISTED = 20


def evaluation_text(evaluation: Evaluation, paint: Palette) -> str:
    parts = [_counts(evaluation) + truths_text(evaluation), _leaves(evaluation, paint)]
    if evaluation.scored and evaluation.class_scores:
        parts += _class_scores(evaluation.class_scores, evaluation.classes, paint)
    if evaluation.scored and evaluation.number_scores:
        parts.append(number_scores_text(evaluation.number_scores, evaluation.tree.target))
    return "\n".join(parts)


def percent_text(share: float | None) -> str:
    """Never 0.0% or 100.0% for what is only nearly so."""
    if share is None:
        return _NONE
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def rate_text(rate: float | None) -> str:
    """Never 0.000 or 1.000 for what is only nearly so."""
    if rate is None:
        return _NONE
    return "<0.001" if 0 < rate < 0.0005 else ">0.999" if 0.9995 <= rate < 1 - 1e-12 else f"{rate:.3f}"


def amount_text(value: float | None, digits: int = 6) -> str:
    """To so many significant digits, but with all the whole ones."""
    if value is None:
        return _NONE
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else number_text(float(f"{value:.{digits}g}"))


def _counts(evaluation: Evaluation) -> str:
    summary = evaluation.summary
    fallback, boundary = summary.counts["fallback"], summary.counts["boundary"]
    return paragraph(
        f"{plural(summary.records, 'record')}: {summary.records - fallback - summary.undetermined:,} ok, "
        f"{fallback:,} fallback, {summary.undetermined:,} undetermined; {boundary:,} on a boundary."
    )


def truths_text(evaluation: Evaluation) -> str:
    if evaluation.truth is None:
        return ""
    tally = evaluation.tally
    causes = {
        "undetermined": evaluation.summary.undetermined,
        "with a missing truth": tally.missing,
        "with an invalid truth": tally.invalid.total(),
    }
    left_out = ", ".join(f"{records:,} {cause}" for cause, records in causes.items() if records)
    text = f"{evaluation.scored:,} scored against {evaluation.truth}." + f" Not scored: {left_out}." * bool(left_out)
    return paragraph(text) + "".join(paragraph(item, "  ") for item in _odd_truths(evaluation))


def _odd_truths(evaluation: Evaluation) -> Iterator[str]:
    for (reason, cure), records in sorted(evaluation.tally.invalid.items()):
        example = cell_text(evaluation.tally.examples[reason, cure][:60])
        yield f"{records:,} invalid: {evaluation.truth}, such as {example}, which {reason}. {cure}".rstrip()
    foreign = evaluation.class_scores.classes[len(evaluation.classes) :] if evaluation.class_scores else []
    if foreign:
        ranked = sorted(foreign, key=lambda figures: -figures.records)
        listed = _listed([f'"{figures.name[:60]}" ({figures.records:,})' for figures in ranked])
        yield (
            f"Truths that are no class of the tree count as errors: {listed}. "
            f"Its classes are {_listed(list(evaluation.classes))}."
        )


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + f" and {len(items) - _LISTED:,} more" * (len(items) > _LISTED)


def _leaves(evaluation: Evaluation, paint: Palette) -> str:
    rows = [leaf_cells(evaluation, leaf) for leaf in evaluation.leaves]
    titles = [title for title in rows[0] if title == "Share" or any(row[title] != _NONE for row in rows)]
    titles = list(dict.fromkeys(["Leaf", "Prediction", *titles]))
    text = table([titles, *([row[title] for title in titles] for row in rows)], "<<" + ">" * (len(titles) - 2), paint)
    if "Observed" in titles and evaluation.class_scores:
        subject = f'"{evaluation.positive}"' if evaluation.positive else "the leaf's predicted class"
        text += paragraph(f"Rates are of {subject}.")
    if unreached := evaluation.unreached:
        text += paragraph(f"Never reached: {_listed([f'leaf {node.id}' for node in unreached])}.")
    return text


def leaf_cells(evaluation: Evaluation, leaf: LeafFigures) -> dict[str, str]:
    target = evaluation.tree.target
    prediction = target.text(leaf.node.result) or ""
    short = amount_text(float(prediction)) if target.type == "number" and len(prediction) > 8 else prediction
    cells = {
        "Leaf": leaf.node.id,
        "Prediction": short if short == prediction else f"≈ {short}",
        "Records": f"{leaf.records:,}",
        "Share": percent_text(leaf.share),
        "Training share": percent_text(leaf.training_share),
    }
    if evaluation.class_scores:
        name = evaluation.positive or prediction
        cells["Stated"] = rate_text(evaluation.stated_rate(leaf.node, name))
        cells["Observed"] = rate_text(leaf.observed_rate(name))
    return cells | {"Observed mean": amount_text(leaf.mean)}


def _class_scores(scores: ClassScores, predicted: tuple[str, ...], paint: Palette) -> list[str]:
    accuracy = paragraph(
        f"Accuracy {rate_text(scores.accuracy)}, against a baseline of {rate_text(scores.baseline)} "
        f'for always predicting "{scores.majority}".'
    )
    rows = [[c.name, f"{c.records:,}", rate_text(c.precision), rate_text(c.recall)] for c in scores.classes]
    by_class = table([["Class", "Records", "Precision", "Recall"], *rows], "<>>>", paint)
    return [_confusion(scores, predicted, paint), by_class, accuracy]


def _confusion(scores: ClassScores, predicted: tuple[str, ...], paint: Palette) -> str:
    if len(predicted) > _MOST_COLUMNS:
        errors = sorted((-n, truth, guess) for (truth, guess), n in scores.confusion.items() if truth != guess)
        rows = [[truth, guess, f"{-n:,}"] for n, truth, guess in errors[:_LISTED]]
        title = paragraph(f"The commonest errors ({len(rows)} of {len(errors):,}); --format json has the whole table.")
        return title + table([["True", "Predicted", "Records"], *rows], "<<>", paint)
    rows = [[c.name, *(f"{scores.confusion[c.name, name]:,}" for name in predicted)] for c in scores.classes]
    return table([["True \\ Predicted", *predicted], *rows], "<" + ">" * len(predicted), paint)


def number_scores_text(scores: NumberScores, target: Target) -> str:
    unit = " ".join(filter(None, [target.scale and f"× {target.scale}", target.unit]))
    rmse, mae = (f"{amount_text(error, 3)} {unit}".rstrip() for error in (scores.rmse, scores.mae))
    return paragraph(f"RMSE {rmse}, MAE {mae}, R² {'undefined' if scores.r2 is None else rate_text(scores.r2)}.")
