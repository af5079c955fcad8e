"""A sentence with formulas in it, which are plain text or, in LaTeX, mathematics."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .._text import for_latex, latex_number

_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(rf"sqrt\(\w+\)|\^?{_NUMBER}|{_NAME}|[<>]=|.")
_SYMBOLS = {
    "*": r"\cdot ",
    "<=": r"\le ",
    ">=": r"\ge ",
    ",": r",\allowbreak ",  # TeX breaks a line after an operator, but not in a list
    "exp": r"\exp",
    "max": r"\max",
    "min": r"\min",
    "w": r"\mathbf{w}",
    "x": r"\mathbf{x}",
}


class Sentence(NamedTuple):
    """Words and formulas in turn. `title` gives the course's word for a name in a formula."""

    parts: list[str]
    title: Callable[[str], str] = str

    @classmethod
    def parse(cls, template: str, title: Callable[[str], str]) -> "Sentence":
        """Read formulas between dollar signs. The template must hold none of a user's text."""
        return cls(template.split("$"), title)

    def names(self) -> set[str]:
        return {name for formula in self.parts[1::2] for name in _TOKEN.findall(formula)}

    def text(self) -> str:
        return self._joined(words=str, token=self._text_token, formula="{}")

    def latex(self) -> str:
        return self._joined(words=for_latex, token=self._latex_token, formula="${}$")

    def _joined(
        self, words: Callable[[str], str], token: Callable[[str], str], formula: str
    ) -> str:
        pieces = []
        for i, part in enumerate(self.parts):
            if i % 2 == 0:
                pieces.append(words(part))
            else:
                pieces.append(formula.format("".join(map(token, _TOKEN.findall(part)))))
        return "".join(pieces)

    def _text_token(self, token: str) -> str:
        return self.title(token) if re.fullmatch(_NAME, token) else token

    def _latex_token(self, token: str) -> str:
        if token in _SYMBOLS:
            return _SYMBOLS[token]
        if re.fullmatch(_NAME, token):
            return _latex_name(self.title(token))
        if token.startswith("sqrt("):
            return rf"\sqrt{{{token.removeprefix('sqrt(').removesuffix(')')}}}"
        if token.startswith("^"):
            return f"^{{{latex_number(token[1:])}}}"
        return latex_number(token)


def _latex_name(name: str) -> str:
    """Set a letter as a variable, and anything else upright, as the text that it is."""
    if re.fullmatch("[A-Za-z]", name):
        return name
    return rf"\textrm{{{for_latex(name)}}}"
