"""A scaler as plain data."""

import numpy as np

from .._inputs.options import flag, number
from .._scaling.scaler import Scaler
from .._scaling.stored import LISTS, as_lists, from_lists
from .fields import Document, count, decode_rows, encode_rows, read_indices


def encode_scaler(scaler: Scaler) -> Document:
    return {
        "centres": scaler.fit_bias,
        "centred": None if scaler.is_dense else scaler.centred_columns(),
        "records": scaler.n_records,
        "total_weight": scaler.total_weight,
        **encode_rows(as_lists(scaler)),
    }


def decode_scaler(stored: Document, n_features: int) -> Scaler:
    is_dense = stored["centred"] is None
    blank = Scaler.blank(n_features, flag("centres", stored["centres"]), is_dense)
    if not is_dense:
        blank = blank.with_centred(read_indices("centred", stored, n_features))
    at, lists = decode_rows(stored, list(LISTS), n_features)
    return from_lists(
        blank,
        columns=np.arange(n_features) if isinstance(at, slice) else at,
        lists=lists,
        n_records=count("records", stored["records"]),
        total_weight=number("total_weight", stored["total_weight"], at_least=0),
    )
