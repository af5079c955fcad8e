"""Guess the rate that a student has used, from how far their weights move."""

import math
import statistics

from .._tables.layout import Column
from .sheet import Sheet
from .student_work import StudentWork


def likely_rates(sheet: Sheet) -> list[float]:
    """Give a rate in a few roundings, the shortest first, or none if nothing speaks for one."""
    found = _rates_of_changes(sheet)
    if not found:
        return []
    if sheet.layout.context.rule.is_proportional:
        rate = statistics.median(found)  # so that a slip or two do not count
        n_agreeing = sum(math.isclose(each, rate, rel_tol=0.1) for each in found)
        if n_agreeing < 2:  # some rate fits any one number
            return []
    else:  # the rate caps the step, and shows only in the longest
        rate = max(found)
    roundings = [float(f"{rate:.{digits}g}") for digits in (1, 2, 3, 12)]
    return [each for each in roundings if each > 0]


def _rates_of_changes(sheet: Sheet) -> list[float]:
    """For each weight that has moved, give the rate at which the rule would move it as far."""
    is_proportional = sheet.layout.context.rule.is_proportional
    work = StudentWork(sheet.layout, sheet.places)
    rates = []
    waiting: dict[int, tuple[float, float]] = {}
    for row in sheet.rows:
        work.visit(row.step, row.written)
        rate = work.kept[Column("rate" if is_proportional else "step")]
        rate = abs(rate) / (row.step._working.weight or 1)
        for position in sheet.layout.parameters:
            before = work.kept[Column("before", position)]
            if position in waiting and Column("before", position) in row.got:
                earlier, rate_per_change = waiting[position]
                rates.append((before - earlier) * rate_per_change)
            waiting.pop(position, None)

            change = work.due[Column("change", position)]
            if not change:
                continue
            if any(Column(kind, position) in row.got for kind in ("change", "after")):
                rates.append((work.kept[Column("after", position)] - before) * rate / change)
            else:  # a table of the weights before each step shows the change in its next row
                waiting[position] = before, rate / change
    return rates
