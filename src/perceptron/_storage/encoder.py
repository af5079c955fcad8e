"""What an open model knows beside its names, as plain data."""

from dataclasses import replace

from .._encoder.encoder import Encoder
from .._encoder.key_types import KeyTypes
from .._encoder.reader import Reader
from .fields import Document, count, require
from .migrations.text_of_version_4 import ReaderOfVersion4
from .migrations.text_of_version_5 import ReaderOfVersion5

_READERS = {each.rules: each for each in (ReaderOfVersion4, ReaderOfVersion5, Reader)}
# Each list of keys in a document, with its field of `KeyTypes`.
_KEY_LISTS = {
    "categories": "categories",
    "text_keys": "texts",
    "date_keys": "dates",
    "unit_keys": "units",
    "unsure_date_keys": "unsure_dates",
    "fitted_digit_keys": "fitted_digits",
}
_WIDEST_CODE = 15  # digits


def encode_encoder(encoder: Encoder | None) -> Document:
    encoder = encoder or Encoder()
    key_types = encoder.key_types
    return {
        "text_rules": encoder.reader_class.rules,
        **{name: sorted(getattr(key_types, field)) for name, field in _KEY_LISTS.items()},
        "digit_keys": [*map(list, sorted(key_types.digits.items()))],
        "frame_columns": list(encoder.frame_columns),
        "aliases": [*map(list, encoder.vocabulary.aliases.items())],
    }


def decode_encoder(document: Document, encoder: Encoder | None) -> Encoder | None:
    """Complete an encoder that has only its vocabulary. A closed model has none."""
    digits = dict(document["digit_keys"])
    are_widths = all(count("a code's width", width) <= _WIDEST_CODE for width in digits.values())
    require(are_widths and set(map(type, digits)) <= {str}, "digit_keys must be names and widths")
    key_lists = {field: frozenset(_keys(name, document)) for name, field in _KEY_LISTS.items()}
    require(key_lists["fitted_digits"] <= digits.keys(), "fitted_digit_keys must be digit_keys")
    has_named_keys = encoder is not None and not encoder.vocabulary.is_numbered
    require(has_named_keys or not (digits or any(key_lists.values())), "types need named keys")
    frame_columns = tuple(_keys("frame_columns", document))
    rules = count("text_rules", document["text_rules"])
    require(rules in _READERS, f"text_rules must be one of {list(_READERS)}")
    if encoder is None:
        return None

    vocabulary = encoder.vocabulary
    vocabulary.aliases = dict(document["aliases"])
    are_known = all(
        type(name) is str and name in vocabulary for name in vocabulary.aliases.values()
    )
    require(are_known, "each alias must stand for a feature's name")
    return replace(
        encoder,
        key_types=KeyTypes(digits=digits, **key_lists),
        frame_columns=frame_columns,
        reader_class=_READERS[rules],
    )


def _keys(name: str, document: Document) -> list[str]:
    keys = document[name]
    is_text = isinstance(keys, list) and all(isinstance(key, str) for key in keys)
    require(is_text, f"{name} must be a list of names")
    return list(keys)
