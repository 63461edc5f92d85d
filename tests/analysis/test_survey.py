import csv
import io
import random
from collections import Counter

from hypothesis import given, settings

from tests import oracle
from tests.pictured import balanced
from tests.strategies import specs_with_records
from tests.support import tree_of
from treetrace.analysis.points import points_of
from treetrace.analysis.samples import EvenSample, Kept, TraceSample, best_offers, evenly, kind_of
from treetrace.analysis.survey import Wishes, survey
from treetrace.records.options import ReadOptions
from treetrace.records.table import open_table, wanted_by


def surveyed(folder, tree, text, wishes):
    (folder / "records.csv").write_text(text, "utf-8")
    wanted = wanted_by(tree, also=(wishes.truth,) if wishes.truth else ())
    with open_table(str(folder / "records.csv"), wanted, ReadOptions()) as table:
        return survey(tree, table, wishes, jobs=1)


@settings(max_examples=40)
@given(specs_with_records())
def test_traffic_and_traces_agree_with_the_oracle(tmp_path_factory, case):
    spec, records = case
    file = io.StringIO()
    writer = csv.DictWriter(file, ["label", *spec["features"]], restval="r")
    writer.writeheader()
    writer.writerows(records)
    found = surveyed(tmp_path_factory.getbasetemp(), tree_of(spec).structure, file.getvalue(), Wishes(traces=50))
    walks = [oracle.walk(spec, record) for record in records]
    assert +found.traffic.passed == Counter(node["id"] for path, _ in walks for node in path)
    assert found.traffic.undetermined == Counter(path[-1]["id"] for path, status in walks if status == "undetermined")
    traced = {record.row: (record.route.end.id, record.route.status) for record in found.traces}
    assert traced == {row: (path[-1]["id"], status) for row, (path, status) in enumerate(walks, 1)}


def test_rare_records_late_in_a_file_are_in_the_sample(tmp_path):
    text = "id,x\n" + "common,0.5\n" * 5000 + "rare,3.5\non,2\nlost,\ntoo,many,cells\n"
    found = surveyed(tmp_path, tree_of(balanced(2)).structure, text, Wishes(traces=8, row=5002))
    assert len(found.traces) == 8 and found.chosen.label == "on"
    kinds = {record.row: kind_of(record.route) for record in found.traces if record.row > 5000}
    assert kinds == {5001: "ok", 5002: "boundary", 5003: "undetermined", 5004: "undetermined"}
    assert (found.traffic.records, found.traffic.malformed) == (5004, 1)


class FakeRoute:
    decisions, status = (), "ok"

    def __init__(self, name):
        self.id, self.end, self.leaf = name, self, self


def test_samples_are_bounded_and_do_not_depend_on_who_read_which_rows():
    rng = random.Random(1)
    leaves = [str(int(rng.expovariate(0.2))) for _ in range(4000)]

    def sampled(processes):
        traces, points = [TraceSample(40) for _ in range(processes)], [EvenSample(40) for _ in range(processes)]
        for row, leaf in enumerate(leaves, 1):
            part = row // 100 % processes
            if (stratum := traces[part].stratum(FakeRoute(leaf))).room:
                traces[part].offer(stratum, Kept(row, leaf, ()))
            points[part].add(Kept(number, "", ()) for number in points[part].wanted(range(row, row + 1)))
            assert len(traces[part].offers) <= 6 * 40 and len(points[part].records) <= 2 * 40
        offers = [offer for sample in traces for offer in sample.offers]
        return best_offers(offers, 40), evenly([record for sample in points for record in sample.records], 40)

    traces, points = sampled(1)
    assert (traces, points) == sampled(3)
    assert {record.label for record in traces} == set(leaves)
    assert {record.row // 400 for record in points} == set(range(10))


def test_points_are_read_as_records_are(tmp_path):
    tree = tree_of(balanced(1)).structure
    found = surveyed(tmp_path, tree, 'x,y\n"$1,200.50",2\nNA,3\n1,junk\n', Wishes("y", points=9))
    points = points_of(tree, found, ["x"])
    assert (sorted(points.dots), points.sampled) == ([((1,), None), ((1200.5,), 2)], 3)
