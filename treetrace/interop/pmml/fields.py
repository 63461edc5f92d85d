"""PMML's fields: what casts and value treatments make of a cell, folded into tests on the raw column."""

import math
import re
from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple
from xml.etree.ElementTree import Element

from treetrace.interop.thresholds import above32, ceil32, condition_for, first_double_at32
from treetrace.model.axes import Axis, LineAxis, axis_for
from treetrace.model.conditions import MISSING, ORDERINGS, PRESENT, Condition, Literal, Test, negate
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.model.features import Feature
from treetrace.model.numbers import FLOAT32_MAX, float32_text, is_number, number_text, round32
from treetrace.model.sets import Intervals, Levels, ValueSet
from treetrace.model.space import Space

_TYPES = {"double": "number", "float": "float32", "integer": "integer", "string": "category"}
_TYPES |= {"boolean": "boolean", "date": "date"}
_CLOSURES = ("openClosed", "openOpen", "closedOpen", "closedClosed")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


class Truth(NamedTuple):
    """Where a predicate is true, and where it is false. Elsewhere it is unknown."""

    true: Condition
    false: Condition


class _Cast(NamedTuple):
    """A field that predicates name: a column, the types that it passes through, and its `mapMissingTo`."""

    column: str
    types: tuple[str, ...]
    default: str | None = None


def attribute(element: Element, name: str) -> str:
    if (text := element.get(name)) is None:
        raise ValueError(f'a {element.tag} has no "{name}"')
    return text


def choice(element: Element, name: str, known: Collection[str]) -> str:
    if (text := attribute(element, name)) not in known:
        raise TreetraceError(f'{name}="{text}" is not PMML.{did_you_mean(text, known)} Correct it.')
    return text


def number(text: str) -> float:
    if not (is_number(text.strip()) or _INFINITY.fullmatch(text.strip())):
        raise ValueError(f'"{text[:40]}" stands where a number should')
    return float(text)


class Fields:
    """The fields that a model's predicates name."""

    def __init__(self, document: Element, model: Element, named: Collection[str]) -> None:
        columns = {attribute(f, "name"): f for f in document.iterfind("DataDictionary/DataField")}
        schema = {attribute(f, "name"): f for f in model.iterfind("MiningSchema/MiningField")}
        definitions = [*document.iterfind("*/DerivedField"), *model.iterfind("*/DerivedField")]
        derived = {attribute(f, "name"): f for f in definitions}
        self.casts = {name: _cast(name, columns, derived) for name in named}
        uses: dict[str, list[_Cast]] = {}
        for cast in self.casts.values():
            uses.setdefault(cast.column, []).append(cast)
        self.columns = {
            name: _Column(element, schema.get(name, Element("MiningField")), uses[name])
            for name, element in columns.items()
            if name in uses
        }
        self.space = Space({name: column.feature for name, column in self.columns.items()})
        self.open_levels = {name: c.listed for name, c in self.columns.items() if c.is_open_category}
        self.rejections = {
            name: condition_for(self.space, name, column.rejected, column.own_literals())
            for name, column in self.columns.items()
            if column.rejected & self.space.axes[name].domain
        }
        """The values that get no answer, beyond what `min`, `max` and `levels` say."""
        self.split_on_missing: set[str] = set()
        """The features that some test so far divides into missing and present."""

    def test(self, field: str, operator: str, texts: Sequence[str]) -> Truth:
        cast = self.casts[field]
        column = self.columns[cast.column]
        constants, absent = column.constants, column.absent
        if cast.default is not None:
            constants, absent = [*constants, (absent, cast.default)], column.nothing
        if operator in (MISSING, PRESENT):
            true = absent if operator == MISSING else ~absent
            false = ~true
        else:
            passing = column.passing(cast.types, operator, texts)
            replaced = [values for values, text in constants if column.point(text) in passing]
            true = reduce(or_, replaced, passing & column.kept)
            false = ~(true | absent)
        domain = self.space.axes[cast.column].domain
        if not ((true & domain).has_present() and (false & domain).has_present()):
            self.split_on_missing.add(cast.column)
        borrowed = column.literals(operator, texts) + column.own_literals()
        condition = condition_for(self.space, cast.column, true, borrowed)
        if isinstance(condition, Test) and self.space.sets[negate(condition)] == false:
            return Truth(condition, negate(condition))
        return Truth(condition, condition_for(self.space, cast.column, false, borrowed))


