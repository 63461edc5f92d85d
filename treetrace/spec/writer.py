"""A tree to the text of a spec that loads as the same tree."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import yaml

from treetrace.model.conditions import ALWAYS, Literal
from treetrace.model.features import Feature
from treetrace.model.notation import show
from treetrace.model.numbers import is_number, number_text
from treetrace.model.results import Target
from treetrace.model.tree import Node, Tree
from treetrace.spec.features import infer_type, literals_by_feature
from treetrace.spec.reader import FORMAT_VERSION
from treetrace.spec.target import infer_target_type

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_END = object()


class _Bare(str):
    """A number or `true`, written without quotes and digit for digit."""


class _Inline(dict[str, Any]):
    """A mapping written on one line. Tuples are the lists written so."""


def spec_text(tree: Tree, format: str = "yaml") -> str:
    """The spec as `yaml` or `json`."""
    tokens = _tokens(_spec(tree))
    if format == "json":
        return "".join(_json_pieces(tokens)) + "\n"
    return str(yaml.emit(_yaml_events(tokens), Dumper=_DUMPER, allow_unicode=True, width=2**30))


def _spec(tree: Tree) -> dict[str, Any]:
    literals = literals_by_feature(tree.tests)
    features = {name: _feature(feature, literals.get(name, [])) for name, feature in tree.features.items()}
    nodes: dict[Node, dict[str, Any]] = {}
    for node in reversed(tree.nodes):
        nodes[node] = _node(node, tree, [nodes.pop(child) for child in node.children])
    return _stated(
        treetrace=_Bare(FORMAT_VERSION),
        name=tree.name,
        description=tree.description,
        target=_target(tree) or None,
        features={name: entry for name, entry in features.items() if entry or name not in literals} or None,
        tree=nodes[tree.root],
    )


def _stated(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}


def _numeral(number: str | float | None) -> str | None:
    text = number if number is None or isinstance(number, str) else number_text(number)
    return _Bare(text) if text is not None and is_number(text) and _JSON_NUMBER.fullmatch(text) else text


def _target(tree: Tree) -> _Inline:
    defaults = asdict(Target(type=infer_target_type([node.result for node in tree.nodes], tree.target.unit)))
    stated = {key: value for key, value in asdict(tree.target).items() if value != defaults[key]}
    return _Inline({key: _numeral(v) if key in ("scale", "threshold") else v for key, v in stated.items()})


def _feature(feature: Feature, literals: list[Literal]) -> _Inline:
    is_limited = feature.min is not None or feature.max is not None
    is_implied = feature.levels is not None or (not is_limited and feature.type == infer_type(literals))
    entries = _stated(
        type=None if is_implied else feature.type,
        min=_numeral(feature.min),
        max=_numeral(feature.max),
        levels=feature.levels,
        ordered=_Bare("true") if feature.ordered else None,
        unit=feature.unit,
        label=feature.label,
        missing=tuple(map(_numeral, feature.missing)) or None,
    )
    return _Inline(entries)


def _node(node: Node, tree: Tree, branches: list[dict[str, Any]]) -> dict[str, Any]:
    result, split = node.result, node.split
    counts, probabilities = (
        figures and _Inline({name: _numeral(number) for name, number in figures.items()})
        for figures in (result.counts, result.probabilities)
    )
    fallback = [
        _Inline(_stated(when=None if entry.when == ALWAYS else show(entry.when), go=_numeral(entry.go)))
        for entry in (split.fallback if split else ())
    ]
    return _stated(
        when=None if node is tree.root else "otherwise" if node.otherwise else show(node.when),
        id=_numeral(node.id),
        predict=_numeral(result.predict) if tree.target.type == "number" else result.predict,
        n=_numeral(result.n),
        weight=_numeral(result.weight),
        counts=counts,
        probabilities=probabilities,
        note=node.note,
        undecided=show(split.undecided) if split and split.undecided else None,
        fallback=fallback or None,
        branches=branches or None,
    )


def _tokens(data: Any) -> Iterator[Any]:
    """Each container, its keys and values, then _END. PyYAML and json would recurse, and trees go deep."""
    stack = [data]
    while stack:
        item = stack.pop()
        yield item
        if isinstance(item, dict | list | tuple):
            inside = [part for entry in item.items() for part in entry] if isinstance(item, dict) else item
            stack += [_END, *reversed(inside)]


def _yaml_events(tokens: Iterator[Any]) -> Iterator[yaml.Event]:
    resolver: Any = yaml.resolver.Resolver()
    ends: list[yaml.Event] = []
    yield from (yaml.StreamStartEvent(), yaml.DocumentStartEvent())
    for token in tokens:
        if token is _END:
            yield ends.pop()
        elif isinstance(token, str):
            # Text such as `No` is quoted for the sake of other YAML readers.
            is_text = resolver.resolve(yaml.ScalarNode, token, (True, False)).endswith(":str")
            yield yaml.ScalarEvent(None, None, (is_text or type(token) is _Bare, True), str(token))
        elif isinstance(token, dict):
            ends.append(yaml.MappingEndEvent())
            yield yaml.MappingStartEvent(None, None, True, flow_style=type(token) is _Inline)
        else:
            ends.append(yaml.SequenceEndEvent())
            yield yaml.SequenceStartEvent(None, None, True, flow_style=type(token) is tuple)
    yield from (yaml.DocumentEndEvent(), yaml.StreamEndEvent())


def _json_pieces(tokens: Iterator[Any]) -> Iterator[str]:
    containers: list[Any] = []
    written: list[int] = []
    for token in tokens:
        if token is _END:
            closed, filled = containers.pop(), written.pop()
            yield _json_break(closed, len(containers)) * bool(filled) + ("}" if isinstance(closed, dict) else "]")
            continue
        if containers:
            yield _json_separator(containers[-1], written[-1], len(containers))
            written[-1] += 1
        if isinstance(token, str):
            yield token if type(token) is _Bare else _json_string(token)
        else:
            containers.append(token)
            written.append(0)
            yield "{" if isinstance(token, dict) else "["


def _json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _json_separator(container: Any, written: int, depth: int) -> str:
    if isinstance(container, dict) and written % 2:
        return ": "
    line_break = _json_break(container, depth)
    return "," + (line_break or " ") if written else line_break


def _json_break(container: Any, depth: int) -> str:
    return "" if isinstance(container, _Inline | tuple) else "\n" + "  " * depth
