"""Read y and the records' weights, and decide which classes there are."""

import math
import reprlib
import sys
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Array, Bools, Data, Floats, Label
from .numbers import FILL_OR_DROP, as_array, has_huge_values, is_missing, read_vector

_FOR_TAGS = " For several tags on one record, use scikit-learn's OneVsRestClassifier(Perceptron())."


class Labels(NamedTuple):
    """A column of labels, as `classes[codes]`."""

    classes: Array
    codes: Array

    def among(self, classes: Array) -> "Labels":
        """Give the same labels, coded by other classes."""
        found, wanted = _comparable(self.classes, classes)
        if found == wanted:
            return Labels(classes, self.codes)
        position = dict(zip(wanted, range(len(wanted))))
        for code, label in enumerate(found):
            if label not in position:
                remedy = "" if len(wanted) == 2 else "give classes= at the start, or "
                raise ValueError(
                    f"y has the label {label!r} at row {np.argmax(self.codes == code)}, but the "
                    f"classes are {_listed(classes)}. Mend the label. If it is one more class, "
                    f"{remedy}train MultiClass(Perceptron(), open_classes=True)."
                )
        new_codes = np.array([position[label] for label in found])
        return Labels(classes, new_codes[self.codes])


def read_labels(y: Data, table_shape: tuple[int, int]) -> Labels:
    """Read one label for each row of X."""
    n_rows = table_shape[0]
    if n_rows == 0:
        raise ValueError(f"X has no rows (shape {table_shape}). Give at least one record.")
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    column = _as_labels(y, "y")
    if column.shape == (n_rows, 1):
        column = column[:, 0]
        _warn_of_column_vector()
    if column.shape != (n_rows,):
        has_tags = column.ndim == 2 and len(column) == n_rows
        raise ValueError(
            f"X has shape {table_shape} but y has shape {column.shape}. "
            f"y must be a flat list with one label for each of the {n_rows} rows."
            + (_FOR_TAGS if has_tags else "")
        )
    return _encode(column, "y")


def read_classes(classes: Data, at_least: int = 2) -> Array:
    """Read the `classes=` argument."""
    listed = list(classes) if isinstance(classes, set) else classes
    found = _as_labels(listed, "classes")
    if found.ndim == 1 and found.size > 0:
        found = _encode(found, "classes").classes
    if found.ndim != 1 or len(found) < at_least:
        raise ValueError(f"classes must list at least two labels; got {reprlib.repr(classes)}.")
    return found


def join_classes(known: Array, found: Array) -> Array:
    """Give the labels that are in either, sorted."""
    known_labels, found_labels = _comparable(known, found)
    new_labels = set(found_labels).difference(known_labels)
    if not new_labels:
        return known
    new = found[[label in new_labels for label in found_labels]]
    try:
        classes = _merged(known, new)
    except ValueError:
        raise ValueError(
            f"The labels {_listed(found)} cannot be sorted among the model's, {_listed(known)}. "
            "Use all numbers or all text."
        ) from None
    _refuse_continuous(classes)
    return classes


def _merged(known: Array, new: Array) -> Array:
    kind = known.dtype.kind
    if kind == new.dtype.kind and kind in "ifUSmM":  # which spares a check of every known label
        known = known.astype(np.promote_types(known.dtype, new.dtype))
        return np.insert(known, np.searchsorted(known, new), new)
    # A list keeps text and numbers apart, which an array would not.
    return read_classes(known.tolist() + new.tolist(), at_least=1)


def _comparable(first: Array, second: Array) -> tuple[list[Label], list[Label]]:
    """Give two arrays' labels as Python's values. Times are equal only in a common unit."""
    if first.dtype.kind == second.dtype.kind and first.dtype.kind in "mM":
        unit = np.promote_types(first.dtype, second.dtype)
        first, second = first.astype(unit), second.astype(unit)
    return first.tolist(), second.tolist()


def are_among(classes: Array, some: Array) -> Bools:
    """Tell which of the sorted classes are `some`, all of which are among them."""
    if len(some) == len(classes):
        return np.ones(len(classes), bool)
    found = np.zeros(len(classes), bool)
    found[np.searchsorted(classes, some)] = True
    return found


