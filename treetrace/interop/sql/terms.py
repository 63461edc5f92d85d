"""Small pieces of SQL. Users' text enters a query only through `text` and `identifier`."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

from sqlglot import exp

from treetrace.model.errors import TreetraceError

Sql: TypeAlias = exp.Expression
Arm: TypeAlias = tuple[Sql, Sql]
"""The WHEN and the THEN of a CASE."""

# Spark fills in ${...} before it parses, even between quotes, and sqlglot's layout takes the other for a line break.
_INSIDE_A_MARKER = re.compile(r"(?<=\$)(?=\{)|(?<=__SENTINEL)(?=_LB__)")
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_LONGEST_RUN = 32  # a run of one operator is parsed as a tree that deep, and engines stop at 1,000


def text(value: str) -> Sql:
    if _UNWRITABLE.search(value):
        raise TreetraceError(f"SQL cannot hold the text {value[:100]!a}. Remove its unprintable characters.")
    return chained(exp.DPipe, [exp.Literal.string(piece) for piece in _INSIDE_A_MARKER.split(value)])


def identifier(name: str) -> exp.Identifier:
    if _UNWRITABLE.search(name) or _INSIDE_A_MARKER.search(name):
        raise TreetraceError(f"{name[:100]!a} is not safe as a name in SQL. Rename it; --column maps a feature.")
    return exp.Identifier(this=name, quoted=True)


def field(table: str, name: str) -> Sql:
    """A column whose name treetrace chose."""
    return exp.Column(this=exp.Identifier(this=name), table=exp.Identifier(this=table))


def whole(value: int) -> Sql:
    return exp.Literal(this=str(value), is_string=False)


def double(value: float, dialect: str) -> Sql:
    """Without its exponent, 0.1 would be a decimal."""
    if value.is_integer() and abs(value) < 2**53:
        return whole(int(value))
    digits = repr(value)
    if dialect == "sqlite" and not _parses_safely(value):
        return remarked(_in_binary(value), digits)
    return exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)


def _parses_safely(value: float) -> bool:
    """SQLite rounds twice as it reads digits, and errs if they lie almost midway between two doubles."""
    error = abs(Fraction(repr(value)) - Fraction(value))
    return 1e-10 < abs(value) < 1e20 and error < 0.49 * math.ulp(math.nextafter(value, 0))


def _in_binary(value: float) -> Sql:
    """A whole number scaled by powers of two, which no step rounds."""
    fraction, exponent = math.frexp(value)
    result, exponent = cast(whole(int(fraction * 2**53)), "double"), exponent - 53
    for left in range(abs(exponent), 0, -62):
        power = whole(2 ** min(left, 62))
        scale = exp.Mul if exponent > 0 else exp.Div
        result = scale(this=result, expression=power)
        result.set("typed", True if scale is exp.Div else None)
    return exp.Paren(this=result)


def cast(value: Sql, type_name: str) -> Sql:
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type[type_name.upper()]))


def try_cast(value: Sql, type_name: str) -> Sql:
    return exp.TryCast(**cast(value, type_name).args)


def like(value: Sql, pattern: str) -> Sql:
    return exp.Like(this=value, expression=text(pattern))


def without_trailing(value: Sql, character: str) -> Sql:
    return exp.Trim(this=value, expression=text(character), position="TRAILING")


def named(value: Sql, name: str) -> Sql:
    """`name` is one that treetrace chose."""
    return exp.Alias(this=value, alias=exp.Identifier(this=name))


def alias(name: str, columns: Sequence[str] = ()) -> exp.TableAlias:
    return exp.TableAlias(this=exp.Identifier(this=name), columns=[exp.Identifier(this=column) for column in columns])


def call(function: str, *arguments: Sql) -> Sql:
    """A function that is spelt alike in every dialect."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def case(arms: Iterable[Arm], default: Sql | None = None, operand: Sql | None = None) -> Sql:
    ifs = [exp.If(this=when, true=then) for when, then in arms]
    if isinstance(default, exp.Null | None) and all(isinstance(arm.args["true"], exp.Null) for arm in ifs):
        return exp.Null()  # PostgreSQL would take such a CASE for text
    return exp.Case(this=operand, ifs=ifs, default=default) if ifs else default or exp.Null()


def among(value: Sql, choices: Iterable[Sql]) -> Sql:
    listed = list(choices)
    if len(listed) == 1:
        return exp.EQ(this=value, expression=listed[0])
    return exp.In(this=value, expressions=listed) if listed else exp.false()


def between(value: Sql, low: Sql, high: Sql) -> Sql:
    return exp.Between(this=value, low=low, high=high)


def is_null(value: Sql) -> Sql:
    return exp.Is(this=value, expression=exp.Null())


def negated(condition: Sql) -> Sql:
    if isinstance(condition, exp.EQ):
        return exp.NEQ(this=condition.this, expression=condition.expression)
    return exp.Not(this=exp.Paren(this=condition))


def untrue(condition: Sql) -> Sql:
    """False or unknown."""
    return exp.Not(this=call("COALESCE", condition, exp.false()))


def chained(operator: type[Sql], parts: Sequence[Sql]) -> Sql:
    """One or more parts joined by AND, OR or ||."""
    if len(parts) > _LONGEST_RUN:
        return chained(operator, [exp.Paren(this=chained(operator, run)) for run in runs(parts, _LONGEST_RUN)])
    if len(parts) > 1:
        parts = [exp.Paren(this=part) if isinstance(part, exp.Connector) else part for part in parts]
    return reduce(lambda left, right: operator(this=left, expression=right), parts)


def runs(parts: Sequence[Sql], length: int) -> list[Sequence[Sql]]:
    return [parts[start : start + length] for start in range(0, len(parts), length)]


def remarked(value: Sql, remark: str) -> Sql:
    value.comments = [harmless(remark)]
    return value


def harmless(remark: str) -> str:
    """Text for a comment, without anything that could end one, or that a client would act on."""
    return re.sub(r"[^\w .,+()<>=-]", "?", remark[:200]).replace("SENTINEL_LB", "?")
