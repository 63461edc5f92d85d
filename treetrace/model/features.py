"""What a spec declares about one input."""

from dataclasses import dataclass, field

from treetrace.model.errors import Position

NUMERIC_TYPES = ("number", "integer", "float32")
FEATURE_TYPES = (*NUMERIC_TYPES, "category", "boolean", "date")
BOOLEAN_LEVELS = dict.fromkeys(("yes", "true", "y", "t", "1"), "yes") | dict.fromkeys(
    ("no", "false", "n", "f", "0"), "no"
)
"""Each lower-case spelling of a boolean, and the level that it stands for."""


@dataclass(frozen=True)
class Feature:
    """`min` and `max` are kept as typed. A category without `levels` has an open set of them."""

    name: str
    type: str = "number"
    min: str | None = None
    max: str | None = None
    levels: tuple[str, ...] | None = None
    ordered: bool = False
    unit: str | None = None
    label: str | None = None
    missing: tuple[str, ...] = ()
    position: Position | None = field(default=None, compare=False)
