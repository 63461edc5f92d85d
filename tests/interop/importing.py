"""What the tests of all importers share."""

from pathlib import Path

import pytest

from treetrace.api import Tree
from treetrace.interop.models import read_model
from treetrace.logic.proof import prove
from treetrace.model.errors import TreetraceError
from treetrace.spec.reader import read_spec
from treetrace.spec.writer import spec_text

FIXTURES = Path(__file__).parent / "fixtures"


def sound(structure):
    """The tree, which must prove without a warning and survive being written as a spec."""
    assert prove(structure) == []
    written = read_spec(spec_text(structure), "spec.yaml")
    assert written.problems == []
    assert written.tree == structure
    return Tree(structure)


def imported(content, file, literal=False):
    return sound(read_model(content.encode() if isinstance(content, str) else content, file, literal))


def refusal(content, file):
    with pytest.raises(TreetraceError) as raised:
        imported(content, file)
    assert str(raised.value).startswith(file)
    return str(raised.value)


def rules(tree):
    return [rule.rule for rule in tree.rules()]


def predictions(tree, name, values):
    return [tree.trace({name: value}).prediction for value in values]
