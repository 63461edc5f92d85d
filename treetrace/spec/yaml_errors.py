"""PyYAML's complaints, turned into advice."""

import json
import re

import yaml

from treetrace.model.errors import Position, Problem

_ENTRY = re.compile(r"\s*(?:-\s+)?([\w ]+):\s+(\S.*?)\s*")
_FLOW_WHEN = re.compile(r"[{,]\s*(when|undecided):\s*((?:[^\[\],{}]|\[[^\]]*\])+)")
_TRIPS_YAML = re.compile(r"""[>|`@%*&!?,'"“-]|.*: |.*:$""")


def explain_yaml_error(error: yaml.YAMLError, text: str, is_json: bool) -> Problem:
    if isinstance(error, yaml.reader.ReaderError):
        return _control_character(text)
    assert isinstance(error, yaml.MarkedYAMLError)
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    lines = text.split("\n")
    places = [Position(min(mark.line + 1, len(lines)), mark.column + 1) for mark in marks] or [Position(1, 1)]
    if text.lstrip().startswith("```"):
        return Problem("syntax", "This is a Markdown fence, not part of a spec. Remove the lines of ```.", places[0])
    if not is_json:
        for place in places:
            if advice := _advice(lines[place.line - 1][:2000]):
                return Problem("syntax", advice, place)
    began = f" ({error.context} from line {places[-1].line})" if error.context and len(places) > 1 else ""
    cure = "Check the commas, quotes and brackets." if is_json else "Check the indentation, quotes and brackets."
    message = f"This is not valid {'JSON' if is_json else 'YAML'}: {error.problem}{began}. {cure}"
    return Problem("syntax", message, places[0])


def _advice(line: str) -> str | None:
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return "YAML does not allow tabs in indentation. Use spaces."
    if "\xa0" in line:
        return "This line has a no-break space, as text copied from a page does. Type a plain space instead."
    flow = _FLOW_WHEN.search(line)
    entry = flow if flow and _trips(flow[2], in_braces=True) else _ENTRY.fullmatch(line)
    if entry and _trips(entry[2], in_braces=entry is flow):
        value = json.dumps(entry[2].strip(), ensure_ascii=False)
        return f"YAML cannot read this value as it stands. Put it in quotes: {entry[1]}: {value}"
    return None


def _trips(value: str, in_braces: bool) -> bool:
    if re.fullmatch(r"""(".*"|'.*'|[>|][-+]?|-[\d.]+|[&*]\w+)\s*|[{\[].*""", value):
        return False
    return bool(_TRIPS_YAML.match(value)) or (in_braces and "[" in value)


def _control_character(text: str) -> Problem:
    found = yaml.reader.Reader.NON_PRINTABLE.search(text)
    at = found.start() if found else 0
    position = Position(text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))
    message = (
        f"The control character U+{ord(text[at]):04X} cannot stand in a spec. Remove it, or write it as an "
        "escape inside double quotes."
    )
    return Problem("syntax", message, position)
