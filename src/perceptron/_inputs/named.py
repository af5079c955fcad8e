"""Find the names that a table or a record carries, without importing the library it comes from."""

import importlib
import sys
from collections.abc import Iterable
from typing import Any

from .._types import Data


def is_from(library: str, kind: str, data: Data) -> bool:
    return isinstance(data, getattr(sys.modules.get(library), kind, ()))


def unwrapped(data: Data) -> Data:
    """Give what a lazy or wrapped table holds, in a form whose names can be seen."""
    kind = type(data)
    if is_from("xarray", "DataArray", data):
        is_named = data.ndim in (1, 2) and data.dims[-1] in data.coords
        return data.to_pandas() if is_named else data
    if hasattr(kind, "__dask_graph__"):
        return data.compute()
    # Single columns speak Arrow too, and a table that can be indexed by name needs no converter.
    is_indexed = hasattr(kind, "__getitem__") and hasattr(kind, "__array__")
    if hasattr(kind, "__arrow_c_stream__") and not is_indexed:
        return _from_protocol(data)
    is_plain = is_indexed and (hasattr(kind, "columns") or hasattr(kind, "column_names"))
    return _from_protocol(data) if hasattr(kind, "__dataframe__") and not is_plain else data


def labels_of_table(data: Data) -> list[Any] | None:
    """Give the labels of the columns, or None if this is no table that has them."""
    if is_from("pandas", "Series", data) or is_from("polars", "LazyFrame", data):
        return None  # a Series shows its cells as attributes, and a query is refused later
    for attribute in ("column_names", "columns"):  # Arrow's `columns` are the values
        labels: Any = getattr(data, attribute, None)
        if isinstance(labels, Iterable):
            return list(labels.tolist() if hasattr(labels, "tolist") else labels)
    return None


def fields_of_record(record: Data) -> tuple[Iterable[Any], list[Any]] | None:
    """Give the labels and cells of a Series, a named tuple, a database's row or a dict."""
    if is_from("pandas", "Series", record):
        return record.index.tolist(), list(record)
    if isinstance(record, tuple) and hasattr(record, "_fields"):
        return record._fields, list(record)
    if (
        hasattr(record, "keys")
        and hasattr(record, "__getitem__")
        and labels_of_table(record) is None
    ):
        labels = list(record.keys())
        return labels, [record[label] for label in labels]
    return None


def _from_protocol(data: Data) -> Data:
    """Let a library that the user has loaded read a table that is offered through a protocol."""
    if hasattr(data, "__arrow_c_stream__"):
        for library, reader in (("pyarrow", "table"), ("polars", "DataFrame")):
            if module := sys.modules.get(library):
                return getattr(module, reader)(data)
    if hasattr(data, "__dataframe__") and (arrow := sys.modules.get("pyarrow")):
        return importlib.import_module(".interchange", arrow.__name__).from_dataframe(data)
    if labels_of_table(data) is None:  # reading it by position would be wrong in silence
        raise ValueError(
            f"X is a {type(data).__name__}, whose columns only Arrow can read. "
            "Import pyarrow first, or make it a pandas or polars frame."
        )
    return data
