"""The summary of a run, for standard error."""

from collections.abc import Iterator

from treetrace.engine.summary import Cause, Summary
from treetrace.model.tree import Tree
from treetrace.records.header import Layout
from treetrace.render.text import paragraph, plural, wrap

_NOTED = {
    "boundary": "on a boundary",
    "near": "near one",
    "spelling": "with a level read despite its spelling",
}
_LISTED = 5


def summary_text(summary: Summary, tree: Tree, layout: Layout) -> str:
    counts = summary.counts
    ok = summary.records - counts["fallback"] - summary.undetermined
    statuses = f"{ok:,} ok, {counts['fallback']:,} fallback, {summary.undetermined:,} undetermined"
    noted = ", ".join(f"{counts[kind]:,} {text}" for kind, text in _NOTED.items() if counts[kind] or kind == "boundary")
    return paragraph(f"{plural(summary.records, 'record')}: {statuses}; {noted}.") + details_text(summary, tree, layout)


def details_text(summary: Summary, tree: Tree, layout: Layout) -> str:
    """Why records were undetermined, and what else a user should know of the input."""
    items = [*_causes(summary, layout), *_unnamed_levels(summary), *_skipped(summary, tree, layout)]
    return "".join("  " + "\n    ".join(wrap(item, 76)) + "\n" for item in items)


def _causes(summary: Summary, layout: Layout) -> Iterator[str]:
    ranked = sorted(summary.causes.items(), key=lambda item: (-item[1], item[0]))
    for cause, records in ranked[: 2 * _LISTED]:
        yield f"{records:,} {cause.kind}: {_cause_text(cause, summary.examples[cause], layout)}".rstrip()
    if len(ranked) > 2 * _LISTED:
        yield f"The records' notes give {plural(len(ranked) - 2 * _LISTED, 'rarer cause')}."


def _cause_text(cause: Cause, example: str, layout: Layout) -> str:
    if cause.kind == "malformed":
        return f"not the header's {plural(len(layout.header), 'cell')}. Check the quotes, or give --delimiter."
    if cause.kind == "undecided":
        return f"at node {cause.name}."
    column = layout.header[layout.columns[cause.name]].strip() if cause.name in layout.columns else cause.name
    if cause.kind == "missing":
        return f"{column} has no value."
    shortened = example if len(example) < 60 else f'{example[:56]}…"'
    return f"{column}, such as {shortened}, which {cause.reason}. {cause.cure}"


def _unnamed_levels(summary: Summary) -> Iterator[str]:
    at_least = "at least " if summary.unnamed_are_partial else ""
    by_feature: dict[str, list[str]] = {}
    for (name, level), records in sorted(summary.unnamed.items(), key=lambda item: (-item[1], item[0])):
        by_feature.setdefault(name, []).append(f'"{level[:60]}" ({at_least}{records:,})')
    for name, levels in sorted(by_feature.items()):
        others = " and rarer ones" * (len(levels) > 2 * _LISTED)
        yield f"Levels of {name} that the spec never names: {', '.join(levels[: 2 * _LISTED])}{others}."


def _skipped(summary: Summary, tree: Tree, layout: Layout) -> Iterator[str]:
    skipped = [f"{plural(layout.skipped, 'row')} above the header"] if layout.skipped else []
    skipped += [plural(summary.blank_rows, "blank row")] if summary.blank_rows else []
    if skipped:
        yield f"Skipped {' and '.join(skipped)}."
    absent = [name for name in tree.used_features if name not in layout.columns]
    if absent and not layout.is_typed:
        yield f"Read as missing, for lack of a column: {', '.join(absent)}."
