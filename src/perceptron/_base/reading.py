"""Read records, or one, as a model expects them."""

import reprlib
from collections.abc import Iterable

import numpy as np

from .._encoder.encoder import Encoder, Records
from .._inputs.features import Features
from .._inputs.numbers import TAKES_RAW
from .._inputs.sparse import Sparse
from .._inputs.tables import read_record, read_table
from .._model.model import Model
from .._settings import Settings
from .._types import Data, Indices

_NO_NAMES = (
    "An array has no names, so open_vocabulary=True reads it as a table of numbers. For text and "
    "gaps, pass a data frame or a list of dicts; or pass one dict to a call such as predict_one."
)


def read_to_predict(
    model: Model, X: Data, owner: str, is_one: bool = False, is_whole: bool = False
) -> Iterable[Features]:
    """Give the records, some rows at a time. `owner` is the estimator's name, for refusals."""
    if not model.encoder:
        return [_read_fixed(model, X, owner, is_one)]
    records = model.encoder.records(X, is_one)
    if records is None:
        return [_read_nameless(model, X, owner, is_one)]
    return model.encoder.encode_to_predict(records, model.scaler, is_whole)


def read_to_learn(
    settings: Settings, model: Model | None, X: Data, owner: str, is_one: bool = False
) -> Features | Records:
    """Records with names are encoded later, once it is known which of them count."""
    if not settings.open_vocabulary:
        return _read_fixed(model, X, owner, is_one)
    records = encoder_of(model).records(X, is_one)
    if records is not None:
        return records
    features = _read_nameless(model, X, owner, is_one)
    if model and model.scaler and model.has_named_keys:
        raise ValueError(f"This model learns only from named keys. {_NO_NAMES}")
    return features


def encoder_of(model: Model | None) -> Encoder:
    return model.encoder if model and model.encoder else Encoder()


def _read_fixed(model: Model | None, X: Data, owner: str, is_one: bool) -> Features:
    """Read a table that has just the model's features."""
    read = read_record if is_one else read_table
    if model is None:
        return read(X)
    return read(X, model.n_features, model.columns, owner)


def _read_nameless(model: Model | None, X: Data, owner: str, is_one: bool) -> Features:
    """Lists and arrays go by the model's features, which may not be the columns of its records."""
    _refuse_text(X)
    try:
        table = _read_fixed(model, X, owner, is_one)
        table.check_finite()
    except ValueError as error:
        fault = str(error).removesuffix(TAKES_RAW).strip()
        if model and model.n_features and model.has_named_keys:
            fault = (
                f"This model makes its features from named keys, such as has(age) from age. {fault}"
            )
        elif fault == str(error):
            raise
        raise type(error)(f"{fault} {_NO_NAMES}") from None
    ranks = encoder_of(model).vocabulary.ranks()
    return table if ranks is None else _in_columns(table, ranks)


def _refuse_text(X: Data) -> None:
    first = X
    for _ in range(2):
        is_list = isinstance(first, list | tuple | set) or getattr(first, "ndim", 0) == 1
        first = next(iter(first), None) if is_list else first
    if isinstance(first, str):
        raise ValueError(
            f"X holds text without a name, such as {reprlib.repr(first)}. Give each record as a "
            "dict such as {'text': message}, or as a dict of word counts; or pass a data frame."
        )


def _in_columns(table: Features, ranks: Indices) -> Features:
    """Give a table whose column j is this one's column `ranks[j]`."""
    values = table.values
    if not isinstance(values, Sparse):
        return Features(values[:, ranks], table.columns)
    indices = np.argsort(ranks)[values.indices].astype(values.indices.dtype)
    return Features(values._replace(indices=indices), table.columns)