def _cast(name: str, columns: dict[str, Element], derived: dict[str, Element]) -> _Cast:
    types: list[str | None] = []
    default = None
    while name not in columns:
        if name not in derived or len(types) > len(derived):
            raise ValueError(f'the field "{name}" is not defined')
        expression = next((part for part in derived[name] if part.tag not in ("Extension", "Value")), derived[name])
        if expression.tag != "FieldRef":
            raise TreetraceError(
                f'the field "{name}" is computed by {expression.tag}, which a spec cannot state. Export '
                "the tree without its preprocessing, and route prepared records."
            )
        types.append(derived[name].get("dataType"))
        name, default = attribute(expression, "field"), expression.get("mapMissingTo", default)
    if name in derived:
        raise ValueError(f'the field "{name}" is defined twice')
    first, *later = chain = [attribute(columns[name], "dataType"), *filter(None, reversed(types))]
    is_widened = first in ("boolean", "integer", "float", "double") and set(later) <= {"float", "double"}
    if first not in _TYPES or not (is_widened or set(later) <= {first}):
        raise TreetraceError(
            f'the field "{name}" is {" cast to ".join(chain)}, which a spec cannot state. Export it as a '
            "number, a string, a boolean or a date."
        )
    return _Cast(name, tuple(chain), default)


