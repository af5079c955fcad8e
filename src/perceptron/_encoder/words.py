"""Text in one spelling, and its words in any script."""

import functools
import itertools
import operator
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

# The blocks of the scripts that are written without spaces.
_UNSPACED = (
    range(0x0E00, 0x0F00),  # Thai and Lao
    range(0x1000, 0x10A0),  # Burmese
    range(0x1780, 0x1800),  # Khmer
    range(0x3005, 0x3008),  # 々 and its kin
    range(0x3040, 0x3100),  # kana
    range(0x3400, 0xA000),  # Chinese characters
)
_RARE_CHINESE = "\U00020000-\U0003ffff"
_EMOJI = range(0x1F300, 0x1FB00)  # whole, as Python's tables may not have the newest yet
_SKIN_TONES = range(0x1F3FB, 0x1F400)
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_NOT_ASCII = r"(?![\x00-\x7f])"  # which spares most characters the search of a long class
_MOST_MARKS = 30  # on one letter, as in Unicode's stream-safe text
_LONG_TEXT = 1000  # characters

_ASCII_BREAKS = {code: " " for code in range(128) if not re.match(r"\w", chr(code))}


def folded(text: str) -> str:
    """Give the one spelling of a text that differs only in its case, width or composition."""
    if text.isascii():
        return text.strip().lower()
    if len(text) > _LONG_TEXT:  # to normalise a pile of marks takes quadratic time
        text = _patterns().pile_of_marks.sub(r"\1", text)
    text = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFKC", text).strip()  # as folding can take a letter apart


def words_in(text: str) -> list[str]:
    """Give the words of folded text, with repeats.

    A word is a run of letters, digits, marks and _, or an emoji. In a script without spaces, it is
    each character and each pair of neighbours.
    """
    if text.isascii():
        return text.translate(_ASCII_BREAKS).split()  # twice as fast as a pattern
    patterns = _patterns()
    runs = patterns.unspaced.findall(text)
    words = patterns.word.findall(patterns.unspaced.sub(" ", text) if runs else text)
    for run in runs:
        words += run
        words += map(operator.add, run, run[1:])
    return words


class _Patterns(NamedTuple):
    word: re.Pattern[str]
    unspaced: re.Pattern[str]
    pile_of_marks: re.Pattern[str]


@functools.cache
def _patterns() -> _Patterns:
    """Python's `re` knows no categories of Unicode, so list their characters when first needed."""

    def of_category(codes: Iterable[int], *starts: str) -> set[int]:
        return {code for code in codes if unicodedata.category(chr(code)).startswith(starts)}

    marks_and_symbols = of_category(range(0x80, 0x20000), "M", "So")
    marks = of_category(marks_and_symbols, "M")
    emoji = (marks_and_symbols - marks).union(_EMOJI).difference(_SKIN_TONES)
    unspaced = of_category(itertools.chain(*_UNSPACED), "L", "M")
    mark = f"[{_ranges(marks)}\uff9e\uff9f]"  # the two halfwidth ones become marks in NFKC
    return _Patterns(
        word=re.compile(
            rf"\w+(?:{_NOT_ASCII}{mark}\w*)*|{_NOT_ASCII}(?:{_FLAG}|[{_ranges(emoji)}])"
        ),
        unspaced=re.compile(f"[{_ranges(unspaced)}{_RARE_CHINESE}]+"),
        pile_of_marks=re.compile(f"({mark}{{{_MOST_MARKS}}}){mark}+"),
    )


def _ranges(codes: set[int]) -> str:
    """Write some characters as the inside of a class in a pattern, such as a-fx-z."""
    firsts = sorted(code for code in codes if code - 1 not in codes)
    lasts = sorted(code for code in codes if code + 1 not in codes)
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in zip(firsts, lasts))
