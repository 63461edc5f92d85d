"""A table's columns as the features' values: what `records.cells` does for a cell, said in SQL."""

import math
import re
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from sqlglot import exp

from treetrace.interop.sql import terms
from treetrace.interop.sql.terms import Arm, Sql, among, between, call, case, cast, chained, negated, text, whole
from treetrace.model.errors import TreetraceError
from treetrace.model.features import BOOLEAN_LEVELS
from treetrace.model.numbers import FLOAT32_MAX, WIDE, float32_text, is_plain_number, round32
from treetrace.model.tree import Tree
from treetrace.records.cells import MISSING_TEXTS, CellReader, RowReader
from treetrace.records.options import ReadOptions

SOURCE, CASTS, VALUES = "r", "tt_cast", "tt_value"
"""The query's names for the table, for its cells once they are cast, and for the values read from those."""

_LARGEST_SINGLE = math.nextafter(FLOAT32_MAX + 2.0**103, 0)  # the last double that rounds to a finite float32
_ROUNDS_TO_ZERO = 2.0**-150
_LARGEST_BIGINT = 2**63 - 1


class Input(ABC):
    """One feature. `column` is None where the table has none for it."""

    def __init__(self, reader: CellReader, column: str | None, alias: str, dialect: str, literals: list[str]) -> None:
        self.reader, self.feature, self.axis = reader, reader.feature, reader.axis
        self.column, self.alias, self.dialect, self.literals = column, alias, dialect, literals

    @abstractmethod
    def value(self) -> Sql:
        """NULL where the value is missing. It may be anything where that is invalid, but must not raise."""

    @abstractmethod
    def invalid(self) -> Sql:
        """True where the value is invalid; else false or NULL."""

    @abstractmethod
    def literal(self, typed: str) -> Sql:
        """A threshold or a level, to compare with the value."""

    @property
    def can_be_invalid(self) -> bool:
        return self.column is not None

    def casts(self) -> dict[str, Sql]:
        """What `value` and `invalid` would otherwise spell out several times. They read it as `_cast()`."""
        return {}

    def values(self) -> dict[str, Sql]:
        return {self.alias: self.value()} | ({f"{self.alias}_invalid": self.invalid()} if self.can_be_invalid else {})

    def _cast(self) -> Sql:
        return terms.field(CASTS, self.alias)

    def _raw(self) -> Sql:
        if self.column is None:
            return exp.Null()
        return exp.Column(this=terms.identifier(self.column), table=exp.Identifier(this=SOURCE))

    def _text(self) -> Sql:
        return cast(self._raw(), "text")

    def _trimmed(self) -> Sql:
        return call("TRIM", self._text())

    def _folded(self) -> Sql:
        return call("LOWER", self._trimmed())

    def _missing_texts(self) -> list[str]:
        markers = {marker.strip().lower() for marker in self.feature.missing}
        return sorted(MISSING_TEXTS | markers | (set() if self.feature.type == "category" else {"none"}))

    def _is_present_text(self) -> Sql:
        return negated(among(self._folded(), map(text, self._missing_texts())))

    def _is_stray_text(self) -> Sql:
        """The cell could not be cast, and does not say that it is missing."""
        return case([(terms.is_null(self._cast()), self._is_present_text())])

    def _has_type(self, *beginnings: str) -> Sql:
        name = cast(call("PG_TYPEOF" if self.dialect == "postgres" else "TYPEOF", self._raw()), "text")
        return chained(exp.Or, [terms.like(call("LOWER", name.copy()), f"{start}%") for start in beginnings])


