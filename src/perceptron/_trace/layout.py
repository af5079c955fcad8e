"""The columns of a step table, and what a step puts in each."""

from collections.abc import Callable, Sequence
from typing import Any

from .._activations import LOW_TARGET
from .._text import input_names, weight_names
from .step import Numbers, Setting, Step

_NO_STEPS = Setting("step", "negative", True, (0, 1), None, None)


class Layout:
    """What a student is given comes first, then the answers, which end with the parameters."""

    def __init__(self, steps: Sequence[Step]) -> None:
        setting = self.setting = steps[-1]._setting if steps else _NO_STEPS
        # A stream may gain features and never loses one, so the last step has them all.
        self._steps, count = steps, len(steps[-1].x) if steps else 0
        self._given, self._worked = _columns(setting)
        if any(step.rate != steps[0].rate for step in steps):
            is_worked_out = setting.rate is None or setting.decay
            (self._worked if is_worked_out else self._given)["rate"] = lambda step: step.rate
        self.parameter_titles = [
            name + tag
            for tag in ([f"[{each}]" for each in setting.classes] if setting.multiclass else [""])
            for name in [*weight_names(setting.names, count), "bias"]
        ]
        inputs = list(input_names(setting.names, count))
        rest = [*self._given, *self._worked, *self.parameter_titles]
        if not {"epoch", "row", *rest}.isdisjoint(inputs):
            inputs = [f"x[{name}]" for name in inputs]
        self.titles = ["epoch", "row", *inputs, *rest]
        self.n_given = 2 + len(inputs) + len(self._given)
        # A feature may have one of these names too, so these go by position.
        self.words = {
            2 + len(inputs) + i for i, title in enumerate(rest) if title in _COLUMNS_OF_WORDS
        }

    def cells(self, step: Step, to_print: bool) -> list[Any]:
        step = step._shown() if to_print else step
        row = step._name if to_print and step._name is not None else step.row
        x = spread(step, step.x, self._steps[-1])
        middle = [cell(step) for cell in (*self._given.values(), *self._worked.values())]
        return [step.epoch, row, *x, *middle, *self.spread(step, step._after)]

    def start(self, step: Step) -> list[float]:
        return self.spread(step, step._shown()._before)

    def spread(self, step: Step, parameters: Numbers) -> list[float]:
        return [
            value
            for row in step._rows(parameters)
            for value in (*spread(step, row[:-1], self._steps[-1]), row[-1])
        ]


def spread(step: Step, values: Numbers, last: Step) -> Numbers:
    """Give a value for each of a later step's features: 0 for those that this step lacks."""
    if (step._setting.names, len(values)) == (last._setting.names, len(last.x)):
        return values
    own, wanted = (each._setting.names or map(str, range(len(each.x))) for each in (step, last))
    known = dict(zip(own, values, strict=True))
    return tuple(known.get(name, 0.0) for name in wanted)


_COLUMNS_OF_WORDS = ("label", "winner", "changed", "update")
_Columns = dict[str, Callable[[Step], Any]]


def _columns(setting: Setting) -> tuple[_Columns, _Columns]:
    """Give the columns between the inputs and the parameters: the given ones, and the others."""
    classes = setting.classes
    label: _Columns = {"label": lambda step: step.label}
    if setting.multiclass:
        scores = {f"z[{each}]": _z_of(n) for n, each in enumerate(classes)}
        return label, {**scores, "winner": lambda s: classes[int(s.output)], "changed": _changed}
    if classes == (LOW_TARGET[setting.activation], 1) or (
        setting.signed and classes in ((0, 1), (-1, 1))
    ):
        label = {}  # it would say no more than the target does
    if setting.signed:
        return {**label, "y": lambda step: step._y}, {
            "z": _z_of(0),
            "y·z": lambda step: step._y * step.z + 0.0,
            "update": lambda step: "yes" if step._working.multiple else "no",
        }
    return {**label, "target": lambda step: step.target}, {
        "z": _z_of(0),
        "output": lambda step: step.output,
        "error": lambda step: step.error,
    }


def _z_of(n: int) -> Callable[[Step], float]:
    return lambda step: step._z[n]


def _changed(step: Step) -> str:
    """Name the class that an update raised, then the one that it lowered."""
    rival = step._setting.classes[step._working.rival]
    return f"{step.label}, {rival}" if step._working.multiple else "none"
