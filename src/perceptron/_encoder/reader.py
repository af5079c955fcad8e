"""A cell's features as one model reads them. Its look-ups never make a new name."""

import datetime
import math
import reprlib
from collections import Counter
from collections.abc import Mapping, Set
from typing import ClassVar, Self

import numpy as np

from .._inputs.entries import ORDINARY_LENGTH, plain_values
from .._inputs.numbers import LARGEST_SAFE_INTEGER, BadCellError
from .._types import Data
from . import cells
from .cells import LISTS, Form, Reading, Values, is_gap, spelling_of
from .key_types import KeyTypes
from .limits import MOST_FEATURES, flattened, repeated, require_few
from .vocabulary import Vocabulary, renamed
from .words import words_in

NUMBER = object()  # stands in a table for any plain number under its key
_MOST_WORDS_IN_SHARE = 7  # as in four Chinese characters. More are a sentence, though unspaced


class Reader:
    rules: ClassVar[int] = 6  # for text: the version of the file format in which they began

    def __init__(
        self,
        vocabulary: Vocabulary,
        key_types: KeyTypes,
        is_numbered: bool,
        standardizes: bool,
        learns: bool,
    ) -> None:
        self.vocabulary = vocabulary
        self.key_types = key_types
        self.standardizes = standardizes
        self.learns = learns
        self.key_type = int if is_numbered else str
        self.allows_gaps = not (is_numbered and standardizes)  # which would take a gap for a 0
        self._known_categories: dict[tuple[str, str], Values] = {}
        self._had_only_numbers = True  # the last record, so that the next is likely to as well

    def with_types(self, key_types: KeyTypes) -> Self:
        is_numbered = self.key_type is int
        return type(self)(self.vocabulary, key_types, is_numbered, self.standardizes, self.learns)

    def coded_keys(self) -> Set[str]:
        """Give the keys under which a number needs a look, as it may be a code or no date."""
        return self.key_types.with_own_numbers if self.learns else self.key_types.with_look_ups

    def least_scale(self, key: Data) -> float:
        """A date is scaled by a year at least, or the noise of a few weeks would become a trend."""
        return 365.0 if key in self.key_types.dates else 0.0

    # One cell.

    def read(self, key: Data, cell: Data) -> Reading:
        """Read any cell but a dict, or raise a `BadCellError`."""
        if cell is NUMBER:
            return Form.NUMBER, {key: 1.0}
        if self.key_type is int:
            return Form.NUMBER, self._under_numbered_key(key, cell)
        try:
            return self._under_named_key(key, cell)
        except BadCellError:  # prediction refuses a cell only under a key that it knows as a number
            if self.learns or key in self.vocabulary:
                raise
            return Form.OTHER, {}

    def shares(self, key: Data, cell: Data) -> dict[Data, Data]:
        """Give each of a cell's features, with the name of the share that it belongs to."""
        _, features = self.read(key, cell)
        if key in features:
            return dict.fromkeys(features, key)
        first = next(iter(features), "")
        is_category = first.startswith(f"{key}=") and not isinstance(cell, LISTS)
        if is_category and len(features) - 1 <= _MOST_WORDS_IN_SHARE:
            return dict.fromkeys(features, first)
        return {name: name for name in features}

    def _under_named_key(self, key: str, cell: Data) -> Reading:
        types = self.key_types
        if key in types.categories and not isinstance(cell, LISTS):
            return Form.OTHER, cells.of_marked_category(key, cell)
        is_text = key in types.texts
        if isinstance(cell, str) and not (self.learns or is_text):
            is_text = types.is_open(key, self.vocabulary) and self._has_only_text(key)
        if is_text and (isinstance(cell, str) or _is_figure(cell)):
            form, features = cells.read_text(key, _without_zero_decimals(spelling_of(cell)))
        elif key in (types.fitted_digits if self.learns else types.digits) and _is_whole(cell):
            form, features = cells.read(key, spelling_of(cell).zfill(types.digits[key]))
        else:
            form, features = cells.read(key, cell)
        if key in types.dates:
            self._require_date(key, cell, form, features)
        if self.learns:
            return form, features

        # Prediction looks a little further.
        if form == Form.TEXT and len(features) == 1 and next(iter(features)) not in self.vocabulary:
            return form, cells.of_words(key, words_in(spelling_of(cell)))
        if form == Form.CODE and key in self.vocabulary and not types.digits.get(key):
            return cells.read(key, str(int(spelling_of(cell))))  # as training had 7 for 007
        return form, features

    def _require_date(self, key: str, cell: Data, form: Form, features: Values) -> None:
        if form != Form.DATE and features.get(key):
            raise BadCellError(
                f"the number {reprlib.repr(cell)}, where the model has had dates,",
                "Pass a date. For a Unix time, that is pandas.to_datetime(..., unit='s' or 'ms').",
            )
        if form == Form.UNSURE_DATE and not (self.learns or key in self.key_types.unsure_dates):
            raise BadCellError(
                f"the date {cell!r}, whose day, month and year may be in another order,",
                "Convert it, as with pandas.to_datetime(..., dayfirst=True or False).",
            )

    def _has_only_text(self, key: str) -> bool:
        return self.vocabulary.n_text_features(key) > 0

    def _under_numbered_key(self, key: Data, cell: Data) -> Values:
        if not (self.learns or key in self.vocabulary):
            return {}
        if is_gap(cell):
            if self.allows_gaps:
                return {}
        elif hasattr(cell, "__float__") and not isinstance(cell, (str, *LISTS)):
            return cells.read(key, cell)[1]
        raise BadCellError(
            reprlib.repr(cell),
            "open_vocabulary=True takes text and gaps only under named keys, and this model's are "
            "whole numbers. Use text for all the keys from the first record on, as "
            "X.rename(columns=str) does.",
        )

    # One record.

    def record(
        self, x: Mapping[Data, Data], sorts_keys: bool
    ) -> tuple[list[Data], list[float]] | None:
        """Give one record's features and their values, or None if it needs the way of a table."""
        if len(x) > MOST_FEATURES and self.key_type is str:
            require_few(len(x))
        if [*map(type, x)].count(self.key_type) < len(x) or self.vocabulary.aliases:
            x = renamed(x, self.key_type, self.vocabulary.aliases)
        coded_keys = self.coded_keys()
        if self._had_only_numbers and (not coded_keys or coded_keys.isdisjoint(x)):
            keys = sorted(x) if sorts_keys else list(x)
            values = plain_values([*map(x.get, keys)] if sorts_keys else x.values())
            if values is not None:
                return keys, values
        try:
            features = self._of_cells(x, coded_keys, sorts_keys)
        except (BadCellError, _ChangesTypeError):
            return None
        self._had_only_numbers = features.keys() == x.keys()
        values = list(features.values())
        if self.learns and math.hypot(*values) >= ORDINARY_LENGTH:  # `plain_values` has its bound
            return None
        return list(features), values

    def _of_cells(self, x: Mapping[Data, Data], coded_keys: Set[str], sorts_keys: bool) -> Values:
        found: Values = {}
        n_features = 0
        known_categories = self._known_categories
        for key in sorted(x) if sorts_keys else x:
            cell = x[key]
            cell_type = type(cell)
            if cell_type is str:
                features = known_categories.get((key, cell)) or self._remembered(key, cell)
            elif (
                (cell_type is float or cell_type is int)
                and -LARGEST_SAFE_INTEGER < cell < LARGEST_SAFE_INTEGER
                and key not in coded_keys
            ):
                found[key] = float(cell)
                n_features += 1
                continue
            elif self.key_type is str and isinstance(cell, Mapping):
                return self._of_cells(flattened(x), coded_keys, sorts_keys)
            else:
                features = self._features(key, cell)
            found.update(features)
            n_features += len(features)
        require_few(n_features)
        if self.learns and n_features > len(found):
            names = Counter(name for key, cell in x.items() for name in self._features(key, cell))
            [(name, _)] = names.most_common(1)
            raise repeated(name)
        return found

    def _remembered(self, key: str, text: str) -> Values:
        """Read text, and keep the result if it is a category that the model has."""
        features = self._features(key, text)
        first = next(iter(features), "")
        is_known = first in self.vocabulary and first.startswith(f"{key}=")
        if is_known and len(self._known_categories) < len(self.vocabulary):
            self._known_categories[key, text] = features
        return features

    def _features(self, key: Data, cell: Data) -> Values:
        form, features = self.read(key, cell)
        if self.learns and form > Form.TEXT and self._may_change_type(key, form, cell):
            raise _ChangesTypeError
        return features

    def _may_change_type(self, key: str, form: Form, cell: Data) -> bool:
        """`typing_keys` decides that, and takes only tables."""
        types = self.key_types
        if form == Form.UNSURE_DATE:
            return key not in types.unsure_dates
        if key in types.fitted_digits and form in (Form.CODE, Form.DIGITS):
            return False
        if form == Form.CODE:
            return len(spelling_of(cell)) > types.digits.get(key, 0)
        if form == Form.DIGITS:
            return key not in types.digits or types.is_open(key, self.vocabulary)
        if form == Form.WITH_UNIT:
            return key not in types.units
        return form == Form.DATE and types.is_open(key, self.vocabulary)


class _ChangesTypeError(Exception):
    """A single record to learn from has a cell that may change its key's type."""


def _without_zero_decimals(text: str) -> str:
    """A later CSV file may give the text 1.0 as a number, which is spelt 1."""
    whole, point, decimals = text.partition(".")
    return whole if point and whole.isdecimal() and set(decimals) == {"0"} else text


def _is_figure(cell: Data) -> bool:
    is_single = isinstance(cell, datetime.date | datetime.time) or hasattr(cell, "__float__")
    return is_single and not (isinstance(cell, LISTS) or is_gap(cell))


def _is_whole(cell: Data) -> bool:
    if isinstance(cell, float | np.floating):
        return bool(cell.is_integer())
    return isinstance(cell, int | np.integer) and not isinstance(cell, bool)
