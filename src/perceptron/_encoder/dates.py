"""A date such as 8/11/2014 is read as text, and learning warns once for its key."""

import re
from collections.abc import Iterable

from .._types import Data
from .reader import Reader

_UNSURE_DATE = re.compile(r"=(\d\d?([/-])\d\d?\2(\d\d){1,2}|\d\d?\.\d\d?\.\d{4})(\s.*)?$")


def keys_of_unsure_dates(names: Iterable[Data], reader: Reader) -> dict[str, str]:
    """Give the keys among some features that may be due a warning, each with an example."""
    examples: dict[str, str] = {}
    for name in names:
        if type(name) is str and "=" in name and (date := _UNSURE_DATE.search(name)):
            key = name[: date.start()]
            if key not in reader.vocabulary.warned_keys and key not in reader.key_types.categories:
                examples.setdefault(key, date[0][1:])
    return examples


def date_warnings(new_names: list[Data], reader: Reader) -> list[str]:
    """A key that has such a date among the model's names has had its warning."""
    examples = keys_of_unsure_dates(new_names, reader)
    if examples:
        reader.vocabulary.warned_keys.update(keys_of_unsure_dates(reader.vocabulary, reader))
    return [
        f"The key {key!r} has dates such as {example!r}, whose day and month may be in either "
        "order, so they are read as text. Convert them, as with "
        "pandas.to_datetime(..., dayfirst=True or False)."
        for key, example in examples.items()
        if key not in reader.vocabulary.warned_keys
    ]
