"""Find the names that a table or a record carries, without importing the library it comes from."""

import sys
from collections.abc import Iterable

from .._types import Data


def is_from(library: str, kind: str, data: Data) -> bool:
    """`isinstance(data, library.kind)`, which is false if the library was never imported."""
    their_class = getattr(sys.modules.get(library), kind, None)
    return their_class is not None and isinstance(data, their_class)


def unwrapped(data: Data) -> Data:
    """Turn a table of xarray or Dask, or a stream of Arrow's, into a frame with column names."""
    if is_from("xarray", "DataArray", data):
        is_named = data.ndim in (1, 2) and data.dims[-1] in data.coords
        return data.to_pandas() if is_named else data
    if hasattr(type(data), "__dask_graph__"):
        return data.compute()
    # Frames and their columns offer a stream too, but they can be read as they are.
    if hasattr(type(data), "__arrow_c_stream__") and not hasattr(type(data), "__array__"):
        for library, reader in (("pyarrow", "table"), ("polars", "DataFrame")):
            module = sys.modules.get(library)
            if module is not None:
                return getattr(module, reader)(data)
    return data


def labels_of_table(data: Data) -> list[Data] | None:
    """Give the labels of the columns, or None if this is no table that has them."""
    if is_from("pandas", "Series", data) or is_from("polars", "LazyFrame", data):
        return None  # a Series shows its cells as attributes, and a query is refused later
    for attribute in ("column_names", "columns"):  # Arrow's `columns` are the values
        labels: Data = getattr(data, attribute, None)
        if isinstance(labels, Iterable):
            return list(labels.tolist() if hasattr(labels, "tolist") else labels)
    return None


def fields_of_record(record: Data) -> tuple[Iterable[Data], list[Data]] | None:
    """Give the labels and cells of a Series, a named tuple, a database's row or a dict."""
    if is_from("pandas", "Series", record):
        return record.index.tolist(), list(record)
    if hasattr(record, "_fields"):  # SQLAlchemy's row has them, and is no tuple
        return record._fields, list(record)
    has_keys = hasattr(record, "keys") and hasattr(record, "__getitem__")
    if has_keys and labels_of_table(record) is None:  # a frame has keys too
        labels = list(record.keys())
        return labels, [record[label] for label in labels]
    return None
