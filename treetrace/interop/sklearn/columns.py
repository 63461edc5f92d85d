"""What each column that a scikit-learn tree sees is, in terms of the pipeline's raw input."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from treetrace.model.errors import TreetraceError
from treetrace.model.features import Feature
from treetrace.model.numbers import number_text


class Encoding(NamedTuple):
    """One raw column under a OneHotEncoder. None among its `levels` is the missing value."""

    feature: Feature
    levels: tuple[str | None, ...]
    takes_unseen: bool


class Column(NamedTuple):
    """A raw column passed through or, with an `encoding`, the indicator of some of its levels."""

    name: str
    encoding: Encoding | None = None
    ones: tuple[str | None, ...] = ()
    pools_unseen: bool = False
    sparse: bool = False


def transformed(step: Any, columns: Sequence[Column]) -> list[Column]:
    """The columns that a fitted step gives for the ones it is given."""
    if step is None or step == "passthrough" or (type(step) is FunctionTransformer and step.func is None):
        return list(columns)
    if type(step) is Pipeline:
        for _, inner in step.steps:
            columns = transformed(inner, columns)
        return list(columns)
    if type(step) is ColumnTransformer and not step.transformer_weights:
        return _side_by_side(step, columns)
    if type(step) is OneHotEncoder and not any(column.encoding for column in columns):
        return [one for index, column in enumerate(columns) for one in _indicators(step, index, column.name)]
    weights = " with transformer_weights" if type(step) is ColumnTransformer else ""
    raise TreetraceError(
        f"the pipeline uses {type(step).__name__}{weights}, which a spec cannot state exactly. Only "
        "OneHotEncoder and passed-through columns can precede the tree. Fit without that step, or save the "
        "tree alone (pipeline[-1]) and route transformed records."
    )


def _side_by_side(step: Any, columns: Sequence[Column]) -> list[Column]:
    # By position, as output names can collide. No public attribute resolves names, masks and slices.
    positions = step._transformer_to_input_indices
    output: list[Column] = []
    for name, inner, _ in step.transformers_:
        if inner != "drop" and len(positions[name]):
            output += transformed(inner, [columns[position] for position in positions[name]])
    return [column._replace(sparse=bool(step.sparse_output_)) for column in output]


def _indicators(encoder: Any, index: int, name: str) -> list[Column]:
    categories = encoder.categories_[index]
    if categories.dtype.kind in "mM" or any(isinstance(value, (datetime, timedelta)) for value in categories):
        raise TreetraceError(
            f'"{name}" has times as its categories, and a cell can spell a time in many ways. Convert the column '
            "to text, and fit again."
        )
    encoding = _encoding(name, categories.tolist(), takes_unseen=encoder.handle_unknown != "error")
    rare = getattr(encoder, "infrequent_categories_", None)
    pooled = tuple(map(_level, rare[index].tolist())) if rare and rare[index] is not None else ()
    is_pooled = set(pooled).__contains__
    columns = [Column(name, encoding, (level,)) for level in encoding.levels if not is_pooled(level)]
    if pooled:
        columns.append(Column(name, encoding, pooled, encoder.handle_unknown not in ("error", "ignore")))
    dropped = None if encoder.drop_idx_ is None else encoder.drop_idx_[index]
    return [column for column in columns if dropped is None or encoding.levels[dropped] not in column.ones]


def _encoding(name: str, categories: list[Any], takes_unseen: bool) -> Encoding:
    levels = tuple(map(_level, categories))
    if len(set(levels)) < len(levels):
        raise TreetraceError(
            f'"{name}" has categories that a cell cannot tell apart, such as None and NaN. Merge them, and fit again.'
        )
    present = [value for value, level in zip(categories, levels, strict=True) if level is not None]
    if len(present) == 2 and all(isinstance(value, bool) for value in present):
        feature = Feature(name, "boolean")
        levels = tuple(level and {"True": "yes", "False": "no"}[level] for level in levels)
    elif takes_unseen or not present:
        # As numbers, 1.0 matches 1; an open set of levels would compare their text.
        is_numeric = present and all(type(value) in (int, float) and abs(value) < 2**53 for value in present)
        feature = Feature(name, "number" if is_numeric else "category")
    else:
        feature = Feature(name, "category", levels=tuple(level for level in levels if level is not None))
    return Encoding(feature, levels, takes_unseen)


def _level(category: Any) -> str | None:
    if category is None or (isinstance(category, float) and category != category):
        return None
    return number_text(float(category)) if isinstance(category, float) else str(category)
