"""Numbers as people write them: with a currency, a percent sign or a unit. The text is folded."""

import re
import unicodedata

from .._inputs.numbers import BadCellError

_SYMBOL = r"[^\w\s.,()+-]"
_AMOUNT = re.compile(
    rf"""
    (?P<bracket> \( )?  # an accountant's minus
    (?P<sign> [-+] )? (?P<before> {_SYMBOL} )? \s* (?P<late_sign> [-+] )?
    (?P<figure> [\d.] (?: [\d.,\s']* [\d.] )? | \d \.\d+ e [-+]? \d\d? | \d e [-+] \d\d? )
    \s? (?P<after> {_SYMBOL} )?
    (?(bracket) \) )
    """,
    re.VERBOSE,
)
_SYMBOL_THEN_BRACKET = re.compile(rf"^({_SYMBOL})\s*\(")
_WITH_UNIT = re.compile(
    r"""
    (?P<figure> -? \d (?: [\d.,]* \d )? ) \s?
    (?! (?: st | nd | rd | th ) $ )
    (?P<unit> \+ | °[cf]? | [^\W\d_]{1,5} (?: / [^\W\d_]{1,3} )? )
    """,
    re.VERBOSE,
)

_PLAIN = re.compile(r"(\d{1,15}(\.\d*)?|\.\d+)(e.+)?")
_COMMAS_GROUP = re.compile(r"(?!0)(\d{1,3}(,\d{3})+|\d\d?(,\d\d)+,\d{3})(\.\d+)?")  # or in lakhs
_SPACES_GROUP = re.compile(r"(?!0)\d{1,3}([\s']\d{3})+(\.\d+)?")  # or the Swiss apostrophe
_COMMA_IS_DECIMAL = re.compile(r"(\d{1,15}|\d{1,3}([.\s]\d{3})+)(,\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"(?!0)\d{1,3}[.,]\d{3}")
_GROUP_BY_COMMAS = "$£¥₹"  # where these are money, the decimal mark is a point


class AmbiguousAmountError(BadCellError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"the text {text!r}, in which a comma or a point may be the decimal mark,",
            "Convert its column of text. For a decimal comma, pass "
            "pandas.to_numeric(column.str.replace('(', '-').str.replace('[^0-9,-]', '', regex=True)"
            ".str.replace(',', '.')). For a decimal point, pass "
            "pandas.to_numeric(column.str.replace('(', '-').str.replace('[^0-9.-]', '', regex=True)"
            "). "
            "If it is a code, use astype('category'), or in a dict put it in a list.",
        )


def amount_in(text: str) -> float | None:
    """Read text such as -4.5, 38% or ($1,200.00). Refuse one that could be two numbers."""
    match = _AMOUNT.fullmatch(_in_usual_order(text))
    if match is None:
        return None
    bracket, sign, before, late_sign, figure, after = match.groups()
    symbol = before or after or ""
    is_money = bool(symbol) and unicodedata.category(symbol) == "Sc"
    if (before and after) or (sign and late_sign) or (symbol and not (is_money or after == "%")):
        return None
    if bracket and not symbol and len(figure) == 1:  # such as a footnote's (1)
        return None

    if _MAY_BE_THOUSANDS.fullmatch(figure):
        is_sure = symbol in _GROUP_BY_COMMAS if is_money else "." in figure
        if not is_sure:
            raise AmbiguousAmountError(text)
    value = _with_decimal_point(figure)
    if value is None and symbol:
        value = _with_decimal_comma(figure)
    if value is None:
        if "," in figure and _with_decimal_comma(figure) is not None:
            raise AmbiguousAmountError(text)
        return None
    return -value if bracket or "-" in (sign, late_sign) else value


def measurement_in(text: str) -> tuple[float, str] | None:
    """Read a number and a short unit, such as 12.5 kg or 10,000+."""
    match = _WITH_UNIT.fullmatch(text)
    if match is None:
        return None
    figure = match["figure"].removeprefix("-")
    value = _with_decimal_point(figure)
    if value is None:
        value = _with_decimal_comma(figure)
    if value is None:
        return None
    return -value if text.startswith("-") else value, match["unit"]


def _in_usual_order(text: str) -> str:
    """Rewrite a ledger's 45.00-, Excel's $(45.00), and a currency of two signs such as R$."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("r$", "\N{CURRENCY SIGN}")
    if text.endswith("-") and ("." in text or "," in text):
        return "-" + text.removesuffix("-")
    return _SYMBOL_THEN_BRACKET.sub(r"(\1", text) if text.endswith(")") else text


def _with_decimal_point(figure: str) -> float | None:
    if _PLAIN.fullmatch(figure):
        return float(figure)
    if _COMMAS_GROUP.fullmatch(figure) or _SPACES_GROUP.fullmatch(figure):
        return float(re.sub(r"[,\s']", "", figure))
    return None


def _with_decimal_comma(figure: str) -> float | None:
    if _COMMA_IS_DECIMAL.fullmatch(figure):
        return float(re.sub(r"[.\s]", "", figure).replace(",", "."))
    return None
