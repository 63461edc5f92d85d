"""Conditions in SQL, whose three-valued logic is the spec's."""

from collections.abc import Iterable, Mapping

from sqlglot import exp

from treetrace.interop.sql.inputs import VALUES, Input
from treetrace.interop.sql.terms import Sql, among, chained, field, is_null, negated
from treetrace.model.conditions import MISSING, Condition, Junction

_ORDERINGS: dict[str, type[Sql]] = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}


class Conditions:
    def __init__(self, inputs: Mapping[str, Input]) -> None:
        self._inputs = inputs

    def holds(self, condition: Condition) -> Sql:
        if isinstance(condition, Junction):
            is_and = condition.operator == "and"
            parts = [self.holds(part) for part in condition.parts] or [exp.Boolean(this=is_and)]
            return chained(exp.And if is_and else exp.Or, parts)
        assert isinstance(condition.subject, str)
        source = self._inputs[condition.subject]
        value = field(VALUES, source.alias)
        literals = [source.literal(literal.text) for literal in condition.literals]
        if condition.operator in _ORDERINGS:
            return _ORDERINGS[condition.operator](this=value, expression=literals[0])
        positive = among(value, literals) if literals else is_null(value)
        return positive if condition.operator in ("=", "in", MISSING) else negated(positive)

    def any_invalid(self, names: Iterable[str]) -> Sql | None:
        """None where none of these features can be invalid."""
        sources = (self._inputs[name] for name in names)
        flags = [field(VALUES, f"{source.alias}_invalid") for source in sources if source.can_be_invalid]
        return chained(exp.Or, flags) if flags else None
