"""What every engine must get right. A test module imports these and supplies `engine` and `random_trees`."""

import math
import random
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings

from tests import strategies
from tests.interop.sql.engines import assert_agrees, case_records, is_exportable, typed
from tests.support import EXAMPLES, chain, tree_of
from treetrace import load
from treetrace.interop.sql.query import QueryOptions, to_sql


def split_on(when, features=None, **keys):
    branches = [{"when": when, "id": "a", "predict": 0.1}, {"when": "otherwise", "id": "b", "predict": 2}]
    return tree_of({"features": features or {}, "tree": {"branches": branches, **keys}})


def ladder(depth, feature=lambda level: "x"):
    """Each split has a surrogate, and then a default, that lead on down."""
    opening = "".join(
        f'"fallback": [{{"when": "s < {n}", "go": "a{n}"}}, {{"go": "b{n}"}}], "branches": ['
        f'{{"when": "{feature(n)} < {n}", "id": "a{n}", "predict": {n}}}, {{"when": "otherwise", "id": "b{n}", '
        for n in range(1, depth + 1)
    )
    return tree_of(f'{{"tree": {{{opening}"predict": 0{"}]" * depth}}}}}')


def bushy(depth, name="n"):
    if depth == 0:
        return {"id": name, "predict": 1}
    branches = [
        {"when": when} | bushy(depth - 1, name + side) for when, side in ((f"x{depth} < 0", "l"), ("otherwise", "r"))
    ]
    return {"id": name, "branches": branches, "fallback": [{"go": name + "l"}]}


