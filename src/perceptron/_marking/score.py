"""A fair score: the share of the table that was worked, less what its slips cost.

1. A slip costs 10%. Slips that one wrong rule explains cost 40% together, at the most.
2. The first k rows earn their share of all the table's answers, less their cost. The score is the
   best over k, so later rows that go wrong are left out.
3. From the first slip on, rows earn nothing unless they show learning, as `Evidence` has it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._tables.layout import Column
from .._text import counted
from .evidence import Evidence
from .own_rate import likely_rates
from .sheet import MarkedRow, Sheet
from .student_work import Ways
from .wrong_rules import WrongRule, wrong_rules

SLIP_COST = 10  # per cent
WRONG_RULE_COST = 40
_NOTHING = (None, 0, "no", "none")  # what one may write without working anything out


class Score(NamedTuple):
    """What the first rows of a table earn."""

    n_cells: int  # that the whole table asks for
    n_rows: int = 0
    n_answers: int = 0
    n_slips: int = 0  # other than those of the wrong rule
    wrong_rule: str = ""
    is_one_wrong_rule: bool = False  # every cell of the whole table follows from one

    @property
    def cost(self) -> int:
        return SLIP_COST * self.n_slips + (WRONG_RULE_COST if self.wrong_rule else 0)

    @property
    def value(self) -> float:
        return self.n_answers * (100 - self.cost) / (100 * self.n_cells)


def score_of(sheet: Sheet) -> Score:
    if not sheet.n_lost:  # which needs no more evidence
        return Score(sheet.n_cells, len(sheet.rows), sheet.n_answers)

    evidence = Evidence(sheet)
    scores = [Score(sheet.n_cells)]
    scores += _scores(sheet, evidence, (row.slips for row in sheet.rows))
    is_explained = False

    most_with_wrong_rule = (100 - WRONG_RULE_COST) / 100
    if all(score.value < most_with_wrong_rule for score in scores):
        trials = [tried(sheet, rule) for rule in wrong_rules(sheet.layout, likely_rates(sheet))]
        # Of rules that give the same score, the first is named: that which fits the most cells.
        for trial in sorted(trials, key=lambda trial: trial.n_misfits):
            scores += _scores(sheet, evidence, trial.unexplained, trial.name)
        is_explained = any(trial.n_misfits == 0 for trial in trials)
    return max(scores, key=lambda score: score.value)._replace(is_one_wrong_rule=is_explained)


def share_worked(sheet: Sheet) -> float:
    """Give the share of the table that was filled in. Rows of zeros are not work."""
    return sum(len(row.answered) for row in sheet.rows if not _is_all_zeros(row)) / sheet.n_cells


def in_words(score: Score, sheet: Sheet) -> str:
    """Say in a line how a score came about."""
    if not score.n_answers:
        return "Score 0.00: too few of the answers show the weights changing as they should."

    words = f"Score {score.value:.2f}: {score.n_answers:,} of {counted(score.n_cells, 'answer')}"
    is_cut_short = score.n_answers < sheet.n_answers
    if is_cut_short:
        words += ", in the first " + ("row" if score.n_rows == 1 else f"{score.n_rows:,} rows")

    costs = []
    if score.wrong_rule:
        wrong_rule = sheet.layout.context.in_own_words(score.wrong_rule)
        costs.append(f"{WRONG_RULE_COST}% for {wrong_rule}")
    if score.n_slips:
        slips = counted(score.n_slips, "other slip" if score.wrong_rule else "slip")
        costs.append(f"{SLIP_COST * score.n_slips}% for {slips}")
    if costs:
        words += ", less " + " and ".join(costs)
    return f"{words}. The later rows add nothing." if is_cut_short else f"{words}."


def _scores(
    sheet: Sheet, evidence: Evidence, slips: Iterable[set[Column]], wrong_rule: str = ""
) -> Iterator[Score]:
    """Give what the first k rows earn, for each k, if these are the slips of each row."""
    n_answers = n_slips = n_for = n_against = 0
    is_padding = has_shown_work = False
    for n, (row, wrong) in enumerate(zip(sheet.rows, slips, strict=True)):
        n_answers += len(row.answered)
        n_slips += len(wrong)
        score = Score(sheet.n_cells, n + 1, n_answers, n_slips, wrong_rule)
        if score.cost >= 100:
            return

        n_for += evidence.n_for(n, wrong)
        n_against += evidence.n_against(n, wrong)
        # Wrong zeros, and the zeros that follow from them, earn nothing at the end of a table.
        is_padding = _is_all_zeros(row) and (is_padding or bool(row.slips))
        has_work = bool(row.answered - wrong) and not is_padding
        is_all_rows = n_answers == sheet.n_answers
        has_shown_work = has_shown_work or not _is_all_zeros(row)
        is_faultless = has_shown_work and not (n_slips or wrong_rule)  # as if the rest were blank
        if has_work and (is_faultless or evidence.is_enough(n_for, n_against, is_all_rows)):
            yield score


def _is_all_zeros(row: MarkedRow) -> bool:
    return all(row.got.get(column) in _NOTHING for column in row.answered)


class Trial(NamedTuple):
    """How well a wrong rule fits an answer."""

    name: str
    unexplained: list[set[Column]]  # the slips of each row that such a student would not make
    n_misfits: int  # all the cells that they would not write, right ones too


def tried(sheet: Sheet, rule: type[WrongRule]) -> Trial:
    ways = Ways(sheet.layout, sheet.places, rule)
    unexplained = []
    n_misfits = 0
    for row in sheet.rows:
        ways.visit(row.step, row.written)
        written = row.answered & row.got.keys()
        following = {column for column in written if ways.follows(column, row.got[column])}
        unexplained.append(row.slips - following)
        n_misfits += len((written | row.slips) - following)
    return Trial(rule(sheet.layout, sheet.places).name, unexplained, n_misfits)
