"""Decide the types of the keys in some records that are to be learnt.

`fit` goes by all of a key's cells, and a stream by its first figure. So a stream's model is the
same however it is cut.

    a key of   in `fit`, if                              in a stream, if
    text       most of its distinct cells are no figure  it has MANY_TEXTS features by then
    dates      all its figures but zeros are dates       that figure is a date

One or two texts alone may only be marks for a gap, so `fit` leaves such a key to the stream.
"""

import itertools
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._inputs.features import Rows
from .._inputs.numbers import BadCellError
from .._types import Data, Indices
from .cell_table import NEVER, CellTable
from .cells import Form, Reading, spelling_of
from .dates import unsure_date_warning
from .from_dicts import Dicts
from .from_frame import Frame
from .key_types import MANY_TEXTS, KeyTypes
from .local_features import LocalFeatures
from .reader import NUMBER, Reader
from .vocabulary import keys_of_text_feature

_NOTED = (Form.UNSURE_DATE, Form.CODE, Form.DIGITS, Form.WITH_UNIT)
_MOST_MARKS_FOR_GAPS = 2  # such as ? and n/a


def read_and_type(
    records: Frame | Dicts, reader: Reader, rows: Rows, is_fit: bool
) -> tuple[LocalFeatures, list[str]]:
    """Read records of which these rows are learnt, and give the warnings that are due.

    The result's reader has the new types.
    """
    table = records.cell_table(reader)
    readings = table.read(reader)
    if reader.key_type is int:
        return LocalFeatures(table, readings, reader), []
    cells = _Cells(table, readings, rows)
    texts, dates = _types_in_fit(cells, reader) if is_fit else _types_in_stream(cells, reader)
    old = reader.key_types
    if texts or dates:
        digits = {key: width for key, width in old.digits.items() if key not in texts}
        new = replace(old, texts=old.texts | texts, dates=old.dates | dates, digits=digits)
        reader = reader.with_types(new)
        changed = [i for key in texts for i in cells.figures[key] + cells.ids(key, Form.CODE)]
        changed += [i for key in dates for i in cells.figures[key] if cells.form(i) != Form.DATE]
        if any(table.distinct[i][1] is NUMBER for i in changed):  # each now needs its own look
            table = records.cell_table(reader)
            readings = table.read(reader)
        else:
            for i, reading in zip(changed, table.read(reader, changed)):
                readings[i] = reading
        if changed:
            cells = _Cells(table, readings, rows)

    key_types, warnings = _with_forms_met(cells, reader.key_types)
    if is_fit:  # a stream's come at some row, so only prediction can go by those
        key_types = replace(key_types, fitted_digits=frozenset(key_types.digits))
    return LocalFeatures(table, readings, reader.with_types(key_types)), warnings


class _Cells:
    """A table's cell ids, by their keys and forms."""

    def __init__(
        self, table: CellTable, readings: list[Reading | BadCellError], rows: Rows
    ) -> None:
        self.table = table
        self.readings = readings
        self.rows = rows
        self.by_form: dict[tuple[str, Form], list[int]] = defaultdict(list)
        for i, (key, _) in enumerate(table.distinct):
            self.by_form[key, self.form(i)].append(i)
        self.figures: dict[str, list[int]] = defaultdict(list)
        for (key, form), ids in self.by_form.items():
            if form >= Form.NUMBER:
                self.figures[key] += ids

    def form(self, i: int) -> Form:
        """What is refused, such as an ambiguous amount, counts as a number."""
        reading = self.readings[i]
        return Form.NUMBER if isinstance(reading, BadCellError) else reading[0]

    def names(self, i: int) -> tuple[str, ...]:
        reading = self.readings[i]
        return () if isinstance(reading, BadCellError) else tuple(reading[1])

    def ids(self, key: str, *forms: Form) -> list[int]:
        return [i for form in forms for i in self.by_form.get((key, form), ())]

    def learnt(self, ids: list[int]) -> list[int]:
        """Leave out the cells that only records of weight zero have."""
        if len(self.rows) == self.table.n_rows:
            return ids
        return [i for i in ids if self.first_visits[i] < NEVER]

    @cached_property
    def first_visits(self) -> Indices:
        return self.table.first_visits(self.rows, omitted_ids=self.table.zero_ids)

    def distinct_values(self, key: str, ids: list[int]) -> set[Data]:
        """Give some figures so that those which differ only in their spelling are equal."""
        values: set[Data] = set()
        for i in ids:
            _, cell = self.table.distinct[i]
            reading = self.readings[i]
            if cell is NUMBER:
                values.update(self.table.numbers(i, self.rows))
            elif isinstance(reading, BadCellError):
                values.add(repr(cell))
            else:
                values.add(reading[1].get(key, self.names(i)))
        return values


