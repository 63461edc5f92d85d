"""Choosing the features and the records to learn from. Whatever is left out is reported."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treetrace.interop.fitting.columns import Array, HeldTable, Texts
from treetrace.interop.fitting.settings import Settings
from treetrace.interop.fitting.variables import (
    UnusableError,
    Variable,
    category_of,
    looks_like_identifier,
    may_be_identifier,
    padding_remark,
    variable_of,
)
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.model.numbers import number_text
from treetrace.model.results import Target
from treetrace.records.columns import loose

_FEW_VALUES = 5
_LARGEST = 1e100  # sums of weighted squares must stay finite


class TrainingSet(NamedTuple):
    """Arrays have an entry for each record of the table. `training` and `held_out` are masks over them."""

    variables: list[Variable]
    columns: dict[str, int]
    target: Target
    outcomes: Array
    """Numbers, or positions among the target's classes."""
    weights: Array | None
    training: Array
    held_out: Array
    remarks: list[str]


def training_set(table: HeldTable, settings: Settings) -> TrainingSet:
    return _Chooser(table, settings).training_set()


class _Chooser:
    def __init__(self, table: HeldTable, settings: Settings) -> None:
        self.table, self.settings, self.file = table, settings, table.layout.name
        self.remarks: list[str] = []
        self.named = table.layout.columns
        for name in (settings.target, settings.weights, *settings.categorical):
            if name is not None and name not in self.named:
                raise TreetraceError(f'The fit needs the column "{name}", so --absent cannot name it.')
        self.candidates = self._candidates()
        self.indexes = {**self.named, **self.candidates}
        coded = [*settings.categorical, settings.target] if settings.task == "class" else settings.categorical
        self.categorical = {self.named[name] for name in coded}
        self.columns = table.columns(set(self.indexes.values()), self.categorical)

    def training_set(self) -> TrainingSet:
        if not self.table.records:
            raise TreetraceError(
                f"{self.file} has no records with the header's {len(self.table.layout.header)} cells. Add some or, "
                "if the cells are split wrongly, give --delimiter."
            )
        self._left_out(len(self.table.malformed), "without the header's number of cells")
        outcome, weights = self._outcome(), self._weights()
        variables = list(self._variables())
        if not variables:
            lack = f"{self.file} has no column to predict {self.settings.target} from. Add one, or check --delimiter."
            raise TreetraceError("\n".join([lack, *self.remarks]))
        usable = ~np.isnan(outcome.values)
        self._left_out(int((~usable).sum()), f"with no value for {self.settings.target}")
        if weights is not None:
            self._left_out(int((usable & (weights == 0)).sum()), "with a weight of 0")
            self._check_weights(weights, usable)
            usable &= weights > 0
        held_out = self._held_out(usable)
        classes = outcome.feature.levels
        target = Target(self.settings.target, "class" if classes else "number", classes=classes)
        training = usable & ~held_out
        return TrainingSet(variables, self.indexes, target, outcome.values, weights, training, held_out, self.remarks)

    def _candidates(self) -> dict[str, int]:
        """Each would-be feature's column, in the file's order."""
        settings = self.settings
        roles = {self.named[name]: name for name in (settings.target, settings.weights) if name is not None}
        if settings.features is not None:
            features = [name for name in settings.features if name in self.named]
            for name in features:
                if self.named[name] in roles:
                    raise TreetraceError(f'"{name}" is the target or the weights. Take it out of --features.')
            return {name: self.named[name] for name in sorted(features, key=self.named.__getitem__)}
        renamed = {self.named[name]: name for name in self.table.options.columns}
        titles = [renamed.get(index, title.strip()) for index, title in enumerate(self.table.layout.header)]
        absent = self._absent(titles)
        for title, times in Counter(titles).items():
            if title and title not in absent and times > 1:
                raise TreetraceError(
                    f'{self.file}: the column "{title}" is doubled. Rename one, or choose others with --features.'
                )
        if "" in titles:
            self.remarks.append(f"Left out column {titles.index('') + 1}, and any other without a name.")
        return {
            title: index for index, title in enumerate(titles) if title and title not in absent and index not in roles
        }

    def _absent(self, titles: list[str]) -> set[str]:
        """The titles that --absent leaves out."""
        absent: set[str] = set()
        for name in self.table.options.absent:
            fits = [name] if name in titles else [title for title in titles if loose(title) == loose(name)]
            if not fits:
                self.remarks.append(f'--absent names "{name}", which is no column.{did_you_mean(name, titles)}')
            absent.update(fits)
        return absent

    def _variable(self, name: str) -> Variable:
        column = self.columns[self.indexes[name]]
        if isinstance(column, Texts) and self.indexes[name] in self.categorical:
            return category_of(name, column, self.table)
        return variable_of(name, column, self.table)

    @contextmanager
    def _needing(self, name: str) -> Iterator[None]:
        try:
            yield
        except UnusableError as error:
            raise TreetraceError(f'{self.file}: the column "{name}" {error}') from None

    def _variables(self) -> Iterator[Variable]:
        """A column that the user named is used or refused; any other may be left out."""
        chosen = {self.named.get(name) for name in (*(self.settings.features or ()), *self.settings.categorical)}
        for name, index in self.candidates.items():
            with self._needing(name):
                try:
                    yield self._feature(name, index in chosen)
                except UnusableError as error:
                    if index in chosen:
                        raise
                    self.remarks.append(f'Left out "{name}": it {error}')

    def _feature(self, name: str, is_chosen: bool) -> Variable:
        variable = self._variable(name)
        if np.isnan(variable.values).all():
            raise UnusableError("has no values.")
        if looks_like_identifier(variable):
            if not is_chosen:
                raise UnusableError("looks like an identifier. To use it, name it under --features.")
            self.remarks.append(
                f'"{name}" looks like an identifier, so rules on it will not carry over to new records.'
            )
        elif may_be_identifier(variable):
            self.remarks.append(
                f'"{name}" has a different whole number in each record. If it is an identifier, leave it out with '
                "--absent or --features."
            )
        elif variable.feature.type == "number":
            cells = (row[self.indexes[name]] for row in self.table.first_rows)
            variable = variable._replace(remark=padding_remark(cells))
        if variable.remark:
            self.remarks.append(f'"{name}" {variable.remark}')
        # Or else the spec would later route a marker such as -99 as the number that it looks like.
        markers = tuple(dict.fromkeys(filter(None, map(str.strip, self.table.options.missing))))
        return variable._replace(feature=replace(variable.feature, missing=markers))

    def _outcome(self) -> Variable:
        name, task = self.settings.target, self.settings.task
        with self._needing(name):
            variable = self._variable(name)
            if np.isnan(variable.values).all():
                raise UnusableError("has no values. Give --target a column that has.")
            if variable.feature.type == "number":
                variable = self._numeric_outcome(variable)
            elif variable.feature.type == "date" or task == "number":
                raise UnusableError("does not hold numbers. To take its values as classes, give --task class.")
            elif task is None and looks_like_identifier(variable):
                raise UnusableError("looks like an identifier. To take its values as classes, give --task class.")
        if variable.remark:
            self.remarks.append(f'"{name}" {variable.remark}')
        return variable

    def _numeric_outcome(self, variable: Variable) -> Variable:
        name, values = self.settings.target, variable.values
        distinct = np.unique(values[~np.isnan(values)])
        if np.abs(distinct).max() > _LARGEST:
            raise UnusableError(f"has a value past the limit of {_LARGEST}. Divide the column by a constant.")
        if self.settings.task is None and distinct.tolist() == [0, 1]:
            self.remarks.append(f'"{name}" holds only 0 and 1, taken as classes. For their mean, give --task number.')
            return category_of(name, self.table.texts(self.named[name]), self.table)
        if self.settings.task is None and 1 < len(distinct) <= _FEW_VALUES and not (distinct % 1).any():
            remark = f"has only {len(distinct)} values, taken as numbers. For classes, give --task class."
            return variable._replace(remark=remark)
        return variable

    def _weights(self) -> Array | None:
        name = self.settings.weights
        if name is None:
            return None
        with self._needing(name):
            if self.named[name] == self.named[self.settings.target]:
                raise UnusableError("is the target. Give --weights another one.")
            variable = self._variable(name)
            if variable.feature.type != "number":
                raise UnusableError("does not hold numbers. Give --weights a column that does.")
        return variable.values

    def _check_weights(self, weights: Array, usable: Array) -> None:
        if len(faulty := np.flatnonzero(usable & ~((weights >= 0) & (weights <= _LARGEST)))):
            record, weight = self.table.record_number(int(faulty[0])), float(weights[faulty[0]])
            raise TreetraceError(
                f'{self.file}, record {record:,}: the weight in "{self.settings.weights}" is '
                f"{'missing' if np.isnan(weight) else number_text(weight)}. Give each record one from 0 to {_LARGEST}."
            )

    def _held_out(self, usable: Array) -> Array:
        rows, fraction = np.flatnonzero(usable), self.settings.test_fraction
        if not len(rows):
            raise TreetraceError(f"{self.file}: every record with a target has a weight of 0. Correct the weights.")
        size = round(fraction * len(rows))
        if fraction and size in (0, len(rows)):
            raise TreetraceError(
                f"--test-fraction {fraction} holds out {size:,} of {len(rows):,} records. Both parts need some."
            )
        held_out = np.zeros(len(usable), bool)
        if size:  # RandomState, since NumPy promises that its stream will never change
            held_out[np.random.RandomState(self.settings.seed).permutation(rows)[:size]] = True
        return held_out

    def _left_out(self, records: int, cause: str) -> None:
        if records:
            self.remarks.append(f"Left out {records:,} record{'s' * (records > 1)} {cause}.")
