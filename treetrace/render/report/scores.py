"""The evaluation, as the report lays it out."""

from typing import NamedTuple

from treetrace.analysis.evaluation import ClassScores, Evaluation
from treetrace.analysis.survey import Survey
from treetrace.render.evaluation_text import amount_text, leaf_cells, rate_text, truths_text
from treetrace.render.picture.wording import short_results
from treetrace.render.summary import details_text

_TABLED_LEAVES = 64  # beyond this, the figures stand only beside each rule
_TABLED_CLASSES = 20


class Figure(NamedTuple):
    value: str
    name: str
    is_alert: bool = False


class Table(NamedTuple):
    """The first row and the first column are headings. `marked` cells, by row and column, are set off."""

    caption: str
    rows: list[list[str]]
    marked: frozenset[tuple[int, int]] = frozenset()


class Scores(NamedTuple):
    counts: list[Figure]
    remarks: list[str]
    figures: list[Figure]
    tables: list[Table]


def scores_of(survey: Survey) -> Scores:
    evaluation, summary = survey.evaluation, survey.evaluation.summary
    counts = [
        Figure(f"{summary.records:,}", "record" if summary.records == 1 else "records"),
        Figure(f"{summary.undetermined:,}", "undetermined", summary.undetermined > 0),
        Figure(f"{summary.counts['boundary']:,}", "on a boundary"),
        Figure(f"{summary.counts['fallback']:,}", "placed by a fallback"),
        Figure(f"{len(evaluation.unreached):,} of {len(evaluation.leaves):,}", "leaves not reached"),
    ]
    details = details_text(summary, evaluation.tree, survey.layout).replace("\n    ", " ").split("\n")
    remarks = [" ".join(text.split()) for text in (*details, truths_text(evaluation))]
    tables = _class_tables(evaluation.class_scores, evaluation) if evaluation.class_scores and evaluation.scored else []
    return Scores(counts, [text for text in remarks if text], _figures(evaluation), tables + _leaf_tables(evaluation))


def _figures(evaluation: Evaluation) -> list[Figure]:
    by_class, by_number, target = evaluation.class_scores, evaluation.number_scores, evaluation.tree.target
    if by_class and evaluation.scored:
        baseline = f'baseline: always "{by_class.majority}"'
        return [Figure(rate_text(by_class.accuracy), "accuracy"), Figure(rate_text(by_class.baseline), baseline)]
    if by_number and evaluation.scored:
        unit = " ".join(filter(None, [target.scale and f"× {target.scale}", target.unit]))
        errors = {"RMSE": by_number.rmse, "MAE": by_number.mae}
        figures = [Figure(amount_text(error, 3), name + f" ({unit})" * bool(unit)) for name, error in errors.items()]
        return [*figures, Figure("undefined" if by_number.r2 is None else rate_text(by_number.r2), "R²")]
    return []


def _class_tables(scores: ClassScores, evaluation: Evaluation) -> list[Table]:
    rows = [[c.name, f"{c.records:,}", rate_text(c.precision), rate_text(c.recall)] for c in scores.classes]
    by_class = Table("By true class", [["Class", "Records", "Precision", "Recall"], *rows])
    predicted = evaluation.classes
    if len(predicted) > _TABLED_CLASSES:
        errors = sorted((-n, truth, guess) for (truth, guess), n in scores.confusion.items() if truth != guess)
        rows = [[truth, guess, f"{-n:,}"] for n, truth, guess in errors[:_TABLED_CLASSES]]
        return [Table("The commonest errors", [["True", "Predicted", "Records"], *rows]), by_class]
    rows = [[c.name, *(f"{scores.confusion[c.name, name]:,}" for name in predicted)] for c in scores.classes]
    hits = frozenset((index, index) for index in range(1, len(predicted) + 1))
    return [Table("Confusion", [["True ↓  Predicted →", *predicted], *rows], hits), by_class]


def _leaf_tables(evaluation: Evaluation) -> list[Table]:
    if len(evaluation.leaves) > _TABLED_LEAVES:
        return []
    results = short_results(evaluation.tree)
    rows = [leaf_cells(evaluation, leaf) | {"Prediction": results[leaf.node]} for leaf in evaluation.leaves]
    titles = [title for title in rows[0] if title in ("Leaf", "Prediction") or any(row[title] != "-" for row in rows)]
    caption = "By leaf"
    if "Stated" in titles or "Observed" in titles:
        caption += f', with rates of "{evaluation.positive}"' if evaluation.positive else ", with rates of its class"
    return [Table(caption, [titles, *([row[title] for title in titles] for row in rows)])]