def infer_classes(found: Array, low_target: int) -> Array:
    """Give the classes that the labels found imply."""
    _refuse_continuous(found)
    if len(found) > 1:
        return found
    (label,) = found.tolist()
    if isinstance(label, bool):
        return np.array([False, True])
    is_number = found.dtype.kind in "iuf"
    if is_number and label in (-1, 0, 1):
        low = low_target if label == 1 else label
        dtype = np.int64 if found.dtype.kind == "u" else found.dtype  # it may have to hold -1
        return np.array([low, 1], dtype=dtype)
    message = (
        f"y has only one class, {label!r}, so the other is unknown. "
        f"Name both, as in classes=[{label!r}, ...]."
    )
    if is_number:
        message += f" Labels are classes, not values to fit: the targets are {low_target} and 1."
    raise ValueError(message)


def require_two(classes: Array) -> None:
    _refuse_continuous(classes)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. There are {len(classes)} labels: "
            f"{_listed(classes)}. If two are meant, mend the others; "
            "for more classes, wrap the model, as in MultiClass(Perceptron()) or "
            "OneVsRest(Perceptron()). Labels are classes, not values to fit."
        )


def label_warnings(labels: Labels, n_rows: int, classes_were_given: bool) -> list[str]:
    """Give warnings about labels that can be learnt, but are probably not what was meant."""
    found = []
    classes = labels.classes.tolist()
    if n_rows > 1 and not classes_were_given and labels.codes.min() == labels.codes.max():
        found.append(
            f"y has only one class, {classes[labels.codes[0]]!r}, so there is nothing to tell "
            f"apart. Check how y was made; if it is meant, pass classes={_listed(labels.classes)}."
        )
    spellings: dict[str | bytes, list[str | bytes]] = {}
    for label in classes:
        if isinstance(label, str | bytes):
            folded = label.casefold() if isinstance(label, str) else label.lower()
            spellings.setdefault(folded.strip(), []).append(label)
    alike = [group for group in spellings.values() if len(group) > 1]
    if alike:
        groups = reprlib.repr(alike).removeprefix("[").removesuffix("]")
        found.append(
            f"The labels {groups} differ only in case or surrounding space, "
            "but are separate classes. If they mean the same, use label.strip().lower() on each."
        )
    return found


