"""A cell's features as one model reads them. Its look-ups never make a new name."""

import reprlib
from collections import Counter
from collections.abc import Mapping, Set
from typing import NamedTuple

import numpy as np

from .._inputs.entries import plain_values
from .._inputs.numbers import LARGEST_SAFE_INTEGER, BadCellError, is_missing
from .._types import Data
from .cells import (
    LISTS,
    MOST_FEATURES,
    Values,
    category_of,
    features_of,
    flattened,
    is_date,
    is_gap,
    repeated,
    require_few,
    words_of,
)
from .vocabulary import Vocabulary, renamed

NUMBER = object()  # stands in a table for any plain number under its key


class KeyTypes(NamedTuple):
    """The keys whose cells are read in a way of their own."""

    categories: frozenset[str] = frozenset()  # a frame marked them so, and every cell is one
    dates: frozenset[str] = frozenset()  # as `key_types` decides

    def joined(self, other: "KeyTypes") -> "KeyTypes":
        return KeyTypes._make(map(frozenset.union, self, other))


class Reader:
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
        self._typed_keys: frozenset[str] = frozenset().union(*key_types)
        self._known_categories: dict[tuple[str, str], Values] = {}
        self._had_only_numbers = True  # the last record, so that the next is likely to as well

    def with_types(self, more: KeyTypes) -> "Reader":
        key_types = self.key_types.joined(more)
        return Reader(
            self.vocabulary, key_types, self.key_type is int, self.standardizes, self.learns
        )

    def coded_keys(self) -> Set[str]:
        """Give the keys under which a number needs a look, as it may be a code or no date."""
        if self.learns:
            return self._typed_keys
        coded_keys = self.vocabulary.coded_keys()
        return coded_keys | self._typed_keys if self._typed_keys else coded_keys

    def least_scale(self, key: Data) -> float:
        """A date is scaled by a year at least, or the noise of a few weeks would become a trend."""
        return 365.0 if key in self.key_types.dates else 0.0

    def record(self, x: Mapping[Data, Data], sorts_keys: bool) -> tuple[list[Data], list[float]]:
        """Give one record's features and their values, or raise a `BadCellError`."""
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
        features = self._of_cells(x, coded_keys, sorts_keys)
        self._had_only_numbers = features.keys() == x.keys()
        return list(features), list(features.values())

    def features(self, key: Data, cell: Data) -> Values:
        """Give the features of any cell but a dict, or raise a `BadCellError`."""
        if cell is NUMBER:
            return {key: 1.0}
        if self.key_type is int:
            return self._under_numbered_key(key, cell)
        if key in self.key_types.categories and not isinstance(cell, LISTS):
            return self._marked_category(key, cell)
        if isinstance(cell, str):
            return self._text(key, cell.strip())
        features = self._unless_ignored(key, cell)
        if not self.learns and key in features and not isinstance(cell, bool | np.bool_):
            code = category_of(key, features[key])
            if features[key] and code in self.vocabulary and key in self.vocabulary.coded_keys():
                features[code] = 1.0
        return features

    def shares(self, key: Data, cell: Data) -> dict[Data, Data]:
        """Give each of a cell's features, with the name of the share that it belongs to."""
        features = self.features(key, cell)
        if key in features:
            return dict.fromkeys(features, key)
        if isinstance(cell, str) and (category := f"{key}={cell.strip()}") in features:
            return dict.fromkeys(features, category)
        return {name: name for name in features}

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
                features = self.features(key, cell)
            found.update(features)
            n_features += len(features)
        require_few(n_features)
        if self.learns and n_features > len(found):
            names = Counter(name for key, cell in x.items() for name in self.features(key, cell))
            [(name, _)] = names.most_common(1)
            raise repeated(name)
        return found

    def _remembered(self, key: str, text: str) -> Values:
        """Read text, and keep the result if it is a category that the model has."""
        features = self.features(key, text)
        has_capacity = len(self._known_categories) < len(self.vocabulary)
        if has_capacity and f"{key}={text.strip()}" in self.vocabulary:
            self._known_categories[key, text] = features
        return features

    def _text(self, key: str, text: str) -> Values:
        category = f"{key}={text}"
        if category in self.vocabulary and text != "0":  # as an older model may have any text
            try:
                return features_of(key, text) | {category: 1.0}
            except BadCellError:
                return {category: 1.0}
        features = self._unless_ignored(key, text)
        is_one_word = category in features and len(text.split()) == 1
        if is_one_word and not self.learns:
            del features[category]
            features |= words_of(key, text)
        return features

    def _marked_category(self, key: str, cell: Data) -> Values:
        text = str(cell).strip()
        if is_missing(cell) or not text:
            return {}
        as_spelt = f"{key}={text}"  # as an older model has an interval
        is_known = not isinstance(cell, float) and as_spelt in self.vocabulary
        return {as_spelt if is_known else category_of(key, cell): 1.0}

    def _unless_ignored(self, key: Data, cell: Data) -> Values:
        """Prediction refuses a cell only under a key that it knows as a number."""
        try:
            features = features_of(key, cell)
        except BadCellError:
            if self.learns or key in self.vocabulary:
                raise
            return {}
        if key in self.key_types.dates and features.get(key) and not is_date(key, features):
            raise BadCellError(
                f"the number {reprlib.repr(cell)}, where the model has had dates,",
                "Pass a date. For a Unix time, that is pandas.to_datetime(..., unit='s' or 'ms').",
            )
        return features

    def _under_numbered_key(self, key: Data, cell: Data) -> Values:
        if not (self.learns or key in self.vocabulary):
            return {}
        if is_gap(cell):
            if self.allows_gaps:
                return {}
        elif hasattr(cell, "__float__") and not isinstance(cell, (str, *LISTS)):
            return features_of(key, cell)
        raise BadCellError(
            reprlib.repr(cell),
            "open_vocabulary=True takes text and gaps only under named keys, and this model's are "
            "whole numbers. Use text for all the keys from the first record on, as "
            "X.rename(columns=str) does.",
        )
