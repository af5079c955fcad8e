"""How 0.4.0 read text. Its models go on reading it so, and this file never changes.

Any short text was a category, as it was spelt. What 0.4.0 refused is read as in 0.5.0, and so are
the cells of still older models, which took only numbers.
"""

import math
from collections.abc import Set

import numpy as np

from ..._encoder.cells import Values
from ..._inputs.numbers import is_missing
from ..._types import Data
from .text_of_version_5 import LONGEST_CATEGORY, ReaderOfVersion5


class ReaderOfVersion4(ReaderOfVersion5):
    rules = 4

    def coded_keys(self) -> Set[str]:
        """A number looked nothing up."""
        return self.key_types.categories

    def _text(self, key: str, text: str) -> Values:
        if not text or len(text) > LONGEST_CATEGORY or _reads_as_number(text):
            return super()._text(key, text)
        return {f"{key}={text}": 1.0}

    def _marked_category(self, key: str, cell: Data) -> Values:
        if is_missing(cell) or not str(cell).strip():
            return {}
        if isinstance(cell, float | np.floating):
            cell = int(cell) if cell.is_integer() else float(cell)
        return {f"{key}={str(cell).strip()}": 1.0}


def _reads_as_number(text: str) -> bool:
    if text[0].isalpha():
        return False
    try:
        return math.isfinite(float(text.replace(",", "")))
    except ValueError:
        return False
