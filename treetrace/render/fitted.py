"""What `fit` says of the tree that it made."""

from collections.abc import Iterator

from treetrace.analysis.evaluation import Evaluation
from treetrace.logic.rules import RuleBook
from treetrace.render.evaluation_text import evaluation_text
from treetrace.render.rules import RuleViews
from treetrace.render.text import Palette


def fitted_text(training: Evaluation, held_out: Evaluation | None, paint: Palette) -> Iterator[str]:
    tree = training.tree
    yield from RuleViews(tree, RuleBook(tree).rules(tree.leaves)).text(paint)
    caveat = "" if tree.root.result.weight is None else ", unweighted"
    yield _section(f"Training fit{caveat} (optimistic: the tree was grown on these records)", training, paint)
    if held_out:
        yield _section(f"Held-out fit{caveat} (the tree never saw these records)", held_out, paint)


def _section(title: str, evaluation: Evaluation, paint: Palette) -> str:
    return f"\n{paint(title, 'bold')}\n\n{evaluation_text(evaluation, paint)}"
