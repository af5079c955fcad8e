"""The usual causes of a slip. Each gives wrong cells, which the rest of the row follows from."""

from collections.abc import Iterator, Sequence

from .._activations import TIE_RULES
from .._steps.step import Step
from .._tables.layout import Column, Layout, RowCells, changes
from .._types import AtZero
from ..rule import is_mistake
from .wrong_rules import wrong_rules

TIE = "the other tie rule"
ROUNDING = "rounding in floats, which leaves a tiny z where there is an exact tie"


def misreadings(step: Step, layout: Layout, places: int) -> Iterator[tuple[str, RowCells]]:
    """Give each cause that this step leaves room for, with the cells that it would give."""
    for cells in _other_ties(step):
        yield TIE, cells

    for rule in wrong_rules(layout):
        work = rule(layout, places)
        work.visit(step, {})
        yield work.name, work.kept


def _other_ties(step: Step) -> Iterator[RowCells]:
    """Give the other ways to decide a tie, if the step has one."""
    context, working = step._context, step._working
    if context.smooth or working.margin:
        return
    if not context.multiclass:
        if working.lead == 0:
            yield {Column("output"): context.other_output(step.output)}
        return
    tied = [n for n, z in enumerate(step.z) if z == max(step.z)]
    if len(tied) > 1:
        for n in tied:
            changed = {Column("changed"): changes(step)[n]}
            yield changed
            yield changed | {Column("winner"): context.classes[n]}


def is_rounding(steps: Sequence[Step], written: RowCells) -> bool:
    """Tell whether a program's floats, and not its rule, missed the tie at the last step."""
    step = steps[-1]
    if any(written.get(Column("z", n), z) != z for n, z in enumerate(step._z)):
        return True
    if step._context.multiclass or len(steps[0].x) != len(step.x):
        return False

    z = _z_in_floats(steps)
    floats_err = step._y * z < 0
    floats_fit = z != 0 and floats_err != bool(step.error)
    a_rule_fits = any(_fits_ties(at_zero, steps) for at_zero in TIE_RULES)
    return floats_fit and not (a_rule_fits and Column("z") in written)


def _z_in_floats(steps: Sequence[Step]) -> float:
    """Give the last step's z as a plain loop over floats finds it."""
    *earlier, last = steps
    *weights, bias = steps[0]._before
    for step in earlier:
        multiple = step._working.multiple
        weights = [w + multiple * x for w, x in zip(weights, step.x, strict=True)]
        if step._context.fit_bias:
            bias += multiple
    return sum(w * x for w, x in zip(weights, last.x, strict=True)) + bias


def _fits_ties(at_zero: AtZero, steps: Sequence[Step]) -> bool:
    """Tell whether a tie rule decides each tie as the run did, but the last step's otherwise."""
    for step in steps:
        if step._working.lead != 0:
            continue
        student_errs = not step.error if step is steps[-1] else bool(step.error)
        rule_errs = is_mistake(
            y=step._y,
            z=0,
            margin=0,
            zero_is_high=at_zero == "positive",
            tie_is_mistake=at_zero == "mistake",
        )
        if rule_errs != student_errs:
            return False
    return True
