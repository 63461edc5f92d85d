"""The words in a picture. A condition is never shortened, and a shortened result says so."""

from decimal import Context, Decimal

from treetrace.analysis.samples import TracedRecord
from treetrace.model.conditions import ALWAYS, features_in
from treetrace.model.notation import show_subject
from treetrace.model.numbers import decimal_text
from treetrace.model.results import Result, Target
from treetrace.model.tree import STOP, Node, Split, Tree
from treetrace.render.results import result_text

_LONGEST_RESULT = 12  # digits: what a person typed stays whole
_SHORT_RESULT = 4


def node_name(node: Node) -> str:
    return f"{'Node' if node.split else 'Leaf'} {node.id}"


def short_results(tree: Tree) -> dict[Node, str]:
    """A fitted mean has 17 digits, which would drown the picture: it becomes `≈ 22.53`, or longer if leaves differ."""
    numbers = {Decimal(leaf.result.predict or 0) for leaf in tree.leaves} if tree.target.type == "number" else set()
    choices = range(_SHORT_RESULT, _LONGEST_RESULT + 1)
    digits = max(choices, key=lambda digits: len({_shortened(number, digits) for number in numbers}))
    return {node: _short_result(tree.target, node.result, digits) for node in tree.nodes}


def _short_result(target: Target, result: Result, digits: int) -> str:
    if target.type != "number" or result.predict is None:
        return result_text(target, result)
    stated = Decimal(result.predict)
    if (short := _shortened(stated, digits)) == stated:
        return result_text(target, result)
    return "≈ " + result_text(target, result._replace(predict=decimal_text(short)))


def _shortened(number: Decimal, digits: int) -> Decimal:
    is_long = len(number.as_tuple().digits) > _LONGEST_RESULT
    return Context(prec=max(digits, number.adjusted() + 1)).plus(number) if is_long else number


def amount(count: float) -> str:
    """A count, which case weights can make fractional."""
    if count % 1 == 0:
        return f"{count:,.0f}"
    short = f"{count:,.1f}" if count >= 100 else f"{count:.3g}"
    return short if float(short.replace(",", "")) == count else f"≈{short}"


def percent(share: float) -> str:
    """0% and 100% mean none and all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def fallback_summary(split: Split) -> str:
    """Surrogate splits are named by their features; `show` lists them in full."""
    names = ", ".join(map(show_subject, features_in(*(entry.when for entry in split.fallback))))
    last = next((entry.go for entry in split.fallback if entry.when == ALWAYS), None)
    default = None if last is None else "stop here" if last == STOP else f"go to {last}"
    return "fallback: " + ", else ".join(part for part in (names and f"by {names}", default) if part)


def record_outcome(tree: Tree, record: TracedRecord) -> str:
    route = record.route
    if route.leaf:
        return f"leaf {route.leaf.id}: {result_text(tree.target, route.leaf.result)}"
    return "undetermined" + f" at node {route.end.id}" * bool(route.decisions)


def record_caption(tree: Tree, record: TracedRecord) -> list[str]:
    """Who is highlighted, the values that mattered, and the route's notes."""
    route = record.route
    halted = route.end.split.conditions() if route.end.split and route.decisions else []
    names = features_in(*(step.condition for step in route.steps), *halted)
    values = ", ".join(f"{show_subject(name)} = {record.value(name)}" for name in names)
    who = ", ".join(filter(None, [f"Record {record.row}" if record.row else "The record", record.label]))
    outcome = f"{who}{f' ({values})' if values else ''} → {record_outcome(tree, record)}"
    return [outcome, *(note.text for note in route.notes)]


def slice_figures(count: str, share: float) -> str:
    return f"{count} · {percent(share)}" if count else percent(share)
