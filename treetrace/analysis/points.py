"""Sampled records as points on the line or plane of a tree's features."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treetrace.analysis.evaluate import classes_of
from treetrace.analysis.samples import Keeper
from treetrace.analysis.survey import Survey
from treetrace.model.axes import axis_for
from treetrace.model.features import Feature
from treetrace.model.tree import Tree
from treetrace.records.cells import CellReader, RowReader


class Dot(NamedTuple):
    """`truth` is None where it is missing, invalid or not asked for."""

    place: tuple[float, ...]
    truth: float | str | None


class Points(NamedTuple):
    """Of so many `records`, some were `sampled`, and those with valid values became `dots`."""

    dots: list[Dot]
    sampled: int
    records: int


def points_of(tree: Tree, survey: Survey, names: Sequence[str]) -> Points:
    rows, classes = Keeper(tree, survey.layout, survey.options).rows, classes_of(tree)
    feature = Feature("truth", "category", levels=classes) if classes else Feature("truth")
    truths = CellReader(axis_for(feature), classes, survey.options, survey.layout.delimiter)
    dots = []
    for record in survey.points:
        if place := place_of(rows, dict(zip(rows.columns, record.cells or (), strict=False)), names):
            truth, fault, _ = truths.read(record.truth)
            dots.append(Dot(place, record.truth.strip() if fault and classes else truth))
    return Points(dots, len(survey.points), survey.traffic.records)


def place_of(rows: RowReader, cells: Mapping[str, str], names: Sequence[str]) -> tuple[float, ...] | None:
    values = [rows.readers[name].read(cells.get(name)).value for name in names]
    return None if None in values else tuple(map(float, values))
