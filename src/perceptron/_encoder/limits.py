"""A record's limits, which keep one event from taking a service's time or memory."""

from collections.abc import Mapping

from .._types import Data

MOST_LEVELS = 32
MOST_FEATURES = 100_000
LONGEST_TEXT = 1_000_000  # characters
LONGEST_KEY = 1000  # characters, as each word's name repeats its key


def flattened(record: Mapping[str, Data]) -> dict[str, Data]:
    """Give a record in which an inner dict's cells stand under keys such as `user.age`."""
    flat: dict[str, Data] = {}
    n_cells = 0
    waiting = [("", record, 1)]
    while waiting:
        prefix, cells, level = waiting.pop()
        n_cells += len(cells)
        require_few(n_cells)
        if level > MOST_LEVELS:
            raise _past_limit(f"dicts nested over {MOST_LEVELS} levels deep")
        require_short_key(prefix)
        for inner_key, cell in cells.items():
            key = f"{prefix}{inner_key}"
            if isinstance(cell, Mapping):
                waiting.append((f"{key}.", cell, level + 1))
                continue
            if key in flat:
                raise repeated(key)
            if isinstance(cell, list):
                n_cells += len(cell)
            flat[key] = cell
    require_few(n_cells)
    return flat


def require_few(n_features: int) -> None:
    if n_features > MOST_FEATURES:
        raise _past_limit(f"over {MOST_FEATURES:,} cells or features")


def require_short_text(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise _past_limit(f"a text of over {LONGEST_TEXT:,} characters")


def require_short_key(key: str) -> None:
    if len(key) > LONGEST_KEY:
        raise _past_limit(f"a key of over {LONGEST_KEY:,} characters")


def _past_limit(what: str) -> ValueError:
    return ValueError(f"A record has {what}, which is past the limit. Pass only a part of it.")


def repeated(name: Data) -> ValueError:
    return ValueError(f"The name {name!r} is repeated. Give each key its own name.")
