"""What a model has learnt about its keys, where that changes how their cells are read."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property

MANY_TEXTS = 20  # categories and words, after which a stream's first figure is only more text


@dataclass(frozen=True)
class KeyTypes:
    categories: frozenset[str] = frozenset()  # a frame marked them so, and every cell is one
    texts: frozenset[str] = frozenset()  # every cell is read as text
    dates: frozenset[str] = frozenset()  # no other number may come
    units: frozenset[str] = frozenset()  # they have had a number with a unit
    unsure_dates: frozenset[str] = frozenset()  # they have had the warning about those
    fitted_digits: frozenset[str] = frozenset()  # those of `digits` that `fit` found
    # The keys that have had digits as text, each with the width of its longest code, such as 3 for
    # 007, or with 0.
    digits: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def with_own_numbers(self) -> frozenset[str]:
        """The keys under which a number is not simply its own feature."""
        return self.categories | self.texts | self.dates | self.fitted_digits

    @cached_property
    def with_look_ups(self) -> frozenset[str]:
        """The same in prediction, where a whole number also finds the category of its digits."""
        return self.with_own_numbers.union(self.digits)

    def is_open(self, key: str, vocabulary: Container[str]) -> bool:
        """Tell that a key has had no figure, and has no type that would decide what one is."""
        return not (key in vocabulary or key in self.units or key in self.with_own_numbers)
