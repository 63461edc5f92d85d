"""What `route --expect` adds to a trace and to the summary."""

from treetrace.analysis.expect import Annotate, Reconciliation
from treetrace.render.json_text import to_json
from treetrace.render.text import paragraph, plural, safe

_RARER_CAUSES = {"near": "near a boundary", "float32": "decided by rounding to float32"}


def _annotate_text(trace: str, column: str, cell: str) -> str:
    title, _, rest = trace.partition("\n")
    return f"{title}  ({safe(column)} says {safe(cell.strip()) or 'nothing'})\n{rest}"


def _annotate_json(trace: str, column: str, cell: str) -> str:
    return f'{trace[:-2]}, "expected": {to_json(cell)}}}\n'


ANNOTATIONS: dict[str, Annotate] = {"text": _annotate_text, "jsonl": _annotate_json}
"""CSV and TSV need none, since they repeat the input's columns."""


def reconciliation_text(result: Reconciliation, column: str) -> str:
    counts, records = result.counts, plural(result.summary.records, "record")
    if not counts["disagree"]:
        return paragraph(f"No disagreement with {column} in {records}.")
    causes = [f"{counts['boundary']:,} on a boundary", f"{counts['missing']:,} with a missing value"]
    causes += [f"{counts[kind]:,} {text}" for kind, text in _RARER_CAUSES.items() if counts[kind]]
    text = paragraph(f"{plural(counts['disagree'], 'disagreement')} with {column}: {', '.join(causes)}.")
    for fault, cell in result.faults.items():
        text += paragraph(f'{column} has cells such as "{cell[:60]}", which {fault}', "  ")
    return text
