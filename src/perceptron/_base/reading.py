"""Read records, or one, as a model expects them."""

import reprlib

import numpy as np

from .._inputs.dicts import is_list_of_dicts, refuse_text
from .._inputs.features import Features
from .._inputs.frames import names_of, read_columns
from .._inputs.matrices import is_matrix
from .._inputs.named import fields_of_record, labels_of_table, unwrapped
from .._inputs.numbers import TAKES_RAW
from .._inputs.raw import dicts_of
from .._inputs.sparse import Sparse
from .._inputs.tables import read_record, read_table, row_names_of
from .._inputs.vocabulary import Vocabulary
from .._model.measurements import with_indicators
from .._model.model import Model
from .._settings import Settings
from .._types import Data, Indices


def read_to_predict(model: Model, X: Data, owner: str, is_one: bool = False) -> Features:
    """`owner` is the estimator's name, for refusals."""
    if model.vocabulary is None:
        return _read_fixed(model, X, owner, is_one)
    centres = model.scaler is not None
    features = _read_open(model, X, owner, is_one, learns=False, centres=centres)
    if centres:
        features, _ = with_indicators(features, model.scaler)
    return features


def read_to_learn(
    settings: Settings,
    model: Model | None,
    X: Data,
    owner: str,
    is_one: bool = False,
    first_row: int | None = None,
) -> Features:
    """Training adds the indicators itself, once it knows which records count.

    `first_row` is the row at which a stream takes the records up. `fit` has none.
    """
    if not settings.open_vocabulary:
        return _read_fixed(model, X, owner, is_one)
    centres = settings.standardize if model is None else model.scaler is not None
    return _read_open(model, X, owner, is_one, learns=True, centres=centres, first_row=first_row)


def _read_fixed(model: Model | None, X: Data, owner: str, is_one: bool) -> Features:
    """Read a table that has just the model's features."""
    read = read_record if is_one else read_table
    if model is None:
        return read(X)
    return read(X, model.n_features, model.columns, owner)


def _read_open(
    model: Model | None,
    X: Data,
    owner: str,
    is_one: bool,
    learns: bool,
    centres: bool,
    first_row: int | None = None,
) -> Features:
    vocabulary = model.vocabulary if model and model.vocabulary is not None else Vocabulary()
    categories = model.categories if model else frozenset()
    X = unwrapped(X)
    records = [X] if is_one and labels_of_table(X) is None else X
    if is_list_of_dicts(records) and not is_matrix(X):  # one sparse format is a dict too
        return vocabulary.read(records, categories, learns, centres, first_row or 0)
    if not _has_names(X, records):
        refuse_text(X)
        return _read_nameless(model, X, owner, is_one)
    if not learns:
        _require_a_known_column(vocabulary, X)

    table = None if categories else _as_plain_table(X, owner, is_one)
    if table is None or not table.columns:
        dicts, marked = dicts_of(records)
        if is_one and len(dicts) != 1:
            raise ValueError(
                f"x must be one record; got {len(dicts)}. For many, use partial_fit or predict."
            )
        if not learns:  # a key that was learnt as a number has no weights as a category
            marked = {key for key in marked if key not in vocabulary}
        features = vocabulary.read(dicts, categories | marked, learns, centres, first_row or 0)
        features.categories = frozenset(marked)
    elif (vocabulary or first_row is None) and _stays_a_table(
        table, vocabulary, may_measure=learns and centres
    ):
        return _read_fixed(model, X, owner, is_one) if vocabulary else table
    else:
        features = vocabulary.read_table(table, table.columns, learns)
    features.row_names = row_names_of(X)
    return features


def _read_nameless(model: Model | None, X: Data, owner: str, is_one: bool) -> Features:
    """Lists and arrays go by the model's features, which may not be the columns of its records."""
    try:
        table = _read_fixed(model, X, owner, is_one)
    except ValueError as error:
        if not (model and model.vocabulary and model.has_named_keys):
            raise
        raise type(error)(
            "This model makes its features from named keys, such as has(age) from age. Pass a data "
            "frame or a list of dicts; or pass one dict to a call such as predict_one. Read as a "
            f"table of those features: {str(error).removesuffix(TAKES_RAW)}"
        ) from None
    ranks = model.vocabulary.ranks() if model and model.vocabulary else None
    return table if ranks is None else _in_columns(table, ranks)


def _in_columns(table: Features, ranks: Indices) -> Features:
    """Give a table whose column j is this one's column `ranks[j]`."""
    table.check_finite()  # while a message can still name the user's column
    values = table.values
    if not isinstance(values, Sparse):
        return Features(values[:, ranks], table.columns)
    indices = np.argsort(ranks)[values.indices].astype(values.indices.dtype)
    return Features(values._replace(indices=indices), table.columns)


def _require_a_known_column(vocabulary: Vocabulary, X: Data) -> None:
    """One record may bring only new keys. A whole table that does is not what was trained on."""
    labels = labels_of_table(X)
    if labels and vocabulary and not vocabulary.has_met_any(read_columns(labels)):
        raise ValueError(
            f"The model has met none of the columns {reprlib.repr(labels)}, so every row would get "
            f"the same answer. Its features are such as {next(iter(vocabulary))!r}. Rename them."
        )


def _has_names(X: Data, records: Data) -> bool:
    """Tell whether this is a frame, or a list of records such as Series or named tuples."""
    if is_matrix(X):
        return False
    if isinstance(records, list | tuple):
        return len(records) > 0 and fields_of_record(records[0]) is not None
    return labels_of_table(records) is not None


def _as_plain_table(X: Data, owner: str, is_one: bool) -> Features | None:
    """Give the records, if every cell is a number. Otherwise their dicts will tell what is."""
    try:
        table = _read_fixed(None, X, owner, is_one)
        table.check_finite()
    except ValueError:
        return None
    return table


def _stays_a_table(table: Features, vocabulary: Vocabulary, may_measure: bool) -> bool:
    """A frame whose columns are just the model's features keeps their order, as any table does."""
    columns = table.columns or ()
    has_same_names = len(columns) == len(vocabulary) and all(map(vocabulary.__contains__, columns))
    if vocabulary and not has_same_names:
        return False
    if not (may_measure and names_of(columns)):
        return True
    cells = table.values.data if isinstance(table.values, Sparse) else table.values
    return bool(np.isin(cells, (0, 1)).all())  # then no key can be a new measurement
