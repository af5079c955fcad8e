"""What a step comes to for a student who has misread the rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._activations import LOW_TARGET
from .step import Step, split


def misreadings(step: Step) -> Iterator[tuple[str, Step]]:
    setting, working, multiple = step._setting, step._working, step._working.multiple
    if setting.standardized:  # its updates are no multiples of x
        return
    if not (setting.smooth or working.margin):
        yield from (("the other tie rule", each) for each in _other_ties(step))
    if multiple and "error" in setting.formula:
        for each in (
            _redone(step, -multiple, error=-step.error),
            _redone(step, -multiple),
            replace(step, error=-step.error),  # and subtracted, which comes to the same weights
        ):
            yield "the error's sign reversed", each
    if multiple and setting.formula.startswith("rate"):
        yield "the rate left out", _redone(step, multiple / working.rate)
    yield "the bias not updated", _redone(step, multiple, moves_bias=False)


def _other_ties(step: Step) -> Iterator[Step]:
    setting, working = step._setting, step._working
    if_wrong = working.multiple or working.if_wrong
    if not working.lead:
        if_right = 0.0 if "error" in setting.formula else working.multiple
        yield _redone(step, if_right, output=step.target, error=0)
    if setting.multiclass:
        for n, z in enumerate(step.z):
            if z == max(step.z) and n != step.target:
                contest = replace(step, _working=working._replace(rival=n))
                yield _redone(contest, if_wrong, output=n)
                yield _redone(contest, if_wrong)
    elif not working.lead:
        wrong = 1 + LOW_TARGET[setting.activation] - step.target
        yield _redone(step, if_wrong, output=wrong, error=step.target - wrong)


def _redone(step: Step, multiple: float, moves_bias: bool = True, **changes: Any) -> Step:
    """Give the step with another multiple of x added in place of its own."""
    working, after = step._working, list[float]()
    kept = max(1 - working.rate * working.l2, 0)
    for sign, (*weights, bias) in zip(step._signs, step._rows(step._before), strict=True):
        after += [kept * w + sign * multiple * x for w, x in zip(weights, step.x, strict=True)]
        after.append(bias + sign * multiple * (moves_bias and step._setting.fit_bias))
    new_weights, new_bias = split(tuple(after), len(step.x), step._setting.multiclass)
    working = working._replace(multiple=multiple)
    return replace(step, weights=new_weights, bias=new_bias, _working=working, **changes)
