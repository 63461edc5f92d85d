"""The page. All of it is rendered here; its script only searches, zooms and lights paths that are given to it."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from hashlib import sha256
from importlib.resources import files
from pathlib import PurePath
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from treetrace.analysis.survey import Survey
from treetrace.logic.proof import splits_without_missing_rule
from treetrace.model.errors import Problem
from treetrace.model.notation import show_subject
from treetrace.model.tree import Tree
from treetrace.records.options import ReadOptions
from treetrace.render.picture.diagram import Diagram
from treetrace.render.picture.drawing import draw
from treetrace.render.picture.fonts import Lettering
from treetrace.render.picture.svg import svg_text
from treetrace.render.report.entries import Entries, RuleEntry, listed_records
from treetrace.render.report.scores import scores_of
from treetrace.render.text import plural, safe

SAMPLED_RECORDS = 1000
_WHOLE_PICTURE = 600  # nodes
# To keep the page under 5 MB, a long list of rules stops spelling out each boundary, and then the sample shrinks.
# If that is not enough, each clause is stored once and the script joins them into rules.
_PAGE_BYTES = 4_900_000
_LEAST_RECORD_BYTES, _MOST_RECORD_BYTES = 150_000, 1_500_000


class Source(NamedTuple):
    """The spec's file, and how it was read: by which `version` of treetrace, and whether with --literal."""

    name: str
    data: bytes
    problems: list[Problem]
    version: str
    literal: bool = False


def report_html(tree: Tree, source: Source, survey: Survey | None = None, depth: int | None = None) -> str:
    templates = _environment()
    diagram = Diagram(tree, depth, survey.traffic if survey else None, whole=_WHOLE_PICTURE)
    entries = Entries(diagram, survey.evaluation if survey else None)
    rules, script = list(entries.rules()), _asset("report.js")
    page: Callable[..., str] = partial(
        templates.get_template("report.html").render,
        tree=tree,
        title=tree.name or source.name,
        source=source,
        digest=sha256(source.data).hexdigest(),
        splits=sum(node.split is not None for node in tree.nodes),
        missing_rules=_missing_rules(tree),
        picture=Markup(svg_text(draw(diagram, Lettering()))),
        parents={child.number: card.number for card in diagram.cards for child in card.children},
        rules=rules,
        survey=survey,
        records_name=PurePath(survey.layout.name).name if survey else "",
        read_options=_given(survey.options) if survey else [],
        scores=scores_of(survey) if survey else None,
        style=_asset("report.css"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )
    page, size = _compacted(page, rules)
    if not survey:
        return page(records=[])
    room = min(max(_PAGE_BYTES - size, _LEAST_RECORD_BYTES), _MOST_RECORD_BYTES)
    record_html = templates.get_template("record.html").render
    records = listed_records(survey.traces, lambda record: record_html(record=entries.record(record)), room)
    return page(records=records)


def _compacted(page: Callable[..., str], rules: list[RuleEntry]) -> tuple[Callable[..., str], int]:
    """The fullest form of the page that leaves room for records, and its size without them."""
    clauses = dict.fromkeys(phrase for rule in rules for phrase in rule.rule)
    numbers = {phrase: number for number, phrase in enumerate(clauses)}
    for form, room in (
        (partial(page, is_brief=False, clause_numbers={}), _MOST_RECORD_BYTES),
        (partial(page, is_brief=True, clause_numbers={}), _LEAST_RECORD_BYTES),
        (partial(page, is_brief=True, clause_numbers=numbers), 0),
    ):
        if (size := len(form(records=[]).encode())) + room <= _PAGE_BYTES:
            break
    return form, size


def _environment() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__ or "", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: safe(value) if type(value) is str else value,  # no text may reorder its neighbours
    )
    templates.filters.update(plural=plural, thousands="{:,}".format, printable=safe)
    return templates


def _asset(name: str) -> Markup:
    return Markup(files(__package__ or "").joinpath("templates", name).read_text("utf-8"))


def _missing_rules(tree: Tree) -> dict[str, list[str]]:
    nodes: dict[str, list[str]] = {}
    for node, names in splits_without_missing_rule(tree):
        for name in names:
            nodes.setdefault(show_subject(name), []).append(node.id)
    return nodes


def _given(options: ReadOptions) -> list[str]:
    """The options that say how the records were read, without which the figures could not be had again."""
    given = []
    for field in fields(options):
        value = getattr(options, field.name)
        texts = [f"{key}={item}" for key, item in value.items()] if isinstance(value, dict) else value
        option = "--" + field.name.replace("_", "-").replace("columns", "column")
        given += [f'{option} "{text}"' for text in ([texts] if isinstance(texts, str) else texts or ())]
    return given
