"""Dates and times of day as people export them. The text is folded.

The clock on the wall counts, so a time zone is dropped.
"""

import datetime
import re

EPOCH = datetime.datetime(1970, 1, 1)

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_OF_NAME = {
    name: number for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3])
} | {"sept": 9}

_YEAR = r"(?P<year>\d{4})"
_NAME = rf"(?P<month>{'|'.join(_MONTH_OF_NAME)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,:]\d+)?)?"
    r"(?:\s?(?P<half>[ap])\.?m\b\.?)?"
)
_ZONE = r"(?:\s?(?:z|[-+]\d\d?(?::?\d\d)?|\(?[a-z]{2,4}t\)?|utc|msk|[a-z]t|\[?[a-z]+/\w+\]?)){0,3}"
_ZONE_NAME = r"(?:\s\([a-z ]+\))?"  # as JavaScript adds it
_THEN_TIME = rf"(?:(?:[t:]|,?\s+(?:at\s)?){_CLOCK}{_ZONE}{_ZONE_NAME})?"

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}t\d{4}")
_SURE_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?{_THEN_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/.\s]*{_NAME}[-/,\s]*{_YEAR}{_THEN_TIME}",
        rf"{_WEEKDAY}{_NAME}[-/\s]+{_DAY}[-/,\s]+{_YEAR}{_THEN_TIME}",
        rf"{_YEAR}[-/\s]{_NAME}[-/\s]{_DAY}{_THEN_TIME}",
        rf"{_WEEKDAY}{_NAME}\s+{_DAY}\s{_CLOCK}{_ZONE}\s{_YEAR}",  # as Unix's `date` prints it
    )
]
_HAS_YEAR = re.compile(r"\d{4}")
_TIME = re.compile(_CLOCK + _ZONE)
# The day and the month may be in either order, or the year may be in either century.
_UNSURE_DATE = re.compile(
    rf"""
    {_WEEKDAY}
    (?: \d\d? ([/-]) \d\d? \1 (?:19|20)? \d\d
      | \d\d? \. \s? \d\d? \. \s? (?:19|20) \d\d
      | [0-3]\d \. [01]\d \. \d\d
      | \d\d? [-/\s]? {_NAME} [-/\s]? \d\d
    )
    (?: ,? \s+ \d .* )?
    """,
    re.VERBOSE,
)


def date_in(text: str) -> datetime.datetime | None:
    """Read a date whose order is sure, as its year is first or its month is an English name."""
    if not _HAS_YEAR.search(text):
        return None
    if _ISO_DATE.match(text):
        try:
            return datetime.datetime.fromisoformat(text.upper())  # the usual form, and far sooner
        except ValueError:
            pass
    for pattern in _SURE_DATES:
        if match := pattern.fullmatch(text):
            month = _MONTH_OF_NAME.get(match["month"]) or int(match["month"])
            try:
                day = datetime.date(int(match["year"]), month, int(match["day"]))
                return datetime.datetime.combine(day, _time_of(match))
            except ValueError:  # such as 0000-00-00, which is then a category
                return None
    return None


def time_in(text: str) -> datetime.time | None:
    match = _TIME.fullmatch(text)
    try:
        return _time_of(match) if match else None
    except ValueError:  # such as 25:10, which is a duration or a score
        return None


def is_unsure_date(text: str) -> bool:
    return _UNSURE_DATE.fullmatch(text) is not None


def unsure_date_warning(key: str, example: str) -> str:
    return (
        f"The key {key!r} has dates such as {example!r}, whose day, month and year may be in "
        "another order, so they are read as text. Convert them, as with "
        "pandas.to_datetime(..., dayfirst=True or False)."
    )


def day_as_text(days: float) -> str:
    """Write a date's number of days as that date."""
    return (EPOCH + datetime.timedelta(days)).date().isoformat()


def _time_of(match: re.Match[str]) -> datetime.time:
    hour, minute, second = (int(match[unit] or 0) for unit in ("hour", "minute", "second"))
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    return datetime.time(hour, minute, second)
