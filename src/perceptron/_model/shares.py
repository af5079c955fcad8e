"""Which features matter to a linear model: for one record, and on the whole.

Both go by the weights as they were trained. In the user's units, a weight times its value is mostly
the offset of its column, which the bias only takes back.
"""

from collections import defaultdict

import numpy as np

from .._inputs.features import Features
from .._inputs.sparse import Sparse
from .._scaling.tables import transform_sparse, without_derived
from .._types import Data, Floats, Indices
from .model import Model


def importances(model: Model) -> Floats:
    """A rare flag's large weight moves few records, so each counts by its input's deviation."""
    scaler = model.without_spare_columns().scaler
    sizes = weight_sizes(model)
    return sizes * scaler.input_deviations() if scaler and scaler.derives_features() else sizes


def weight_sizes(model: Model) -> Floats:
    weights = model.without_spare_columns().layer.weights.kept().weights
    return np.asarray(np.abs(weights).sum(axis=0))


def shares_of_z(
    model: Model, record: Features, code: int, share_names: dict[int, Data] | None
) -> dict[Data, float]:
    """Give what each part of a record adds to z, the largest in size first.

    `code` is the class whose z it is, unless there are just two. `share_names` comes from an
    encoder, and tells which share each of the record's columns belongs to.
    """
    columns, values = _inputs(model, record)
    weights = model.layer.weights.kept(columns).weights
    if len(weights) == 2:  # a `MultiClass` of two classes, whose z is the second's lead
        terms = (weights[1] - weights[0]) * values
    else:
        terms = weights[code if len(weights) > 1 else 0] * values

    shares: dict[Data, float] = defaultdict(float)
    for j, term in zip(columns.tolist(), terms.tolist(), strict=True):
        shares[_name(model, j, share_names or {})] += term
    return dict(sorted(shares.items(), key=lambda share: -abs(share[1])))


def _inputs(model: Model, record: Features) -> tuple[Indices, Floats]:
    """Give each column that has a part in the record's z, and its input as it was trained."""
    record.check_finite()
    row = record.take(range(1))
    if not isinstance(row, Sparse):
        width = row.shape[1]
        row = Sparse(row[0], np.arange(width), np.array([0, width]), row.shape)
    if model.scaler:
        _, row = transform_sparse(model.scaler, without_derived(model.scaler, row), False)
    if model.has_named_keys:  # where a zero may have no inputs
        row = row.where(row.data != 0)
    return row.indices.astype(np.intp), row.data


def _name(model: Model, j: int, share_names: dict[int, Data]) -> Data:
    if share_names and model.scaler:
        j = model.scaler.key_columns(np.array([j])).item()
    if j in share_names:
        return share_names[j]
    return model.columns[j] if model.columns else j
