"""A kernel model as plain data: a linear model's document, and the records under "kernel"."""

from dataclasses import fields, replace

import numpy as np

from .._inputs.options import flag, number
from .._inputs.sparse import Sparse
from .._kernel.functions import read_kernel
from .._kernel.model import KernelModel, Support, Votes
from .._model.model import Model
from .._types import Array
from . import document as linear
from .fields import Document, count, decode_columns, numbers, read_indices, require


def encode(model: Model) -> Document:
    """Give the document of any model."""
    if not isinstance(model, KernelModel):
        return linear.encode(model)
    support, records = model.support, model.support.records
    return linear.encode(model) | {
        "kernel": {
            **support.kernel._asdict(),
            "far_columns": list(support.kernel.far_columns),
            "fit_bias": model.fit_bias,
            "support": support.rows,
            "starts": records.indptr,
            "indices": records.indices,
            "values": records.data,
            "votes": [each._asdict() for each in model.votes],
        }
    }


def decode(document: Document, classes: Array) -> Model:
    """Give the model of any document."""
    if "kernel" not in document:
        return linear.decode(document, classes)
    stored = document["kernel"]
    n_features = count("n_features", document["n_features"])
    rows = read_indices("support", stored)
    values = numbers("values", stored["values"])
    starts = read_indices("starts", stored)
    indices = read_indices("indices", stored, n_features)
    require(len(rows) and (np.diff(rows) > 0).all(), "support must be rising row numbers")
    is_sound = len(starts) == len(rows) + 1 and starts[0] == 0 and (np.diff(starts) >= 0).all()
    require(is_sound and starts[-1] == len(values) == len(indices), "the records do not fit starts")
    records = Sparse(values, indices, starts, (len(rows), n_features))
    is_rising = (np.diff(indices) > 0) | (np.diff(records.row_indices()) > 0)
    require(n_features and is_rising.all(), "each record's indices must rise")
    number("gamma", stored["gamma"])
    kernel = read_kernel(stored)
    far = read_indices("far_columns", stored, n_features).tolist()
    is_allowed = kernel.kernel == "rbf" or not far
    require(is_allowed and far == sorted(set(far)), 'far_columns must rise, and are for "rbf"')

    dual = linear.decode(document | {"n_features": len(rows), "columns": None}, classes)
    is_plain = (dual.activation, dual.at_zero, dual.scaler) == ("step", "mistake", None)
    require(
        is_plain and not (dual.streamed or dual.encoder),
        "these are not a kernel model's neurons",
    )
    dual = replace(dual, fixed_columns=decode_columns(document["columns"], n_features))
    votes = tuple(_decode_votes(each, len(rows)) for each in stored["votes"])
    require(len(votes) in (0, len(dual.logs)), "the votes do not fit the neurons")
    for each, weights in zip(votes, dual.layer.weights.w, strict=False):
        totals = np.bincount(each.at, each.steps, len(rows))
        require(np.allclose(totals, weights, atol=0), "the votes do not add up to the weights")
    return KernelModel(
        **{field.name: getattr(dual, field.name) for field in fields(dual) if field.init},
        support=Support(kernel._replace(far_columns=tuple(far)), rows, records),
        fit_bias=flag("fit_bias", stored["fit_bias"]),
        votes=votes,
    )


def _decode_votes(stored: Document, n_records: int) -> Votes:
    at = read_indices("at", stored, n_records)
    lasted = read_indices("lasted", stored)
    require(len(at) == len(lasted), "at and lasted differ in length")
    return Votes(at, numbers("steps", stored["steps"], len(at)), lasted.astype(float))