class _Column:
    """A raw column's values: `kept` as they are, replaced by `constants`, made `absent`, or `rejected`."""

    def __init__(self, field: Element, mining: Element, uses: list[_Cast]) -> None:
        self.name, self.data_type = attribute(field, "name"), attribute(field, "dataType")
        self.is_ordinal = mining.get("optype", field.get("optype")) == "ordinal"
        self.listed, barred, self.codes = (
            [attribute(v, "value") for v in field.iterfind("Value") if v.get("property", "valid") == kind]
            for kind in ("valid", "invalid", "missing")
        )
        intervals = field.findall("Interval")
        is_untreated = not (intervals or self.listed or barred) and mining.get("outliers", "asIs") == "asIs"
        # A double that is only ever read as a float is a float32, unless it is judged as a double first.
        is_single = self.data_type == "double" and is_untreated and all("float" in use.types for use in uses)
        self.axis: Axis = axis_for(Feature(self.name, "float32" if is_single else _TYPES[self.data_type]))
        self.nothing = ~self.axis.everything
        present = self.axis.everything.with_missing(False)
        in_range = reduce(or_, map(self._within, intervals)) if intervals else present
        valid = (self._own("in", self.listed) if self.listed else in_range) - self._own("in", barred)
        self.kept, self.absent, self.rejected = valid, ~present, self.nothing
        self.constants: list[tuple[ValueSet, str]] = []
        self._treat_outliers(mining)
        self._treat_invalid(mining, present - valid)
        self.feature = self._feature(valid if self.rejected else present, field.get("displayName"))
        self._treat_missing(mining)

    @property
    def is_open_category(self) -> bool:
        return self.feature.type == "category" and self.feature.levels is None

    def point(self, text: str) -> object:
        is_text = self.data_type == "string"
        return self.axis.point(self.axis.value(text if is_text else text.strip()))

    def passing(self, types: Sequence[str], operator: str, texts: Sequence[str]) -> ValueSet:
        """The present values that pass a test once they are cast to each of the types."""
        if operator in ("!=", "not in"):
            return (~self.passing(types, "in", texts)).with_missing(False)
        if not texts:
            return self.nothing
        if self.data_type == "boolean":
            return self._flags(operator, texts)
        if operator in ORDERINGS and (self.data_type == "string" or self._has_own_order(types)):
            return self.passing(types, "in", self._ranked(operator, texts[0]))
        if self.data_type == "string":
            return Levels(False, frozenset(texts) - frozenset(self.codes))
        if operator in ("=", "in"):
            edges: set[float] = set()
            for at, above in {self._edges(types, text) for text in texts}:
                edges ^= {at} ^ {above}
            return Intervals(False, tuple(sorted(edges)))
        return Intervals("<" in operator, (self._edges(types, texts[0])[operator in ("<=", ">")],))

    def literals(self, operator: str, texts: Sequence[str]) -> tuple[Test, ...]:
        """Tests for a condition to borrow numbers from, so that it says `= 3` and not `3 <= x < 4`."""
        kind = self.axis.feature.type
        if isinstance(self.nothing, Levels) or (operator[0] in "<>" and kind in ("number", "float32")):
            return ()
        if kind != "date":
            values = [value for value in map(number, texts) if abs(value) <= FLOAT32_MAX]
            texts = [float32_text(round32(v)) if kind == "float32" else number_text(v) for v in values]
        return tuple(Test(self.name, operator, (Literal(text.strip()),)) for text in texts)

    def own_literals(self) -> tuple[Test, ...]:
        return self.literals("=", self.listed)

    def _own(self, operator: str, texts: Sequence[str]) -> ValueSet:
        return self.passing((self.data_type,), operator, texts)

    def _flags(self, operator: str, texts: Sequence[str]) -> ValueSet:
        """A boolean compares as 0 or 1."""
        numbers = [{"true": "1", "false": "0"}.get(text.strip().lower(), text) for text in texts]
        test = Test(self.name, operator, tuple(Literal(text.strip()) for text in numbers))
        values = axis_for(Feature(self.name)).values(test)
        return Levels(False, frozenset(level for level, flag in (("no", 0), ("yes", 1)) if flag in values))

    def _has_own_order(self, types: Sequence[str]) -> bool:
        """Whether this is an ordinal field that lists its numbers or dates other than from the lowest."""
        if not self.is_ordinal or len(types) > 1:
            return False
        edges = [self._edges(types, text) for text in self.listed]
        return edges != sorted(edges)

    def _ranked(self, operator: str, text: str) -> list[str]:
        if not (self.is_ordinal and text in self.listed):
            raise TreetraceError(
                f'"{self.name} {operator} {text}" needs an order, which the field does not give. Make the '
                "field ordinal, and list its values from lowest to highest."
            )
        cut = self.listed.index(text) + (operator in ("<=", ">"))
        return self.listed[:cut] if "<" in operator else self.listed[cut:]

    def _edges(self, types: Sequence[str], text: str) -> tuple[float, float]:
        """The first raw value that is cast to the literal or above, and the first that is cast above it."""
        kind = self.axis.feature.type
        value = self.axis.value(text.strip()) if kind == "date" else number(text)
        value = round32(value) if types[-1] == "float" else value
        edges = (ceil32(value), above32(value)) if "float" in types else (value, math.nextafter(value, math.inf))
        if "float" in types and kind != "float32":
            edges = first_double_at32(edges[0]), first_double_at32(edges[1])
        if kind in ("integer", "date"):
            at, above = (math.ceil(edge) if math.isfinite(edge) else edge for edge in edges)
            return at, above
        return edges

    def _within(self, interval: Element) -> ValueSet:
        closure, values = choice(interval, "closure", _CLOSURES), self.axis.everything.with_missing(False)
        types = (self.data_type, "double")  # a margin stays a double, even on a float
        if (low := interval.get("leftMargin")) is not None:
            values &= self.passing(types, ">=" if closure.startswith("closed") else ">", [low])
        if (high := interval.get("rightMargin")) is not None:
            values &= self.passing(types, "<=" if closure.endswith("Closed") else "<", [high])
        return values

    def _treat_outliers(self, mining: Element) -> None:
        treatment = mining.get("outliers", "asIs")
        for operator, key in (("<", "lowValue"), (">", "highValue")):
            if treatment != "asIs" and (limit := mining.get(key)) is not None:
                outliers = self.kept & self._own(operator, [limit])
                self.kept -= outliers
                if treatment == "asExtremeValues":
                    self.constants.append((outliers, limit))
                else:
                    self.absent |= outliers

    def _treat_invalid(self, mining: Element, invalid: ValueSet) -> None:
        match mining.get("invalidValueTreatment", "returnInvalid"):
            case "returnInvalid":
                self.rejected = invalid
                self.kept |= invalid  # they never meet a test, so conditions need not mention them
            case "asIs" if "invalidValueReplacement" not in mining.attrib:
                self.kept |= invalid
            case "asMissing":
                self.absent |= invalid
            case "asValue" | "asIs":  # before PMML 4.4, the replacement alone said so
                self.constants.append((invalid, attribute(mining, "invalidValueReplacement")))
            case other:
                raise ValueError(f'"{other}" is not an invalidValueTreatment')

    def _treat_missing(self, mining: Element) -> None:
        if mining.get("missingValueTreatment") == "returnInvalid":
            self.rejected |= self.absent
        elif (replacement := mining.get("missingValueReplacement")) is not None:
            self.constants.append((self.absent, replacement))
            self.absent = self.nothing

    def _feature(self, accepted: ValueSet, label: str | None) -> Feature:
        """With the levels or the limits that hold all that is `accepted`."""
        kind, levels = self.axis.feature.type, None
        limits: list[str | None] = [None, None]
        if kind == "category" and isinstance(accepted, Levels) and not accepted.excluded:
            levels = tuple(level for level in dict.fromkeys(self.listed) if level in accepted) or None
        if isinstance(accepted, Intervals) and isinstance(self.axis, LineAxis) and accepted.has_present():
            spans = list(accepted.spans())
            limits = [
                _limit(self.axis, spans[0][0], lowest=True),
                _limit(self.axis, spans[-1][1], lowest=False),
            ]
        return Feature(
            self.name,
            kind,
            limits[0],
            limits[1],
            levels,
            label=label,
            missing=tuple(dict.fromkeys(self.codes)),
        )


def _limit(axis: LineAxis, edge: float | None, lowest: bool) -> str | None:
    """A limit is inclusive. For an open margin it is the margin, which is then rejected on its own."""
    if edge is None or abs(edge) >= FLOAT32_MAX:
        return None
    inside, outside = (axis.point_text(point) for point in (edge, axis.neighbour(edge, False)))
    if not lowest:
        inside, outside = outside, inside
    return outside if len(outside) + 3 < len(inside) else inside
