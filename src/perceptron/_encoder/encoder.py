"""The encoder of an open model. A table comes in here, and a single dict in `one_record`."""

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from .._inputs.dicts import is_list_of_dicts
from .._inputs.features import Features
from .._inputs.matrices import is_matrix
from .._inputs.named import fields_of_record, labels_of_table, unwrapped
from .._inputs.sparse import Sparse
from .._scaling.scaler import Scaler
from .._scaling.tables import expand
from .._types import Data
from .from_dicts import Dicts
from .from_frame import Frame
from .key_types import KeyTypes
from .learning import Additions, EncodeOptions, encoded
from .local_features import LocalFeatures
from .reader import Reader
from .typing_keys import read_and_type
from .vocabulary import Vocabulary

Records: TypeAlias = Frame | Dicts


class Encoded(NamedTuple):
    """A table to learn from, without its derived features."""

    features: Features
    encoder: "Encoder"  # the model's from now on. Its vocabulary lacks the additions
    additions: Additions
    warnings: list[str]


@dataclass(frozen=True)
class Encoder:
    """A stream changes only `vocabulary` in place, and its `cut_to` takes that back."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    key_types: KeyTypes = field(default_factory=KeyTypes)
    frame_columns: tuple[str, ...] = ()  # that every frame in training had, if one came first
    reader_class: type[Reader] = Reader  # a stored model keeps the one that it was trained with

    def records(self, X: Data, is_one: bool) -> Records | None:
        """Give records that have names, or None for an array and its like."""
        X = unwrapped(X)
        if is_matrix(X):  # one sparse format is a dict too
            return None
        labels = labels_of_table(X)
        if labels is not None:
            frame = Frame(X, labels)
            if is_one and frame.shape[0] != 1:
                raise ValueError(
                    f"x must be one record; got {len(X)}. For many, use partial_fit or predict."
                )
            return frame
        rows = [X] if is_one else X
        if isinstance(rows, list | tuple) and (not rows or fields_of_record(rows[0])):
            return Dicts(rows, self.vocabulary) if rows or self.vocabulary else None
        return Dicts(rows, self.vocabulary) if is_list_of_dicts(rows) else None

    def reader(self, standardizes: bool, learns: bool) -> Reader:
        is_numbered = self.vocabulary.is_numbered
        return self.reader_class(self.vocabulary, self.key_types, is_numbered, standardizes, learns)

    def encode_to_predict(
        self, records: Records, scaler: Scaler | None, is_whole: bool = False
    ) -> Iterator[Features]:
        """Give some rows at a time. `is_whole` keeps the zeros that add nothing to z."""
        self._require_columns(records)
        reader = self.reader(scaler is not None, learns=False)
        cell_table = records.cell_table(reader)
        table = LocalFeatures(cell_table, cell_table.read(reader), reader)
        scaler = None if self.vocabulary.is_numbered else scaler
        table.require_no_derived(scaler)
        omitted_ids = table.cell_table.zero_ids[:0] if is_whole else table.omittable_ids(scaler)

        if not records.shape[0]:
            yield Features(Sparse.stacked([], len(self.vocabulary)))
        for rows, block in table.blocks(omitted_ids):
            shape = len(rows), len(self.vocabulary)
            block = Sparse(block.data, table.columns[block.indices], block.indptr, shape)
            yield Features(expand(scaler, block, omits_zeros=not is_whole) if scaler else block)

    def shares(self, x: Data, standardizes: bool) -> dict[int, Data]:
        """Give the columns of one record's features, each with the name of its share."""
        reader = self.reader(standardizes, learns=False)
        record = self.records(x, is_one=True)
        shares: dict[Data, Data] = {}
        for key, cell in record.cell_table(reader).distinct if record else ():
            shares |= reader.shares(key, cell)
        return {
            self.vocabulary[name]: share
            for name, share in shares.items()
            if name in self.vocabulary
        }

    def encode_to_learn(self, records: Records, options: EncodeOptions) -> Encoded:
        """Read a table, and change nothing."""
        key_types = self.key_types
        if not records.categories <= key_types.categories:
            key_types = replace(key_types, categories=key_types.categories | records.categories)
        is_numbered = self.vocabulary.is_numbered
        if not (self.vocabulary or key_types.categories):
            is_numbered = records.is_numbered(allows_gaps=not options.standardizes)
        reader = self.reader_class(
            self.vocabulary, key_types, is_numbered, options.standardizes, learns=True
        )
        table, warnings = read_and_type(records, reader, options.rows, options.is_fit)
        reader = table.reader
        frame_keys: list[Data] = list(map(reader.key_type, records.columns))
        derives_features = options.standardizes and not is_numbered
        values, additions = encoded(table, options, derives_features, frame_keys)

        frame_columns = self.frame_columns
        if frame_keys and not is_numbered:
            given = set(frame_keys) if self.vocabulary else set(table.keys)
            expected = frame_columns if self.vocabulary else frame_keys
            frame_columns = tuple(key for key in expected if key in given)
        features = Features(values)
        features.row_names = records.row_names
        encoder = replace(self, key_types=reader.key_types, frame_columns=frame_columns)
        return Encoded(features, encoder, additions, warnings)

    def _require_columns(self, records: Records) -> None:
        """A dict may lack any key, but not all. A frame that lacks a column is seldom meant."""
        if isinstance(records, Dicts) and self.frame_columns:
            unknown = records.first_without(set(self.frame_columns), self.vocabulary)
            if unknown:
                raise ValueError(
                    f"The model has met none of the keys {reprlib.repr(list(unknown))}, so it "
                    "would answer as for an empty record. It was trained on the columns "
                    f"{reprlib.repr(list(self.frame_columns))}. Pass a dict with those keys."
                )
        given = set(map(str, records.columns))
        if not (given and self.vocabulary):
            return
        if missing := [key for key in self.frame_columns if key not in given]:
            raise ValueError(
                f"X lacks the columns {missing}, which the model was trained on. Rename them; or "
                f"if one is unknown, pass it empty, as in X[{missing[0]!r}] = None."
            )
        keys = records.columns if self.vocabulary.is_numbered else given
        if not (self.frame_columns or any(map(self.vocabulary.may_have_key, keys))):
            raise ValueError(
                f"The model has met none of the columns {reprlib.repr(list(records.columns))}, so "
                "every row would get the same answer. Its features are such as "
                f"{next(iter(self.vocabulary))!r}. Rename them."
            )
