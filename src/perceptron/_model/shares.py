"""Which features matter to a linear model: for one record, and on the whole.

Both go by the weights as they were trained. In the user's units, a weight times its value is mostly
the offset of its column, which the bias only takes back.
"""

import itertools

import numpy as np

from .._core.standardize import INDICATOR
from .._inputs.features import Features, record_at
from .._types import ALL, Data, Floats
from .measurements import indicator_name
from .model import Model


def importances(model: Model) -> Floats:
    weights = model.without_spare_columns().layer.weights.kept().weights
    return np.asarray(np.abs(weights).sum(axis=0))


def shares_of_z(model: Model, record: Features, code: int) -> dict[Data, float]:
    """Give what each of a record's features adds to z, the largest in size first.

    `code` is the class whose z it is, unless there are just two.
    """
    inputs = _inputs(model, record)
    columns = np.array(list(inputs), np.intp)
    values = np.array(list(inputs.values()))
    if model.scaler:
        values = (values - model.scaler.statistics.shift[columns]) / model.scaler.scales(columns)

    weights = model.layer.weights.kept(columns).weights
    if len(weights) == 2:  # a `MultiClass` of two classes, whose z is the second's lead
        shares = (weights[1] - weights[0]) * values
    else:
        shares = weights[code if len(weights) > 1 else 0] * values
    order = np.argsort(-np.abs(shares), kind="stable")
    return {_name(model, record, columns.item(i)): shares.item(i) + 0.0 for i in order}


def _inputs(model: Model, record: Features) -> dict[int, float]:
    """Give the record's value in each column that has a part in its z."""
    record.check_finite()
    values, columns = record_at(record.take(range(1)), 0)
    is_dense = columns is ALL
    listed = range(len(values)) if isinstance(columns, slice) else columns.tolist()
    inputs = dict(zip(listed, values.tolist()))
    if not is_dense or model.has_named_keys:  # then zero is the same as absent
        inputs = {j: value for j, value in inputs.items() if value != 0}
    if model.scaler:  # but zero may be far from a centred column's mean
        for j in model.scaler.still_centred().tolist():
            inputs.setdefault(j, 0.0)
    return inputs


def _name(model: Model, record: Features, j: int) -> Data:
    """Give a column's name, or its number, with no search through a wide vocabulary."""
    if record.keys is None or model.vocabulary is None:
        return model.columns[j] if model.columns else j
    if j in record.keys.names:
        return record.keys.names[j]
    if model.scaler and model.scaler.statistics.kind[j] == INDICATOR:
        return indicator_name(record.keys.names[int(model.scaler.statistics.partner[j])])
    return next(itertools.islice(model.vocabulary, j, None))  # a centred one, which came first
