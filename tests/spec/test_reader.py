import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treetrace
from tests.strategies import specs
from tests.support import EXAMPLES, chain, examine, tree_of
from treetrace.model.errors import LimitError
from treetrace.spec.writer import spec_text

SPLIT = "tree:\n  branches:\n    - when: {}\n      predict: {}\n    - when: otherwise\n      predict: {}\n"


def predictions(spec):
    return [rule.prediction for rule in tree_of(spec).rules()]


def test_scalars_mean_what_was_typed():
    assert predictions(SPLIT.format("x < 1", "No", "010")) == ["No", "010"]
    assert predictions(SPLIT.format("x < 1", "1:30", "null")) == ["1:30", "null"]
    assert predictions(SPLIT.format("x < 1", "1e-3", "−2")) == [0.001, -2]


@pytest.mark.parametrize(
    ("when", "kind"),
    [
        ("x in [1, 2.5]", "number"),
        ("x in [01234, 5]", "category"),
        ('x = "1"', "category"),
        ("x < 2024-03-01", "date"),
        ("x in [Yes, FALSE]", "boolean"),
        ("x = y", "category"),
        ("x is missing", "category"),
        ("x + y < 1", "number"),
    ],
)
def test_a_feature_takes_its_type_from_its_literals(when, kind):
    assert tree_of(SPLIT.format(when, 1, 2)).structure.features["x"].type == kind


def test_nodes_are_numbered_in_pre_order_skipping_ids_in_use():
    tree = tree_of("tree: {branches: [{when: x < 1, predict: 1}, {when: x >= 1, id: 2, predict: 2}]}")
    assert [node.id for node in tree.structure.nodes] == ["1", "3", "2"]


def test_a_threshold_is_met_exactly():
    target = "target: {classes: [a, b], positive: b, threshold: 0.3}\n"
    assert predictions(target + "tree: {counts: {a: 7, b: 3}}") == ["b"]
    assert predictions(target + "tree: {counts: {a: 701, b: 299}}") == ["a"]


@pytest.mark.parametrize(
    ("spec", "line", "advice"),
    [
        ("", 1, 'needs the key "tree"'),
        ("treetrace: 2\ntree: {predict: 1}", 1, "Upgrade"),
        ("tree:\n  predcit: 1", 2, 'Did you mean "predict"'),
        ("tree:\n  predict: 1\n  predict: 2", 3, "twice"),
        ("tree:\n  predict: >50K", 2, 'predict: ">50K"'),
        (SPLIT.format("`a b` < 1", 1, 2), 3, 'when: "`a b` < 1"'),
        ("tree:\n  branches:\n    - {when: x in [a, b], predict: 1}", 3, 'when: "x in [a, b]"'),
        ("tree:\n\tpredict: 1", 2, "tabs"),
        ("tree:\n  predict: \x07", 2, "U+0007"),
        ("tree:\n  predict: !!python/name:os.system", 2, "tags"),
        ("tree: &a {branches: [*a]}", 1, "anchor"),
        (SPLIT.format("x < 1", "11,800", 2), 4, "not a number"),
        (SPLIT.format("x < 1", "11.8k", 2), 4, "not a number"),
        ("target: {unit: kg}\n" + SPLIT.format("x < 1", "5 kg", 2), 5, "not a number"),
        ("tree: {branches: [{when: x < 5, predict: 1},\n {when: x >= 5O, predict: 1}]}", 2, '"5O" is not'),
        (SPLIT.format("else", 1, 2), 3, 'write "otherwise"'),
        (SPLIT.format('x = "a #1"', 1, 2), 3, "comment"),
        (SPLIT.format("x < 4%", 1, 2), 3, "needs an order"),
        ("features: {x: {levels: [North]}}\n" + SPLIT.format("x = Nort", 1, 2), 4, 'Did you mean "North"'),
        ("features: {x: {min: 5, max: 1}}\n" + SPLIT.format("x < 2", 1, 2), 1, "No number lies"),
        ("features: {x: {ordered: true}}\n" + SPLIT.format("x = a", 1, 2), 1, 'needs "levels"'),
        ("features: {x: {type: date}}\n" + SPLIT.format("x + y < 1", 1, 2), 4, "sum or a ratio"),
        ("tree: {counts: {a: 1, b: 1}}", 1, "tie"),
        ("tree: {n: 5}", 1, "no result"),
        ("tree: {id: stop, predict: 1}", 1, "cannot be"),
        ("tree: {when: x < 1, predict: 1}", 1, "root"),
        ("tree: {branches: [{when: always, predict: 1}]}", 1, "two or more"),
        (SPLIT.format("x < 1", 1, 2) + "  fallback: [{go: 9}]", 7, "2, 3"),
        (SPLIT.format("x < 1", 1, 2) + "  fallback: [{go: stop}]", 2, "no result"),
        (SPLIT.format("otherwise", 1, 2), 5, 'one "otherwise"'),
    ],
)
def test_each_fault_is_one_error_with_its_line_and_cure(spec, line, advice):
    (error,) = examine(spec).errors
    assert (error.line, advice in error.message) == (line, True), error


