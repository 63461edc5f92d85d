"""A condition without what goes without saying, given the records that can arrive."""

from treetrace.logic.describe import describe
from treetrace.logic.regions import Region
from treetrace.model.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    Junction,
    Subject,
    Test,
    join,
    sole_subject,
    tests_in,
)
from treetrace.model.sets import Levels, ValueSet
from treetrace.model.space import Space

# Past this many, listing the levels that remain reads worse than naming the few that do not.
_LONG_LIST = 12


def tidy(space: Space, condition: Condition, region: Region) -> Condition:
    """A condition that is true for the same records of the region.

    Only truth is kept: the result may be false where the original is unknown, or the reverse.
    """
    subject = sole_subject(condition)
    if subject is not None:
        return _tidy_sole(space, subject, condition, _arriving(space, subject, region))
    assert isinstance(condition, Junction)
    operator = condition.operator
    groups: dict[Subject | None, list[Condition]] = {}
    for part in condition.parts:
        groups.setdefault(sole_subject(part), []).append(part)
    mixed = groups.pop(None, [])
    parts = []
    for subject, group in groups.items():
        assert subject is not None
        joined, arriving = join(operator, group), _arriving(space, subject, region)
        parts.append(_tidy_sole(space, subject, joined, arriving))
        # The other parts matter only where this one has not settled the whole.
        unsettled = arriving & space.sets[joined] if operator == "and" else arriving - space.sets[joined]
        if not unsettled:
            return NEVER if operator == "and" else ALWAYS
        region = {**region, subject: unsettled}
    return join(operator, [*parts, *(tidy(space, part, region) for part in mixed)])


def _arriving(space: Space, subject: Subject, region: Region) -> ValueSet:
    return region[subject] if subject in region else space.axes[subject].domain


def _tidy_sole(space: Space, subject: Subject, condition: Condition, arriving: ValueSet) -> Condition:
    values = space.sets[condition]
    kept = arriving & values
    if not kept or kept == arriving:
        return ALWAYS if kept else NEVER
    if isinstance(condition, Test) and (kept == values or not (condition.literals and isinstance(kept, Levels))):
        return condition
    if isinstance(kept, Levels) and isinstance(values, Levels):
        return describe(space, subject, _listed(values, kept), tests_in(condition))
    assert isinstance(condition, Junction)
    shorter = join(condition.operator, (_tidy_sole(space, subject, p, arriving) for p in condition.parts))
    if isinstance(shorter, Test):
        return shorter
    return describe(space, subject, space.sets[shorter], tests_in(shorter))


def _listed(values: Levels, kept: Levels) -> Levels:
    """The levels that can arrive and pass or, where those are countless or many, the ones that fail."""
    if values.excluded and (kept.excluded or len(kept.levels) > max(_LONG_LIST, len(values.levels))):
        return values.with_missing(kept.missing)
    return kept