def read_sample_weight(sample_weight: Data, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = read_vector(sample_weight, "sample_weight")
    if len(weights) != n_rows:
        raise ValueError(
            f"sample_weight has shape {weights.shape} but y has shape ({n_rows},). "
            "Give one weight for each row."
        )
    if weights.min() < 0:
        row = int(weights.argmin())
        raise ValueError(f"sample_weight must be 0 or more; got {weights[row]} at row {row}.")
    return weights


def accuracy(predicted: Labels, truth: Labels, weights: Floats | None) -> float:
    known, found = _comparable(predicted.classes, truth.classes)
    if _kind_of(known[0]) != _kind_of(found[0]):
        raise ValueError(
            f"y has labels such as {found[0]!r}, but the model's are such as {known[0]!r}. "
            "Use the same kind of label as in training."
        )
    if weights is not None and not weights.any():
        raise ValueError("Every sample_weight is zero. Give at least one record a weight.")
    position = {each: code for code, each in enumerate(known)}
    new_codes = np.array([position.get(each, -1) for each in found])  # -1 is never predicted
    right = new_codes[truth.codes] == predicted.codes
    if weights is not None:
        weights = weights / weights.max()  # so that their sum cannot overflow
    return float(np.average(right, weights=weights))


def _kind_of(label: Label) -> str:
    """Labels of different kinds are never equal."""
    if isinstance(label, str):
        return "text"
    if isinstance(label, bytes):
        return "bytes"
    return "other"


def plain(label: Label) -> Label:
    """Give a NumPy number or string as the Python one."""
    return label.item() if isinstance(label, np.number | np.bool_ | np.character) else label


def _refuse_continuous(found: Array) -> None:
    if found.dtype.kind == "f" and len(found) > 2 and (found != np.rint(found)).any():
        raise ValueError(
            f"The targets look continuous: {_listed(found)}. A classifier needs classes; "
            "make them with a threshold, such as y > 0.5."
        )


def _by_row(index: tuple[int, ...]) -> str:
    return f"row {index[0]}" if index else "row 0"


def _as_labels(y: Data, name: str) -> Array:
    column = as_array(y, name, _by_row)
    if hasattr(y, "dtype") or not column.size:
        return column
    # NumPy turns a list's numbers and NaN into text beside text, and huge integers into floats.
    is_text = column.dtype.kind in "US"
    has_huge_floats = column.dtype.kind == "f" and has_huge_values(column)
    if is_text or has_huge_floats:
        cells = np.asarray(y, dtype=object)
        kinds = set(map(type, cells.flat))
        if not all(issubclass(kind, str) for kind in kinds):
            return cells
    return column


def _encode(column: Array, name: str) -> Labels:
    """Find the sorted classes, and each label's position among them."""
    if column.dtype.kind in "cV":
        raise ValueError(
            f"Complex data not supported: {name} has type {column.dtype}. Use numbers or text."
        )
    if column.dtype.kind in "biuf":
        return _encode_numbers(column, name)
    return _encode_objects(column, name)


def _encode_numbers(column: Array, name: str) -> Labels:
    low = column.min()
    high = column.max()
    if not (math.isfinite(low) and math.isfinite(high)):
        _refuse_missing(column.tolist(), name)
    is_above_low = column != low
    has_third_class = (is_above_low & (column != high)).any()
    if has_third_class:
        classes, codes = np.unique(column, return_inverse=True)
        return Labels(classes, codes)
    # Two classes are the usual case, and sorting them would take as long as an epoch.
    classes = np.array([low, high] if low < high else [low])
    return Labels(classes, codes=is_above_low.view(np.uint8))


def _encode_objects(column: Array, name: str) -> Labels:
    """For text and objects, a set is quicker than the sorting that `np.unique` does."""
    cells = column.tolist()
    try:
        distinct = list(set(cells))
        if any(map(_is_missing_label, distinct)):
            _refuse_missing(cells, name)
        distinct.sort()
    except (TypeError, ArithmeticError):
        kinds = sorted({type(cell).__name__ for cell in cells})
        raise ValueError(
            f"The labels in {name} cannot be sorted into classes: their types are "
            f"{', '.join(kinds)}. Use all numbers or all text."
        ) from None
    position = {label: code for code, label in enumerate(distinct)}
    codes = np.fromiter(map(position.__getitem__, cells), np.intp, len(cells))
    return Labels(_as_classes(distinct, column.dtype), codes)


def _as_classes(distinct: list[Label], dtype: np.dtype[np.generic]) -> Array:
    """Keep the labels' type, but give Python's numbers a NumPy type if one holds them exactly."""
    classes = np.fromiter(map(plain, distinct), object, len(distinct))
    if dtype.kind != "O":
        return classes.astype(dtype)
    if all(isinstance(label, int | float) for label in classes):
        numbers = np.array(classes.tolist())
        if numbers.tolist() == classes.tolist():
            return numbers
    return classes


def _is_missing_label(cell: Label) -> bool:
    if isinstance(cell, str | bytes):
        return not cell.strip()
    return is_missing(cell) or (isinstance(cell, float | np.floating) and math.isinf(cell))


def _refuse_missing(cells: Sequence[Label], name: str) -> None:
    row = next(row for row, cell in enumerate(cells) if _is_missing_label(cell))
    raise ValueError(
        f"{name} has a missing label (NaN, infinity, None or blank) at row {row}: "
        f"{cells[row]!r}. {FILL_OR_DROP}"
    )


def _listed(classes: Array) -> str:
    shown = ", ".join(map(repr, classes[:12].tolist()))
    return f"[{shown}, ...]" if len(classes) > 12 else f"[{shown}]"


def _warn_of_column_vector() -> None:
    """Warn as scikit-learn expects, if it is in use."""
    exceptions = sys.modules.get("sklearn.exceptions")
    if exceptions is not None:
        message = "A column-vector y was passed when a 1d array was expected; it was flattened."
        warnings.warn(message, exceptions.DataConversionWarning, stacklevel=4)