def test_all_problems_come_in_one_run():
    spec = """
tree:
  branches:
    - when: a < 1
      branches: [{when: x =< 1, predict: 1}, {when: x > 1, predict: 2}]
    - when: a >= 1
      colour: red
      branches: [{when: y < 1, predict: 1}, {when: y > 1, predict: 2}]
"""
    assert sorted((p.kind, p.line) for p in examine(spec).problems) == [("gap", 8), ("schema", 7), ("syntax", 5)]


def test_a_spec_as_windows_saves_it(write):
    text = SPLIT.format("x ≤ −1 AND r = “a b”", 1, 2).replace("\n", "\r\n")
    assert treetrace.load(write("a.yml", "\ufeff" + text)).rules()[0].rule == 'x <= -1 and r = "a b"'


def test_json_with_tabs_nulls_and_escapes(write):
    text = json.dumps({"name": None, "tree": {"predict": "😀 \\ud83d \u2028"}}, indent="\t")
    assert treetrace.load(write("a.json", text)).rules()[0].prediction == "😀 \\ud83d \u2028"


def test_an_alias_repeats_a_subtree():
    inner = "[{when: y < 1, predict: 1}, {when: y >= 1, predict: 2}]"
    spec = f"tree: {{branches: [{{when: x < 1, branches: &y {inner}}}, {{when: x >= 1, branches: *y}}]}}"
    assert [rule.leaf for rule in tree_of(spec).rules()] == ["3", "4", "6", "7"]


def doubling_aliases(levels):
    lines = ["b0: &b0 [{when: x < 1, predict: 1}, {when: x >= 1, predict: 2}]"]
    branch = "{{when: always, branches: *b{}}}".format
    return "\n".join(lines + [f"b{n + 1}: &b{n + 1} [{branch(n)}, {branch(n)}]" for n in range(levels)])


@pytest.mark.parametrize(
    ("spec", "limit"),
    [
        ("tree: " + "[" * 200_000, "500"),
        ('{"tree": ' * 200_000, "500"),
        (chain(501), "500"),
        (doubling_aliases(40), "million"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "million"),
    ],
    ids=["yaml", "json", "depth", "nodes", "values"],
)
def test_input_past_a_limit_is_refused_by_name(spec, limit):
    with pytest.raises(LimitError, match=limit):
        examine(spec)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.yaml").open("wb") as file:
        file.truncate(257 * 2**20)
    with pytest.raises(LimitError, match="256 MB"):
        treetrace.load(tmp_path / "a.yaml")


@pytest.mark.parametrize("name", ["saved.yaml", "saved.json"])
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_an_example_saves_and_loads_as_the_same_tree(path, name, tmp_path):
    tree = treetrace.load(path)
    tree.save(tmp_path / name)
    assert treetrace.load(tmp_path / name) == tree
    assert tree.warnings == []


@given(specs(), st.text(), st.sampled_from(["yaml", "json"]))
def test_any_tree_saves_and_loads_as_the_same_tree(spec, text, format):
    tree = tree_of(spec | {"name": text, "target": {"type": "class", "unit": text}})
    assert tree_of(spec_text(tree.structure, format)) == tree


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_a_tree_500_deep_saves_and_loads(format):
    tree = tree_of(chain(500))
    assert tree_of(spec_text(tree.structure, format)) == tree


PIECES = [*":-[]{},#&*!|>'\"\n\t ?", "  ", "when", "otherwise", "1e999", "stop", "null", "\\ud800", "min: a", "<<"]


@given(st.sampled_from(EXAMPLES), st.data())
def test_a_damaged_spec_raises_only_our_errors(path, data):
    text = path.read_text("utf-8")
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(st.sampled_from(["", *PIECES])) + text[at + data.draw(st.integers(0, 12)) :]
    assert all(problem.line and problem.message for problem in examine(text).problems)


KEYS = "tree branches when predict id n counts probabilities fallback go undecided features target x type levels min"
scalars = st.none() | st.sampled_from(["x < 1", "x = a", "otherwise", "1", "-1", "a", "stop", "date", ""])
documents = st.recursive(
    scalars, lambda items: st.lists(items, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), items)
)


@given(documents, documents, documents)
def test_any_document_raises_only_our_errors(tree, features, target):
    examined = examine({"tree": tree, "features": features, "target": target})
    assert examined.errors or examined.proved().rules()
