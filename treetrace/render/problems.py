"""The proof's findings, as text or JSON."""

from collections.abc import Sequence

from treetrace.model.errors import Problem
from treetrace.model.notation import show_subject
from treetrace.model.tree import Node, Tree
from treetrace.render.json_text import json_list
from treetrace.render.results import with_commas
from treetrace.render.text import Palette, labelled, paragraph, plural, safe, width_of, wrap

MissingRules = Sequence[tuple[Node, Sequence[str]]]
"""The splits that state no rule for a missing value, each with the features concerned."""
_SHOWN = 200  # of a line: JSON on one line can be megabytes long


def problems_text(problems: Sequence[Problem], file: str, source: str, paint: Palette) -> str:
    lines = source.split("\n") if problems else []
    return "".join(_problem_text(problem, file, lines, paint) + "\n" for problem in problems)


def _problem_text(problem: Problem, file: str, lines: list[str], paint: Palette) -> str:
    severity = paint(problem.severity, "bold red" if problem.severity == "error" else "bold yellow")
    text = f"{safe(problem.place(file))}: {severity} ({problem.kind})\n{paragraph(problem.message, '  ')}"
    if problem.position and problem.position.line <= len(lines):
        text += _excerpt(lines[problem.position.line - 1], *problem.position, paint)
    if problem.example:
        cells = [f"{show_subject(name)} = {cell or '(missing)'}" for name, cell in problem.example.items()]
        text += labelled("Example record:", with_commas(cells), "  ", 16, paint)
    return text


def _excerpt(line: str, number: int, column: int, paint: Palette) -> str:
    indent = len(line) - len(line.lstrip())
    start = max(min(indent, column - 1), column - _SHOWN // 2 if len(line) > _SHOWN else 0)
    caret = " " * width_of(safe(line[start : column - 1])) + paint("^", "bold")
    margins = [paint(f"  {label} |", "dim") for label in (number, " " * len(str(number)))]
    return f"{margins[0]} {safe(line[start : start + _SHOWN].rstrip())}\n{margins[1]} {caret}\n"


def verdict_text(problems: Sequence[Problem], file: str, tree: Tree | None, paint: Palette) -> str:
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = plural(len(problems) - errors, "warning")
    if errors or tree is None:
        text = f"{file}: {plural(errors, 'error')}" + f", {warnings}" * (len(problems) > errors) + "."
    else:
        splits = sum(node.split is not None for node in tree.nodes)
        size = f"{plural(splits, 'split')}, {plural(len(tree.leaves), 'leaf', 'leaves')}"
        text = f"{file}: proved complete ({size}), with {warnings if problems else 'no problems'}."
    return "".join(paint(line, "bold red" if errors else "bold green") + "\n" for line in wrap(text, 80))


def missing_rules_text(splits: MissingRules, paint: Palette) -> str:
    nodes: dict[str, list[str]] = {}
    for node, names in splits:
        for name in names:
            nodes.setdefault(name, []).append(node.id)
    if not nodes:
        return ""
    lines = ["\nSplits with no rule for a missing value, which leaves a record undetermined:\n"]
    for name, ids in nodes.items():
        phrases = [f"{show_subject(name)}:", "node" if len(ids) == 1 else "nodes", *with_commas(ids)]
        lines.append("  " + "\n    ".join(wrap(phrases, 76)) + "\n")
    return "".join(lines)


def problems_json(problems: Sequence[Problem], splits: MissingRules) -> str:
    keys = ("severity", "kind", "node", "line", "column", "message", "example")
    found = json_list([{key: getattr(problem, key) for key in keys} for problem in problems], "  ")
    missing = json_list([{"node": node.id, "features": names} for node, names in splits], "  ")
    return f'{{\n  "problems": {found},\n  "no_rule_for_missing": {missing}\n}}\n'
