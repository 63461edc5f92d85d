"""The features of a tree, and what conditions mean over them."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from operator import and_, or_

from treetrace.model.axes import Axis, FormulaAxis, Value, axis_for
from treetrace.model.conditions import Condition, Formula, Subject, Test, subject_features
from treetrace.model.features import Feature
from treetrace.model.memo import Memo
from treetrace.model.notation import show_subject
from treetrace.model.numbers import exact
from treetrace.model.sets import ValueSet


class Space:
    def __init__(self, features: Mapping[str, Feature]) -> None:
        self.features = features
        self.axes: Memo[Subject, Axis] = Memo(self._axis)
        self.sets: Memo[Condition, ValueSet] = Memo(self._set)
        """Where each condition on a sole subject is true."""

    def holds(self, condition: Condition, values: Mapping[Subject, Value]) -> bool:
        """Whether the condition is true, given each of its subjects' values (None where missing)."""
        if isinstance(condition, Test):
            value = values[condition.subject]
            point = None if value is None else self.axes[condition.subject].point(value)
            return point in self.sets[condition]
        combine = all if condition.operator == "and" else any
        return combine(self.holds(part, values) for part in condition.parts)

    def _axis(self, subject: Subject) -> Axis:
        if isinstance(subject, str):
            return axis_for(self.features[subject])
        return FormulaAxis(Feature(show_subject(subject)))

    def _set(self, condition: Condition) -> ValueSet:
        if isinstance(condition, Test):
            return self.axes[condition.subject].values(condition)
        combine = and_ if condition.operator == "and" else or_
        return reduce(combine, (self.sets[part] for part in condition.parts))


def compute(formula: Formula, values: Mapping[Subject, Value]) -> Fraction | None:
    """A formula's exact value, or None where a term is missing. Raises ZeroDivisionError."""
    if any(values[name] is None for name in subject_features(formula)):
        return None
    total = sum((Fraction(weight) * exact(values[name]) for weight, name in formula.terms), Fraction())
    return total if formula.divisor is None else total / exact(values[formula.divisor])
