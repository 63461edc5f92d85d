"""Graphviz reads the dot output, and shows each label as it was meant. Run by .ci/pictures."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

from tests.pictured import AWKWARD, awkward_spec
from tests.support import EXAMPLES, run
from treetrace import load
from treetrace.model.notation import show


def drawn(*arguments):
    """The text of each node and each edge that Graphviz draws."""
    source = run("plot", *arguments, "-o", "-", "--format", "dot").stdout
    done = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True)
    assert done.stderr == b""
    groups = ElementTree.fromstring(done.stdout).findall(".//{*}g")
    texts = {g: " ".join(text.text.strip() for text in g.findall("{*}text")) for g in groups}
    return [[text for g, text in texts.items() if g.get("class") == kind] for kind in ("node", "edge")]


@pytest.mark.parametrize("spec", EXAMPLES, ids=lambda path: path.stem)
def test_every_edge_has_its_condition(spec):
    tree = load(spec).structure
    nodes, edges = drawn(spec)
    assert len(nodes) == len(tree.nodes)
    assert sorted(edges) == sorted(show(node.when) for node in tree.nodes[1:])
    assert len(drawn(spec, spec.with_suffix(".csv"), "--row", "2", "--direction", "right")[1]) == len(edges)


def test_users_text_stays_text(write):
    nodes, _ = drawn(write("odd.json", awkward_spec()))
    assert all(any(node.startswith(f"Leaf {text} {text}") for node in nodes) for text in AWKWARD)


def test_a_label_past_the_length_of_one_string_is_whole(write):
    when = f"x in [{', '.join(f'level_{number}' for number in range(2000))}]"
    spec = {"tree": {"branches": [{"when": when, "predict": 1}, {"when": "otherwise", "predict": 2}]}}
    assert when in drawn(write("long.json", json.dumps(spec)))[1]