class NumberInput(Input):
    _largest = sys.float_info.max

    def casts(self) -> dict[str, Sql]:
        """Engines rank NaN above every number, so it is made NULL. SQLite has none, but casts any text to 0."""
        number = cast(self._raw(), "double")
        if self.dialect == "sqlite":
            return {self.alias: case([(self._is_numeric(), number)])}
        if self.dialect == "duckdb":  # it rounds a long DECIMAL twice, but its digits once
            digits = terms.try_cast(cast(self._raw(), "text"), "double")
            number = case([(self._has_type("decimal"), digits)], terms.try_cast(self._raw(), "double"))
        return {self.alias: call("NULLIF", number, cast(text("NaN"), "double"))}

    def value(self) -> Sql:
        return self._double()

    def literal(self, typed: str) -> Sql:
        return self._number(float(typed))

    def invalid(self) -> Sql:
        return chained(exp.Or, self._faults())

    def _faults(self) -> list[Sql]:
        faults: list[Sql] = [self._beyond(self._largest)]
        for outside, limit in ((exp.LT, self.feature.min), (exp.GT, self.feature.max)):
            if limit is not None:
                faults.append(outside(this=self.value(), expression=self.literal(limit)))
        if self.dialect in ("sqlite", "duckdb"):
            faults.append(self._is_stray_text())
        return faults

    def _beyond(self, size: float) -> Sql:
        if size == sys.float_info.max:
            infinity = exp.Literal.number("9e999") if self.dialect == "sqlite" else cast(text("Infinity"), "double")
            return exp.EQ(this=call("ABS", self._double()), expression=infinity)
        return exp.GT(this=call("ABS", self._double()), expression=self._number(size))

    def _double(self) -> Sql:
        markers = map(self._number, sorted(self.reader.missing_numbers))
        return (
            case([(among(self._cast(), markers), exp.Null())], self._cast())
            if self.reader.missing_numbers
            else self._cast()
        )

    def _is_numeric(self) -> Sql:
        """SQLite compares text with a number as a number only if all of the text is one."""
        numeric = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="NUMERIC")  # REAL would round a large integer
        return exp.EQ(this=exp.Cast(this=self._raw(), to=numeric), expression=self._raw())

    def _number(self, value: float) -> Sql:
        return terms.double(float(value), self.dialect)


class Float32Input(NumberInput):
    _largest = _LARGEST_SINGLE

    def value(self) -> Sql:
        """Engines raise an error for a cast that overflows, and PostgreSQL for one that underflows."""
        size = call("ABS", self._double())
        tiny = exp.LTE(this=size, expression=self._number(_ROUNDS_TO_ZERO))
        return cast(case([(self._beyond(self._largest), exp.Null()), (tiny, whole(0))], self._double()), "float")

    def literal(self, typed: str) -> Sql:
        return cast(self._number(float(float32_text(round32(float(typed))))), "float")


class IntegerInput(NumberInput):
    """Doubles order whole numbers rightly against any threshold below 2^53. Past that, BIGINT does."""

    def value(self) -> Sql:
        limits = [limit for limit in (self.feature.min, self.feature.max) if limit is not None]
        if all(abs(float(typed)) < 2**53 for typed in (*self.literals, *limits)):
            return self._double()
        if self.dialect == "duckdb":  # the column may be text, which it does not compare with a number
            fits = negated(terms.is_null(exact := terms.try_cast(self._raw(), "bigint")))
        else:
            exact = cast(self._raw(), "bigint")
            fits = between(self._raw(), whole(-_LARGEST_BIGINT + 1), whole(_LARGEST_BIGINT - 1023))
        sign: list[tuple[type[Sql], int]] = [(exp.GT, _LARGEST_BIGINT), (exp.LT, -_LARGEST_BIGINT)]
        clamped: list[Arm] = [(side(this=self._double(), expression=whole(0)), whole(end)) for side, end in sign]
        return case([(terms.is_null(self._double()), exp.Null()), (fits, exact.copy()), *clamped])

    def literal(self, typed: str) -> Sql:
        value = self.axis.value(typed)
        if abs(value) > _LARGEST_BIGINT - 2048:
            raise TreetraceError(
                f'"{self.feature.name}" is compared with {typed}, which is at or past the end of a 64-bit integer, '
                f"so {self.dialect} cannot compare it exactly. Declare the feature a number or a category."
            )
        return whole(value) if isinstance(value, int) else self._number(value)

    def _faults(self) -> list[Sql]:
        # Spark's FLOOR gives a BIGINT, which overflows. Every double from 2^53 on is whole.
        small = exp.LT(this=call("ABS", self._double()), expression=whole(2**53))
        fractional = exp.NEQ(this=self._double(), expression=cast(self._double(), "bigint"))
        return [*super()._faults(), case([(small, fractional)])]


