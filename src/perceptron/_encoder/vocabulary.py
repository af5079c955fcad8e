"""The names of an open model's features, each with the column of its weights."""

import itertools
import re
from collections.abc import Iterable, Mapping

import numpy as np

from .._inputs.frames import Columns
from .._types import Data, Indices
from .cells import repeated

_SEPARATOR = re.compile(r"[=:.]")
_CODE = re.compile(r"(.*)=(?!0$)[-+]?\d{1,15}", re.DOTALL)


class Vocabulary(dict[Data, int]):
    """A name keeps its column. All are text or all are whole numbers, as the first ones decide."""

    def __init__(self, names: Iterable[Data] = (), n_unnamed: int = 0) -> None:
        """`n_unnamed` is the width of a table without names, whose columns go by their numbers."""
        super().__init__(zip(names or range(n_unnamed), itertools.count()))
        self._n_unnamed = n_unnamed
        self._columns: Columns = ()  # these two are made when they are asked for
        self._ranks: Indices | None = None
        self._stems: set[str] = set()  # so are these two, each of the first so many names
        self._coded_keys: set[str] = set()
        self._n_stemmed = self._n_coded = 0
        self.aliases: dict[Data, Data] = {}  # other spellings of a key, in a model of 0.2.0
        self.warned_keys: set[str] = set()  # whose dates were read as text

    @property
    def is_numbered(self) -> bool:
        return isinstance(next(iter(self), ""), int)

    def add(self, names: Iterable[Data]) -> None:
        self.update(zip(names, itertools.count(len(self))))

    def cut_to(self, size: int) -> None:
        """Take back the latest names."""
        if len(self._columns) > size:
            self._columns, self._ranks = (), None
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

    def coded_keys(self) -> set[str]:
        """Give the keys that have a category of digits, such as `zip` for `zip=33027`."""
        n_names = len(self)
        if self._n_coded < n_names:
            for name in itertools.islice(reversed(self), n_names - self._n_coded):
                may_be_code = type(name) is str and "=" in name and name[-1].isdigit()
                if may_be_code and (code := _CODE.fullmatch(name)):
                    self._coded_keys.add(code[1])
            self._n_coded = n_names
        return self._coded_keys

    def may_have_key(self, key: Data) -> bool:
        """Tell whether some feature could have come from this key."""
        n_names = len(self)
        for name in map(str, itertools.islice(reversed(self), n_names - self._n_stemmed)):
            if (stem := _stem(name)) != name:
                self._stems.add(stem)
        self._n_stemmed = n_names
        return key in self or key in self.aliases or _stem(str(key)) in self._stems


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
    """Give the `city` of `city=Oslo`, `city:new` and `city.size`."""
    return _SEPARATOR.split(name, maxsplit=1)[0]


def _plain(key: Data) -> Data:
    """NumPy's scalars print otherwise than Python's, inside a tuple."""
    if type(key) is tuple:
        return tuple(map(_plain, key))
    return key.item() if isinstance(key, np.number | np.bool_ | np.character) else key