class Checks:
    @pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
    def test_cases_of_the_example_specs(self, engine, path):
        tree = load(path)
        if not is_exportable(tree, engine.dialect):
            pytest.skip("refused for this dialect")
        assert_agrees(engine, tree, [*case_records(tree), {}])

    def test_random_trees(self, engine, random_trees, monkeypatch):
        features = tuple(name for name in strategies.FEATURES if name != "f" or engine.dialect != "sqlite")

        @settings(max_examples=random_trees, phases=["generate"])
        @given(strategies.specs_with_records(most=24, formulas=False, features=features))
        def check(drawn):
            tree = tree_of(drawn[0])
            # Half of the trees are laid out as deep ones are.
            monkeypatch.setattr("treetrace.interop.sql.walk._NESTED_DEPTH", len(drawn[1]) % 2 * 6)
            assert_agrees(engine, tree, [*case_records(tree), *(typed(tree, cells) for cells in drawn[1])])

        check()

    def test_odd_numbers_never_fall_into_a_branch(self, engine):
        tree = split_on("x < 4", {"x": {"type": "integer", "min": 0, "missing": [-99]}}, fallback=[{"go": "a"}])
        values = [None, math.nan, -99.0, math.inf, -math.inf, -1.0, 1.5, -0.0, 1e300]
        answers = assert_agrees(engine, tree, [{"x": value} for value in values])
        assert [answer[4] for answer in answers] == ["fallback"] * 3 + ["undetermined"] * 4 + ["ok"] * 2

    def test_thresholds_are_exact_doubles(self, engine):
        rng = random.Random(1)
        edges = [rng.random() * 10.0 ** rng.choice([0, 0, 3, -8, 25, -300, 300]) for _ in range(150)]
        edges += [0.1, 0.3, 5e-324, -2.2250738585072014e-308, 1e23]
        values = [value for edge in edges for value in (edge, math.nextafter(edge, 0), math.nextafter(edge, math.inf))]
        assert_agrees(engine, split_on(f"x in [{', '.join(map(repr, edges))}]"), [{"x": value} for value in values])

    def test_single_precision(self, engine):
        if engine.dialect == "sqlite":
            pytest.skip("refused for this dialect")
        values = [0.1, 0.100000005, 0.10000001, 1e-50, 1e-45, 0.0, -1e-60, 3.4028235e38, 3.4028236e38, 1e39, math.nan]
        assert_agrees(engine, split_on("0 < f <= 0.1", {"f": {"type": "float32"}}), [{"f": value} for value in values])

    def test_integers_past_the_doubles(self, engine):
        tree = split_on(f"k <= {2**53 + 1}", {"k": {"type": "integer"}})
        values = [2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1, -(2**63), 0, None]
        assert_agrees(engine, tree, [{"k": value} for value in values], {"k": "bigint"})

    def test_dates_have_limits_and_markers(self, engine):
        tree = split_on("d < 2024-03-01", {"d": {"type": "date", "min": "2000-01-01", "missing": ["1900-01-01"]}})
        days = [date(1900, 1, 1), date(1999, 12, 31), date(2024, 2, 29), date(2024, 3, 1), None]
        assert_agrees(engine, tree, [{"d": day} for day in days])

    @pytest.mark.parametrize("feature", [{}, {"levels": ["North", "NA", "ab", "AB", "1", " p"]}])
    def test_levels_are_read_as_cells_are(self, engine, feature):
        tree = split_on('c in [North, NA, ab, AB, 1, " p"]', {"c": feature}, fallback=[{"go": "b"}])
        cells = ["North", " north ", "NA", "na", "", "?", "ab", "Ab", "1", "1.0", " p", "p", "West", None]
        assert_agrees(engine, tree, [{"c": cell} for cell in cells])

    @pytest.mark.parametrize(
        ("kind", "number"), [("smallint", int), ("bigint", int), ("real", float), ("decimal(38,18)", Decimal)]
    )
    def test_numbers_and_levels_in_numeric_columns(self, engine, kind, number):
        features = {
            "x": {"type": "integer", "min": 0, "missing": [-99]},
            "closed": {"levels": ["0", "1.0", "10"], "missing": [-99]},
            "open": {"type": "category", "missing": [-99]},
        }
        records = [dict.fromkeys(features, number(n)) for n in (0, 1, 10, 100, -1, -99)]
        for when in ("x <= 1", "closed in [1.0, 10]", "open in [0, 10]"):
            name = when.split()[0]
            assert_agrees(engine, split_on(when, {name: features[name]}, fallback=[{"go": "a"}]), records, {name: kind})

    def test_long_decimals_on_a_threshold(self, engine):
        edges = [f"{n / 100:.2f}" for n in range(100, 400)]
        records = [{"x": Decimal(edge)} for edge in edges]
        assert_agrees(engine, split_on(f"x in [{', '.join(edges)}]"), records, {"x": "decimal(38,18)"})

    def test_text_keeps_its_zeros_in_an_open_set(self, engine):
        tree = split_on("c in [1, 1.1]", {"c": {"type": "category"}})
        answers = assert_agrees(engine, tree, [{"c": cell} for cell in ("1", "1.0", "1.1", "1.10")])
        assert [answer[2] for answer in answers] == ["a", "b", "a", "b"]

    def test_a_timestamp_counts_as_its_day(self, engine):
        records = [{"d": datetime(2024, 3, 1, 23, 59)}, {"d": datetime(2024, 3, 2)}, {}]
        assert_agrees(engine, split_on("d <= 2024-03-01"), records, {"d": "timestamp"})

    def test_features_without_columns_and_columns_without_features(self, engine):
        features = {"k": {"type": "integer", "missing": [-9]}, "c": {"levels": [1, 2]}, "o": {"type": "category"}}
        tree = split_on("k < 1 or d < 2024-01-01 or b = yes or c = 1 or o = 1", features, fallback=[{"go": "b"}])
        query = to_sql(tree.structure, QueryOptions(engine.dialect, columns=["leaf"], absent=tree.features))
        columns = dict.fromkeys(["r", "f1_k", "leaf", "end_id", "rule"], "int")
        assert engine.run(query, columns, [(1, 2, 3, 4, 5)] * 3) == [(1, 2, 3, 4, 5, "b")] * 3

    def test_text_stays_text(self, engine):
        levels = ["it's", "back\\", "\\n", "*/ -- /*", "${x}", "a\nb", "%s ? :x", "é日本", "__SENTINEL_LB__"]
        name = 'select "it\'s" `a`.b'
        quoted = "`" + name.replace("`", "``") + "`"
        branches = [{"when": f'{quoted} = "{level}"', "id": level, "predict": level} for level in levels]
        tree = tree_of({"features": {name: {"levels": levels, "ordered": True}}, "tree": {"branches": branches}})
        assert_agrees(engine, tree, [{name: level} for level in levels])

    def test_a_tree_that_is_one_leaf(self, engine):
        assert assert_agrees(engine, tree_of({"tree": {"predict": 3}}), [{}])[0][1:5] == ("1", 3, "ok", "always")

    def test_the_deepest_tree(self, engine):
        assert_agrees(engine, tree_of(chain(500)), [{"x": x} for x in (0.0, 250.0, 499.5, 500.0, None)])

    def test_a_deep_tree_of_fallbacks(self, engine):
        records = [{"x": x, "s": s} for x in (None, 60.0, 500.0) for s in (None, 100.5)]
        assert_agrees(engine, ladder(120), records)

    def test_a_bushy_tree_of_fallbacks(self, engine):
        rng = random.Random(2)
        records = [{f"x{n}": rng.choice([None, -1.0, 1.0]) for n in range(1, 8)} for _ in range(40)]
        tree = tree_of({"tree": bushy(7)})
        answers = assert_agrees(engine, tree, records)
        assert [answer[-3] for answer in answers] == [trace.rule for trace in tree.route(records)]