class DateInput(Input):
    """SQLite keeps dates as ISO text, which sorts as they do."""

    def casts(self) -> dict[str, Sql]:
        if self.dialect == "sqlite":
            return {self.alias: case([(self._is_present_text(), call("SUBSTR", self._trimmed(), whole(1), whole(10)))])}
        return {self.alias: (terms.try_cast if self.dialect == "duckdb" else cast)(self._raw(), "date")}

    def value(self) -> Sql:
        markers = []
        for marker in self.feature.missing:
            with suppress(ValueError):
                self.axis.value(marker.strip())
                markers.append(self.literal(marker.strip()))
        return case([(among(self._cast(), markers), exp.Null())] if markers else [], self._cast())

    def invalid(self) -> Sql:
        low, high = self.feature.min or "0001-01-01", self.feature.max or "9999-12-31"
        outside = negated(between(self.value(), self.literal(low), self.literal(high)))
        if self.dialect != "sqlite":
            return chained(exp.Or, [outside, self._is_stray_text()]) if self.dialect == "duckdb" else outside
        checked = call("COALESCE", call("DATE", self._cast(), text("+0 days")), text(""))
        return chained(exp.Or, [outside, exp.NEQ(this=self.value(), expression=checked)])

    def literal(self, typed: str) -> Sql:
        return text(typed) if self.dialect == "sqlite" else cast(text(typed), "date")


class BooleanInput(Input):
    """Read as text, which serves BOOLEAN, 0 and 1, and yes and no alike."""

    def value(self) -> Sql:
        return case((among(self._folded(), map(text, self._spellings(v))), self.literal(v)) for v in ("yes", "no"))

    def invalid(self) -> Sql:
        known = [*self._spellings("yes"), *self._spellings("no"), *self._missing_texts()]
        return negated(among(self._folded(), map(text, known)))

    def literal(self, typed: str) -> Sql:
        return exp.Boolean(this=self.axis.value(typed) == "yes")

    def _spellings(self, level: str) -> list[str]:
        return [cell for cell in (*BOOLEAN_LEVELS, "1.0", "0.0") if self.reader.read(cell).value == level]


