"""JSON that keeps letters readable and is safe to print."""

import json
from collections.abc import Sequence

_READABLE = json.JSONEncoder(ensure_ascii=False).encode


def to_json(data: object) -> str:
    """On one line. Where it has a character that a terminal or a line splitter would act on, it is all ASCII."""
    text = _READABLE(data)
    return text if text.isprintable() else json.dumps(data)


def json_list(items: Sequence[object], indent: str = "") -> str:
    """With one item a line."""
    lines = ",\n".join(f"{indent}  {to_json(item)}" for item in items)
    return f"[\n{lines}\n{indent}]" if items else "[]"
