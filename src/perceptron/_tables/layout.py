"""The columns of a step table, and what a step puts in each."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from .._steps.context import Numbers, StepContext
from .._steps.data import dot
from .._steps.step import Step
from .._text import input_names, rounded, weight_names
from .._types import Data


class Column(NamedTuple):
    """`Column("x", 1)` is x2."""

    kind: str
    position: int = 0  # among the columns of its kind


Cell: TypeAlias = Data  # a number, a word, or a label as the user gave it
RowCells: TypeAlias = dict[Column, Cell]

WEIGHTS = ("before", "change", "after")  # the kinds of column that the weights and bias have
_TITLES = {"before": "{} before", "change": "Δ{}", "after": "{}"}
_NO_STEPS = StepContext(activation="step", at_zero="negative", fit_bias=True, classes=(0, 1))


class Layout:
    """`titles` has the columns in order: those of the `given` kinds, then the `answers`."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        # A stream may gain features and never loses one, so the last step has them all.
        self.context = context = steps[-1]._context if steps else _NO_STEPS
        n_features = len(steps[-1].x) if steps else 0

        rate_varies = len({step.rate for step in steps}) > 1
        self.given, worked = _kinds(context, rate_varies)
        names = _names(context, self.given + worked, n_features)

        self.titles: dict[Column, str] = {}
        renamed = dict(context.titles)
        for kind in [*self.given, "before", *worked, "change", "after"]:
            if kind in WEIGHTS and kind not in context.weights:
                continue
            form = _TITLES.get(kind, "{}") if len(context.weights) > 1 else "{}"
            for position, name in enumerate(names[kind]):
                title = _title(name, form, renamed)
                if title is not None:
                    self.titles[Column(kind, position)] = title

        self.answers = {
            column: title for column, title in self.titles.items() if column.kind not in self.given
        }
        self.parameters: dict[int, str] = {}  # the title of each weight and bias, by its position
        for position, name in enumerate(names["after"]):
            if title := renamed.get(name, name):
                self.parameters[position] = title

    def cells(self, unrounded: Step, to_print: bool = False) -> RowCells:
        """Give a step's value for every column, shown or not."""
        context = self.context
        step = unrounded._shown() if to_print else unrounded
        is_named = to_print and step._name is not None
        single = {
            "epoch": step.epoch,
            "row": step._name if is_named else step.row + context.first_row,
            "label": step.label,
            "target": step.target,
            "y": step._y,
            "y·z": step._y * step._z[0] + 0.0,  # adding 0 turns -0.0 into 0.0
            "output": step.output,
            "error": step.error,
            "update": "yes" if step._working.multiple else "no",
            "rate": step.rate,
        }
        if context.multiclass:
            lowered = step._working.rival if step._working.multiple else step.target
            single["winner"] = context.classes[int(step.output)]
            single["changed"] = changes(step)[lowered]

        several = {
            "x": spread(step, step.x, self.steps[-1]),
            "z": step._z,
            "before": self.spread(step, step._before),
            "after": self.spread(step, step._after),
        }
        if "change" in context.weights:
            pairs = zip(unrounded._after, unrounded._before, strict=True)
            change = self.spread(step, tuple(dot(pair, (1, -1)) for pair in pairs))
            several["change"] = change if step is unrounded else tuple(map(rounded, change))

        cells = {Column(kind): value for kind, value in single.items()}
        for kind, values in several.items():
            for position, value in enumerate(self.as_shown(kind, values)):
                cells[Column(kind, position)] = value
        return cells

    def as_shown(self, kind: str, values: Numbers) -> Numbers:
        """Turn each bias into a threshold, if the course has those. The same call turns it back."""
        if kind not in WEIGHTS or not self.context.threshold:
            return values
        shown: list[float] = []
        for *weights, bias in self.steps[-1]._by_neuron(values):
            shown += [*weights, self.context.shown_bias(bias)]
        return tuple(shown)

    def start(self, step: Step, to_print: bool = True) -> RowCells:
        """Give the cells of the start row that goes above a step."""
        kind = next(each for each in ("after", "before", "change") if each in self.context.weights)
        cells = self.cells(step, to_print)
        return {
            Column(kind, position): cells[Column("before", position)]
            for position in self.parameters
        }

    def spread(self, step: Step, parameters: Numbers) -> Numbers:
        """Give a step's weights and biases with a value for each of the table's columns."""
        values: list[float] = []
        for *weights, bias in step._by_neuron(parameters):
            values += spread(step, tuple(weights), self.steps[-1])
            values.append(bias)
        return tuple(values)


def spread(step: Step, values: Numbers, last: Step, missing: float = 0.0) -> Numbers:
    """Give a value for each of a later step's features: `missing` where this step lacks it."""
    if step._context.names == last._context.names and len(values) == len(last.x):
        return values
    known = dict(zip(_feature_keys(step), values, strict=True))
    return tuple(known.get(key, missing) for key in _feature_keys(last))


def _feature_keys(step: Step) -> Sequence[str]:
    return step._context.names or [str(position) for position in range(len(step.x))]


def changes(step: Step) -> list[str]:
    """Give what stands under `changed` if each class is lowered. The true class never is."""
    classes = enumerate(step._context.classes)
    return ["none" if n == step.target else f"{step.label}, {other}" for n, other in classes]


def _kinds(context: StepContext, rate_varies: bool) -> tuple[list[str], list[str]]:
    """Give the kinds of column other than the weights: the given ones, and those to work out."""
    given = ["epoch", "row", "x"]
    # Labels are left out where they would say no more than the target does.
    if context.multiclass:
        given.append("label")
        worked = ["z", "winner", "changed"]
    elif context.is_signed:
        if context.classes not in ((0, 1), (-1, 1)):
            given.append("label")
        given.append("y")
        worked = ["z", "y·z", "update"]
    else:
        if context.classes != (context.activation_facts.low_target, 1):
            given.append("label")
        given.append("target")
        worked = ["z", "output", "error"]

    if rate_varies and context.has_fixed_rate:  # by the records' weights
        given.append("rate")
    elif rate_varies:
        worked.append("rate")
    return given, worked


def _names(context: StepContext, kinds: list[str], n_features: int) -> dict[str, list[str]]:
    """Give the names of the columns of each kind, before a course renames any."""
    names = {kind: [kind] for kind in kinds if kind != "x"}
    names["z"] = ["z" + tag for tag in context.tags]
    one_neuron = [*weight_names(context.names, n_features), context.bias_name]
    for kind in WEIGHTS:
        names[kind] = [name + tag for tag in context.tags for name in one_neuron]

    taken = {name for each in names.values() for name in each}
    inputs = list(input_names(context.names, n_features))
    names["x"] = inputs if taken.isdisjoint(inputs) else [f"x[{name}]" for name in inputs]
    return names


def _title(name: str, form: str, renamed: dict[str, str | None]) -> str | None:
    """Give the title of a column, such as w1 in the form "Δ{}", or None if it is dropped."""
    if form.format(name) in renamed:
        return renamed[form.format(name)]
    title = renamed.get(name, name)  # a new name for w1 goes into Δw1 too
    return None if title is None else form.format(title)