class CategoryInput(Input):
    """The level or, where levels are ordered, its rank. Like a cell, it may differ in case and outer spaces."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._levels = list(self.feature.levels or sorted(self.reader.levels))
        self._ranks = {level: rank for rank, level in enumerate(self._levels, 1)}
        self._padded = [level for level in self._levels if level != level.strip() or not level]
        self._missing = self._missing_texts()
        folded = Counter(level.strip().lower() for level in self._levels)
        self._ambiguous = [cell for cell, count in folded.items() if count > 1 and cell not in self._missing]
        unusable = {*self._missing, *self._ambiguous}
        readings = {cell: self.reader.read(cell).value for cell in folded if cell not in unusable}
        self._respelt = {cell: level for cell, level in readings.items() if level in self._ranks}
        self._numbered = self._numbered_levels()
        self._missing_digits = [
            _digits(marker.strip()) for marker in self.feature.missing if is_plain_number(marker.strip())
        ]

    def _text(self) -> Sql:
        """In DuckDB a column's collation, which may ignore case, outlives TRIM."""
        if self.dialect == "duckdb" and self._ambiguous:
            return exp.Collate(this=super()._text(), expression=terms.identifier("C"))
        return super()._text()

    def _numbered_levels(self) -> dict[str, str]:
        """Levels that a numeric column can hold, by their shortest digits."""
        spelt = [(_digits(level), level) for level in self._levels if is_plain_number(level)]
        counts = Counter(digits for digits, _ in spelt)
        return {digits: level for digits, level in spelt if counts[digits] == 1}

    def casts(self) -> dict[str, Sql]:
        """A DOUBLE spells 1 as 1.0 and a DECIMAL as 1.00, so zeros after a point are dropped."""
        if not (self._numbered or self._missing_digits):
            return {}
        shortest = terms.without_trailing(terms.without_trailing(self._trimmed(), "0"), ".")
        return {self.alias: case([(terms.like(self._trimmed(), "%.%"), shortest)], self._trimmed())}

    @property
    def can_be_invalid(self) -> bool:
        return self.column is not None and bool(self.feature.levels or self._ambiguous)

    def value(self) -> Sql:
        arms = [(among(self._text(), [text(level)]), self.literal(level)) for level in self._padded]
        if self.feature.ordered:
            arms += [(among(self._trimmed(), [text(level)]), self.literal(level)) for level in self._levels]
        elif plain := [level for level in self._levels if level and level == level.strip()]:
            arms.append((among(self._trimmed(), map(text, plain)), self._trimmed()))
        arms.append((among(self._folded(), map(text, self._missing)), exp.Null()))
        if self._missing_digits:
            arms.append((among(self._cast(), map(text, self._missing_digits)), exp.Null()))
        if self._numbered:
            numbers = [(text(digits), self.literal(level)) for digits, level in self._numbered.items()]
            fits = [among(self._cast(), map(text, self._numbered))]
            if not self.feature.levels:  # in an open set the text 1.10 is not the level 1.1, but the number is
                fits.append(self._has_type("double", "float", "real", "decimal", "numeric"))
            arms.append((chained(exp.And, fits), case(numbers, operand=self._cast())))
        if self._respelt:
            spellings = [(text(cell), self.literal(level)) for cell, level in self._respelt.items()]
            arms.append((among(self._folded(), map(text, self._respelt)), case(spellings, operand=self._folded())))
        return case(arms, None if self.feature.levels else self._trimmed())

    def invalid(self) -> Sql:
        if self.feature.levels:
            unknown = negated(among(self._folded(), map(text, [*self._respelt, *self._missing])))
        else:
            unknown = among(self._folded(), map(text, self._ambiguous))
        faults = [negated(among(self._trimmed(), map(text, self._levels))), unknown]
        if self.feature.levels and (known := [*self._numbered, *self._missing_digits]):
            faults.append(negated(among(self._cast(), map(text, known))))
        if self._padded:
            faults.append(negated(among(self._text(), map(text, self._padded))))
        return chained(exp.And, faults)

    def literal(self, typed: str) -> Sql:
        return terms.remarked(whole(self._ranks[typed]), typed) if self.feature.ordered else text(typed)


def _digits(number: str) -> str:
    return f"{Decimal(repr(float(number)) if 'e' in number.lower() else number).normalize(WIDE):f}"


_INPUTS: dict[str, type[Input]] = {
    "number": NumberInput,
    "float32": Float32Input,
    "integer": IntegerInput,
    "date": DateInput,
    "boolean": BooleanInput,
    "category": CategoryInput,
}


def inputs_of(tree: Tree, columns: Mapping[str, str], dialect: str) -> dict[str, Input]:
    """`columns` names each feature's column, and leaves out those that have none."""
    readers = RowReader(tree, {}, ReadOptions()).readers
    literals: dict[object, list[str]] = {}
    for test in tree.tests:
        literals.setdefault(test.subject, []).extend(literal.text for literal in test.literals)
    inputs = {}
    for number, name in enumerate(tree.used_features, 1):
        # The number keeps aliases apart from each other and from keywords.
        alias = "_".join([f"f{number}", *re.findall("[a-z0-9]+", name.lower()[:40])])
        inputs[name] = _INPUTS[tree.features[name].type](
            readers[name], columns.get(name), alias, dialect, literals[name]
        )
    return inputs