def _types_in_fit(cells: _Cells, reader: Reader) -> tuple[set[str], set[str]]:
    texts, dates = set(), set()
    for key in {key for key, _ in cells.by_form} - reader.key_types.categories:
        figures = cells.learnt(cells.figures[key])
        others = cells.learnt(cells.ids(key, Form.TEXT, Form.UNSURE_DATE, Form.CODE))
        if others and _is_mostly_text(cells, key, figures, others):
            texts.add(key)
        elif cells.learnt(cells.ids(key, Form.DATE)):
            numbers = cells.learnt(cells.ids(key, Form.NUMBER, Form.DIGITS))
            if cells.distinct_values(key, numbers) <= {0}:
                dates.add(key)
    return texts, dates


def _is_mostly_text(cells: _Cells, key: str, figures: list[int], others: list[int]) -> bool:
    """Tell whether the other cells have more distinct readings than the figures have values."""
    n_values = len(cells.distinct_values(key, figures))
    to_exceed = n_values if n_values else _MOST_MARKS_FOR_GAPS
    distinct = set()
    for i in others:
        distinct.add(cells.names(i))
        if len(distinct) > to_exceed:
            return True
    return False


def _types_in_stream(cells: _Cells, reader: Reader) -> tuple[set[str], set[str]]:
    vocabulary = reader.vocabulary
    open_keys = [key for key in cells.figures if reader.key_types.is_open(key, vocabulary)]
    if not open_keys:
        return set(), set()

    # Most such keys simply hold numbers, which needs no look at the order of the rows.
    new_texts = _new_text_features(cells, reader, set(open_keys))
    candidates = [
        key
        for key in open_keys
        if cells.ids(key, Form.DATE)
        or vocabulary.n_text_features(key) + len(new_texts.get(key, ())) >= MANY_TEXTS
    ]
    if not candidates:
        return set(), set()
    figure_ids = [i for key in candidates for i in cells.figures[key]]
    visits = cells.table.first_visits(cells.rows, np.setdiff1d(cells.table.zero_ids, figure_ids))

    texts, dates = set(), set()
    for key in candidates:
        first = min(cells.figures[key], key=visits.__getitem__)
        if visits[first] == NEVER:
            continue
        n_earlier = sum(
            visits[ids].min() < visits[first] for ids in new_texts.get(key, {}).values()
        )
        if vocabulary.n_text_features(key) + n_earlier >= MANY_TEXTS:
            texts.add(key)
        elif cells.form(first) == Form.DATE:
            dates.add(key)
    return texts, dates


def _new_text_features(
    cells: _Cells, reader: Reader, keys: set[str]
) -> dict[str, dict[str, list[int]]]:
    """Give some keys' new categories and words, each with the cell ids that have it."""
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for (own_key, _), ids in cells.by_form.items():
        if own_key not in keys and keys.isdisjoint(keys_of_text_feature(own_key)):
            continue
        for i in ids:
            for name in itertools.filterfalse(reader.vocabulary.__contains__, cells.names(i)):
                for key in keys.intersection(keys_of_text_feature(name)):
                    found[key][name].append(i)
    return found


def _with_forms_met(cells: _Cells, old: KeyTypes) -> tuple[KeyTypes, list[str]]:
    """Note the keys that have now had digits, units or unsure dates. Warn of the last."""
    units, unsure_dates = set(), set()
    digits: dict[str, int] = {}
    warnings = []
    for (key, form), ids in cells.by_form.items():
        if form not in _NOTED or not (ids := cells.learnt(ids)):
            continue
        spellings = (spelling_of(cells.table.distinct[i][1]) for i in ids)
        if form == Form.WITH_UNIT:
            units.add(key)
        elif form == Form.UNSURE_DATE and key not in old.unsure_dates:
            unsure_dates.add(key)
            warnings.append(unsure_date_warning(key, cells.table.distinct[ids[0]][1]))
        elif form in (Form.CODE, Form.DIGITS) and key not in old.fitted_digits:
            width = max(map(len, spellings)) if form == Form.CODE else 0
            digits[key] = max(width, digits.get(key, 0), old.digits.get(key, 0))
    if not (units or unsure_dates or digits):
        return old, warnings
    new = replace(
        old,
        units=old.units | units,
        unsure_dates=old.unsure_dates | unsure_dates,
        digits={**old.digits, **digits},
    )
    return new, warnings
