"""Trace records through a proved decision tree."""

from treetrace.api import Tree, from_sklearn, load
from treetrace.engine.notes import Note
from treetrace.engine.traces import PathStep, Trace
from treetrace.logic.rules import Boundary, Rule
from treetrace.model.errors import Problem, SpecError, TreetraceError

__version__ = "0.1.0"
__all__ = [
    "Boundary",
    "Note",
    "PathStep",
    "Problem",
    "Rule",
    "SpecError",
    "Trace",
    "Tree",
    "TreetraceError",
    "from_sklearn",
    "load",
]
