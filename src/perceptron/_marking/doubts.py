"""Answers whose arithmetic may be right, though it does not look so. They get no score."""

from collections import Counter
from typing import NamedTuple

from .._tables.layout import WEIGHTS, Column
from .._text import counted
from .answers import START, WORDS, Row, is_bias
from .score import Score, share_worked, tried
from .sheet import Sheet
from .wrong_rules import WithDerivative

MOST_UNREADABLE = 2  # cells, which are then slips
_SHOWS = {"before": "before each step", "change": "as changes", "after": "after each step"}


class Doubt(NamedTuple):
    for_teacher: str  # one sentence, with the cause and what to do
    for_student: str


TWO_ATTEMPTS = Doubt(
    "The answer has two filled attempts, so ask which one counts, delete the other and mark again.",
    "Your file has two attempts. Hand in only the one that you want marked.",
)


def of_low_score(sheet: Sheet, score: Score) -> Doubt | None:
    """Ask about any habit that costs much, whatever it is."""
    would_score = f"it would score {score.value:.2f}, so look at it and grade it by hand."
    if score.value < 0.9 and sheet.has_every_weight_right():
        return Doubt(
            f"The answer has every weight right, yet {would_score}",
            "All your weights are right, but other cells are not as the worksheet asks.",
        )
    if score.value < share_worked(sheet) / 2 and not score.is_one_wrong_rule:
        return Doubt(
            f"The answer follows no rule that is known, or is another table's: {would_score}",
            "Much of your table does not follow from the worksheet's numbers and its rule.",
        )
    return None


def of_derivative(sheet: Sheet) -> Doubt | None:
    """On small weights the derivative is nearly 1/4, so it would pass for another rate."""
    if sheet.layout.context.activation != "sigmoid" or sheet.n_lost < 2:
        return None
    if 3 * tried(sheet, WithDerivative).n_misfits > sheet.n_lost:
        return None
    how = "multiplies each update by the sigmoid's derivative, output*(1 - output)"
    return Doubt(
        f"The answer {how}, so decide whether to accept that and grade it by hand.",
        f"Your table {how}, which the worksheet's rule does not.",
    )


def has_two_attempts(sheet: Sheet, rows: list[Row], repeats_header: bool) -> bool:
    """Tell whether extra rows work some steps again, and are not just one more epoch."""
    if not sheet.n_extra:
        return False
    answered = [row for row in rows if not row.keys().isdisjoint(sheet.layout.answers)]
    keys = [(row.get(Column("epoch")), row.get(Column("row"))) for row in answered]
    starts = [row for row in answered if any(text.casefold() in START for text in row.values())]
    if len(answered) - len(starts) <= sum(bool(row.answered) for row in sheet.rows):
        return False  # the extra rows are blank
    if sum(None in key for key in keys) > len(starts):
        is_worked_again = bool(sheet.slips) and sheet.n_extra >= len(sheet.steps)
        return repeats_header or len(starts) > 1 or is_worked_again
    return max(Counter(key for key in keys if None not in key).values(), default=0) > 1


def of_unreadable_cells(sheet: Sheet) -> Doubt | None:
    texts = [
        text
        for row, typed in zip(sheet.rows, sheet.typed_rows, strict=True)
        for column, text in typed.items()
        if column in row.answered & row.slips
        and column.kind not in WORDS
        and row.got[column] is None
    ]
    if len(texts) <= MOST_UNREADABLE:
        return None
    cells = f"{counted(len(texts), 'cell')} that are not plain numbers, such as {texts[0][:30]!r}"
    return Doubt(
        f"The answer has {cells}, so replace them with the numbers that are meant and mark again.",
        f"Your table has {cells}. Write only the result in each cell, and a fraction as =1/2.",
    )


def of_other_outputs(sheet: Sheet) -> Doubt | None:
    """Notice a student who always writes -1 for the output 0, or the reverse."""
    context = sheet.layout.context
    low = context.activation_facts.low_target
    other_low = -1 if low == 0 else 0
    outputs = {row.got.get(Column("output")) for row in sheet.rows} - {None}
    if context.smooth or outputs != {other_low, 1}:
        return None
    used = f"outputs of {other_low} and 1, where the worksheet has {low} and 1"
    return Doubt(
        f"The answer has {used}, so decide whether to accept that and grade it by hand.",
        f"Your table has {used}.",
    )


def of_other_weights(shown: str, wanted: str) -> Doubt:
    how = f"gives the weights {_SHOWS[shown]}, and not {_SHOWS[wanted]}"
    return Doubt(
        f"The answer {how}; to accept that, mark it with styled(weights={shown!r}), "
        "and any other style in the same call.",
        f"Your table gives the weights {_SHOWS[shown]}, but the worksheet wants them "
        f"{_SHOWS[wanted]}.",
    )


def of_rounding(places: int, wanted: int) -> Doubt:
    how = f"is right to {counted(places, 'decimal place')}, and not to {wanted}"
    return Doubt(
        f"The answer {how}; to accept that, mark it with check(..., places={places}).",
        f"Your table is rounded too much: keep {counted(wanted, 'decimal place')}.",
    )


def of_hidden_weights(sheet: Sheet) -> Doubt | None:
    """A slip in a weight that is not written down shows only as many more, in z or the output."""
    layout = sheet.layout
    written = {column for row in sheet.rows for column in row.got if column in layout.answers}
    shown = {column.position for column in written if column.kind in WEIGHTS}
    hidden = set(range(len(layout.steps[-1]._after))) - shown
    if not layout.context.fit_bias:
        hidden = {position for position in hidden if not is_bias(position, layout)}
    worked = [each.kind for each in layout.answers if each in written and each.kind not in WEIGHTS]
    slips = {column.kind for row in sheet.rows for column in row.slips}
    if not (hidden and worked and worked[0] in slips):
        return None
    return Doubt(
        "The answer has a slip but does not show every weight, so later cells may follow from one "
        "hidden slip: ask for the weights, or grade it by hand.",
        "Without all your weights, it is not clear which later cells follow from an earlier slip.",
    )
