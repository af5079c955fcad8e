"""How 0.5.0 read text. Its models go on reading it so, and this file never changes."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Set
from functools import cached_property

import numpy as np

from ..._encoder import cells
from ..._encoder.amounts import AmbiguousAmountError
from ..._encoder.cells import LISTS, Form, Reading, Values
from ..._encoder.dates import is_unsure_date
from ..._encoder.limits import require_short_key, require_short_text
from ..._encoder.reader import Reader
from ..._inputs.numbers import BadCellError, is_missing
from ..._types import Data

_DIGITS = re.compile(r"[-+]?\d{1,15}")
_AMOUNT = re.compile(
    r"""
    (?: [-+]? [$€£¥₹]? | [$€£¥₹] [-+] ) \s?
    (?: \d{1,15} (\.\d*)? | \.\d+ | \d{1,3} (,\d{3})+ \.\d+ | \d{1,3} (,\d{3}){2,}
      | \d \.\d+ [eE] [-+]? \d\d? | \d [eE] [-+] \d\d )
    \s? [%€]?
    | [-+]? [$£] \d{1,3} ,\d{3}  # where these are money, a comma is no decimal mark
    """,
    re.VERBOSE,
)
_AMBIGUOUS_AMOUNT = re.compile(r"[-+]?[$€£¥₹]?\s?(\d+|\d{1,3}([.\s]\d{3})+),\d+\s?[%€]?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WORD = re.compile(r"\w+")
_INTERVAL = re.compile(r"[(\[]\S+, \S+[)\]]")
_CODE = re.compile(r"(.*)=(?!0$)[-+]?\d{1,15}", re.DOTALL)
LONGEST_CATEGORY = 80  # characters
_MOST_WORDS = 3  # in a category


class ReaderOfVersion5(Reader):
    rules = 5
    _n_searched = 0  # the names that `_keys_of_codes` knows of

    def coded_keys(self) -> Set[str]:
        """In prediction, they include each key that has a name such as `zip=33027`."""
        if self.learns:
            return self.key_types.categories
        n_new = len(self.vocabulary) - self._n_searched
        for name in itertools.islice(reversed(self.vocabulary), max(n_new, 0)):
            if type(name) is str and name[-1:].isdigit() and (code := _CODE.fullmatch(name)):
                self._keys_of_codes.add(code[1])
        self._n_searched = len(self.vocabulary)
        return self._keys_of_codes

    @cached_property
    def _keys_of_codes(self) -> set[str]:
        return set(self.key_types.categories)

    def _under_named_key(self, key: str, cell: Data) -> Reading:
        if isinstance(cell, LISTS):
            texts = {str(item).strip() for item in cells.items_in(key, cell)}
            return Form.OTHER, {f"{key}={text}": 1.0 for text in sorted(texts) if text}
        if key in self.key_types.categories:
            return Form.OTHER, self._marked_category(key, cell)
        if isinstance(cell, str):
            text = cell.strip()
            return Form.UNSURE_DATE if is_unsure_date(text) else Form.OTHER, self._text(key, text)
        _, features = cells.read(key, cell)
        if not self.learns and features.get(key) and not isinstance(cell, bool | np.bool_):
            code = _category_of(key, features[key])
            if code in self.vocabulary and key in self.coded_keys():
                features[code] = 1.0
        return Form.OTHER, features

    def _text(self, key: str, text: str) -> Values:
        category = f"{key}={text}"
        if category in self.vocabulary and text != "0":
            try:
                return _of_text(key, text) | {category: 1.0}
            except BadCellError:
                return {category: 1.0}
        features = _of_text(key, text)
        is_one_word = category in features and len(text.split()) == 1
        if is_one_word and not self.learns:
            del features[category]
            features |= _of_words(key, text)
        return features

    def _marked_category(self, key: str, cell: Data) -> Values:
        text = str(cell).strip()
        if is_missing(cell) or not text:
            return {}
        as_spelt = f"{key}={text}"
        is_known = not isinstance(cell, float) and as_spelt in self.vocabulary
        return {as_spelt if is_known else _category_of(key, cell): 1.0}


def _category_of(key: str, cell: Data) -> str:
    if isinstance(cell, float | np.floating):
        cell = int(cell) if cell.is_integer() else float(cell)
    text = str(cell).strip()
    if _INTERVAL.fullmatch(text):
        text = re.sub(r"\.0\b", "", text)
    return f"{key}={text}"


def _of_words(key: str, text: str) -> Values:
    require_short_text(text)
    require_short_key(key)
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return {f"{key}:{word}": 1.0 for word in sorted(words)}


def _of_text(key: str, text: str) -> Values:
    if len(text) > LONGEST_CATEGORY:
        return _of_words(key, text)
    if not text:
        return {}
    if not text[0].isalpha() and (features := _of_figures(key, text)):
        return features
    n_words = len(text.split())
    category = {f"{key}={text}": 1.0} if n_words <= _MOST_WORDS else {}
    return category | _of_words(key, text) if n_words > 1 else category


def _of_figures(key: str, text: str) -> Values | None:
    """Read text that spells a number or a date."""
    if text == "0":  # `k=0` is the name of a zero's own feature
        return {key: 0.0}
    if _DIGITS.fullmatch(text):  # a quantity or a code: the weights will tell
        return {key: float(text), f"{key}={text}": 1.0}
    amount = text.replace("\N{MINUS SIGN}", "-")
    if _AMOUNT.fullmatch(amount):
        return {key: float(re.sub(r"[$€£¥₹%,\s]", "", amount))}
    if _AMBIGUOUS_AMOUNT.fullmatch(amount):
        raise AmbiguousAmountError(text)
    if _ISO_DATE.match(text):
        try:
            return cells.of_date(key, datetime.datetime.fromisoformat(text))
        except ValueError:  # such as 0000-00-00, which is then a category
            return None
    return None
