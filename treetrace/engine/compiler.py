"""A tree to Python source: nested `if`s over a row's cells, with numbered names and no spec text.

For `x < 4` on column 2, at node number 0:

    try: v2 = number(c[2])
    except ValueError: v2 = k0(c[2])
    if v2 <= 3.9999999999999996 or not (v2 >= 4.000000000000001) and decide(0, c, events) == 0:
        end = 1
    else:
        end = 2

A tie, a missing value or a bad cell fails both guards, and `decide` settles it and reports it.
"""

import math
from collections import deque
from collections.abc import Sequence
from functools import partial
from types import CodeType

from treetrace.engine.guards import GuardWriter, plain_value
from treetrace.engine.nearness import Nearness
from treetrace.model.memo import Memo
from treetrace.model.tree import Node, Split, Tree
from treetrace.records.cells import RowReader

_MAX_LEVELS = 30  # CPython allows 100 levels of indentation; deeper nodes are functions of their own
_MAX_BRANCHES = 12  # past this, a look-up beats a chain of tests
_REMEMBERED_CELLS = 10_000

_WHOLE_TREE = """\
def function(rows, number, outputs, finish):
 events = []
 for c in rows:
  try:
{}
  except Halt:
   end = None
  yield finish(end, c, events) if events else outputs[end]
"""
_SUBTREE = """\
def function(c, events, number):
{}
 return end
"""


class Compiler:
    """Its code refers to `constants`, and to the router's decide, descend and Halt."""

    def __init__(self, tree: Tree, rows: RowReader, nearness: Nearness) -> None:
        self.constants: dict[str, object] = {}
        self.numbers = {node: number for number, node in enumerate(tree.nodes)}
        self._rows = rows
        self._names: dict[object, str] = {}
        self._guards = GuardWriter(tree.space, rows, nearness, self._constant)
        self._converters: Memo[str, str] = Memo(self._converter)

    def compile(self, top: Node, splits: int, is_whole: bool) -> tuple[CodeType, list[Node]]:
        """Code that defines `function` for at most so many splits from the top, and the leaves in it."""
        inlined = _nearest_splits(top, splits)
        lines: list[str] = []
        leaves: list[Node] = []
        self._write(top, " " * (3 if is_whole else 1), frozenset(), inlined, lines, leaves)
        source = (_WHOLE_TREE if is_whole else _SUBTREE).format("\n".join(lines))
        return compile(source, "<tree>", "exec"), leaves

    def _write(
        self,
        node: Node,
        indent: str,
        converted: frozenset[str],
        inlined: set[Node],
        lines: list[str],
        leaves: list[Node],
    ) -> None:
        number, split = self.numbers[node], node.split
        if split is None:
            leaves.append(node)
            lines.append(f"{indent}end = {number}")
        elif node not in inlined:
            lines.append(f"{indent}end = descend({number})(c, events, number)")
        elif len(split.children) > _MAX_BRANCHES:
            lines += [indent + line for line in self._wide(number, split, converted)]
        else:
            setup, headers, converted = self._branching(number, split, converted)
            lines += [indent + line for line in setup]
            for header, child in zip(headers, split.children, strict=True):
                lines.append(indent + header)
                self._write(child, indent + " ", converted, inlined, lines, leaves)

    def _wide(self, number: int, split: Split, converted: frozenset[str]) -> list[str]:
        decide, look_up = f"b = decide({number}, c, events)", self._guards.look_up(split)
        names = self._fresh(self._guards.features(split), converted) if look_up else []
        setup = [line for name in names for line in self._conversion(name, expects_missing=bool(split.fallback))]
        children = self._constant(tuple(self.numbers[child] for child in split.children))
        choice = [*setup, f"b = {look_up}", f"if b < 0: {decide}"] if look_up else [decide]
        return [*choice, f"end = descend({children}[b])(c, events, number)"]

    def _fresh(self, names: Sequence[str] | None, converted: frozenset[str]) -> list[str]:
        return [name for name in names or () if name not in converted and not self._guards.reads_cell_itself(name)]

    def _branching(
        self, number: int, split: Split, converted: frozenset[str]
    ) -> tuple[list[str], Sequence[str], frozenset[str]]:
        """The lines before the `if`, the line that opens each branch, and the features converted below."""
        names = self._guards.features(split)
        fresh = self._fresh(names, converted)
        setup = [line for name in fresh for line in self._conversion(name, expects_missing=bool(split.fallback))]
        unchecked = {name for name in fresh if self._rows.readers[name].reads_quickly}
        estimates, guards = self._guards.guards(split, names, set(names) - unchecked) if names else ([], [])
        setup += estimates
        decide = f"decide({number}, c, events)"
        if len(guards) == 2:
            headers = [f"if {guards[0]} or not ({guards[1]}) and {decide} == 0:", "else:"]
        else:
            setup.append("b = " + "".join(f"{index} if {guard} else " for index, guard in enumerate(guards)) + decide)
            headers = [f"{'elif' if index else 'if'} b == {index}:" for index in range(len(split.children))]
        return setup, headers, converted.union(fresh)

    def _conversion(self, name: str, expects_missing: bool) -> list[str]:
        column = self._rows.columns[name]
        careful = f"v{column} = {self._converters[name]}(c[{column}])"
        if not self._rows.readers[name].reads_quickly:
            return [careful]
        # An empty cell would raise, which is slow. In `c or NAN`, the number 0 also goes the careful way.
        cell = f"c[{column}] or {self._constant(math.nan)}" if expects_missing else f"c[{column}]"
        return [f"try: v{column} = number({cell})", f"except ValueError: {careful}"]

    def _converter(self, name: str) -> str:
        size = max(100, 10 * _REMEMBERED_CELLS // max(10, len(self._rows.columns)))
        return self._constant(Memo(partial(plain_value, self._rows.readers[name]), size).__getitem__)

    def _constant(self, value: object) -> str:
        if value not in self._names:
            self._names[value] = f"k{len(self._names)}"
            self.constants[self._names[value]] = value
        return self._names[value]


def _nearest_splits(top: Node, most: int) -> set[Node]:
    chosen: set[Node] = set()
    queue = deque([(top, 0)])
    while queue and len(chosen) < most:
        node, level = queue.popleft()
        if node.split and level < _MAX_LEVELS:
            chosen.add(node)
            if len(node.children) <= _MAX_BRANCHES:
                queue += [(child, level + 1) for child in node.children]
    return chosen
