"""The names of an open model's features, each with the column of its weights."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from .._inputs.frames import Columns
from .._types import Data, Indices
from .limits import repeated

_SEPARATOR = re.compile(r"[=:.\[]")
_AFTER_TEXT_KEY = re.compile(r"[=:]")


class Vocabulary(dict[Data, int]):
    """A name keeps its column. All are text or all are whole numbers, as the first ones decide."""

    def __init__(self, names: Iterable[Data] = (), n_unnamed: int = 0) -> None:
        """`n_unnamed` is the width of a table without names, whose columns go by their numbers."""
        super().__init__(zip(names or range(n_unnamed), itertools.count()))
        self._n_unnamed = n_unnamed
        self._columns: Columns = ()  # these two are made when they are asked for
        self._ranks: Indices | None = None
        self._stems: set[str] = set()  # so are these two, of the first `_n_indexed` names
        self._n_texts: Counter[str] = Counter()
        self._n_indexed = 0
        self.aliases: dict[Data, Data] = {}  # other spellings of a key, in a model of 0.2.0

    @property
    def is_numbered(self) -> bool:
        return isinstance(next(iter(self), ""), int)

    def add(self, names: Iterable[Data]) -> None:
        self.update(zip(names, itertools.count(len(self))))

    def cut_to(self, size: int) -> None:
        """Take back the latest names."""
        if len(self._columns) > size:
            self._columns, self._ranks = (), None
        if self._n_indexed > size:
            self._stems, self._n_texts, self._n_indexed = set(), Counter(), 0
        while len(self) > size:
            self.popitem()

    def columns(self) -> Columns | None:
        """Give the names in their order, or None if no record has brought any."""
        if len(self) == self._n_unnamed:
            return None
        if len(self._columns) != len(self):
            names = tuple(self)
            is_out_of_order = self.is_numbered and names != tuple(sorted(names))
            self._ranks = np.argsort(np.argsort(names)) if is_out_of_order else None
            self._columns = names
        return self._columns

    def ranks(self) -> Indices | None:
        """Give each numbered key's rank, which is its column in an array. None if they rise."""
        return self._ranks if self.is_numbered and self.columns() else None

    def n_text_features(self, key: str) -> int:
        """Count a key's categories and words."""
        self._index_new_names()
        return self._n_texts.get(key, 0)

    def may_have_key(self, key: Data) -> bool:
        """Tell whether some feature could have come from this key."""
        self._index_new_names()
        return key in self or key in self.aliases or _stem(str(key)) in self._stems

    def _index_new_names(self) -> None:
        if self._n_indexed == len(self):
            return
        for name in map(str, itertools.islice(reversed(self), len(self) - self._n_indexed)):
            if (stem := _stem(name)) != name:
                self._stems.add(stem)
                self._n_texts.update(keys_of_text_feature(name))
        self._n_indexed = len(self)


def keys_of_text_feature(name: str) -> list[str]:
    """Give the `city` of `city=oslo` and `city:new`. A key may have = or : in it too."""
    return [name[: separator.start()] for separator in _AFTER_TEXT_KEY.finditer(name)]


def possible_keys(name: str) -> list[str]:
    """Give every key that a feature may have come from."""
    return [name, *(name[: separator.start()] for separator in _SEPARATOR.finditer(name))]


def renamed(
    record: Mapping[Data, Data], key_type: type, aliases: Mapping[Data, Data]
) -> dict[Data, Data]:
    """Give each key the name that it has in every record: text, or a whole number."""
    result = {}
    for key, cell in record.items():
        is_number = is_whole_key(key) or (isinstance(key, float) and key.is_integer())
        if key_type is int and not is_number:
            raise ValueError(
                f"X has the key {key!r}, but the first record's keys are whole numbers. "
                "Use text for all the keys, from the first record on."
            )
        name = key_type(_plain(key))
        name = aliases.get(name, name)
        if name in result:
            raise repeated(name)
        result[name] = cell
    return result


def is_whole_key(key: Data) -> bool:
    return isinstance(key, int | np.integer | np.bool_)


def _stem(name: str) -> str:
    """Give the `city` of `city=oslo`, `city:new`, `city.size` and `city[km]`."""
    return _SEPARATOR.split(name, maxsplit=1)[0]


def _plain(key: Data) -> Data:
    """NumPy's scalars print otherwise than Python's, inside a tuple."""
    if type(key) is tuple:
        return tuple(map(_plain, key))
    return key.item() if isinstance(key, np.number | np.bool_ | np.character) else key
