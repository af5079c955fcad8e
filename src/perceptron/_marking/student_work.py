"""Run the rule again, going on at each cell from what a student wrote there."""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from .._scaling.snapshot import Scaling
from .._steps.context import Numbers
from .._steps.data import by_neuron, dot
from .._steps.step import Step
from .._tables.layout import WEIGHTS, Cell, Column, Layout, RowCells, changes, spread
from ..rule import distance, is_mistake, sigmoid, tuned_rate
from .answers import UNCHANGED, is_near, is_one_of

# A student who does not keep every digit goes on from the weights as written, or from all.
_ROUNDINGS = (WEIGHTS, (*WEIGHTS, "z", "y·z", "output", "error", "rate"))


class Update(NamedTuple):
    multiple: float  # of x
    rival: int = 0  # the class that loses what the true class gains


class StudentWork:
    """A student's way down the table. `rounds` names the kinds of cell that they round."""

    def __init__(self, layout: Layout, places: int, rounds: Iterable[str] = ()) -> None:
        self.layout = layout
        self.places = places
        self.rounds = set(rounds)

        # The row in hand, which `visit` sets.
        self.due: RowCells = {}  # what the rule gives for each cell, from the cells before it
        self.kept: RowCells = {}  # what the student went on with
        self._step: Step
        self._written: RowCells = {}
        self._true: RowCells = {}
        self._q = 0.0
        self._distance = 0.0

        # What one row hands to the next.
        self._weights: Numbers = ()
        self._batch_start: Numbers = ()  # the weights that z comes from
        self._squared_gradients = 0.0
        self._true_weights: Numbers = ()
        self._batch: int | None = None

    def visit(self, step: Step, written: RowCells) -> None:
        """Work through one row of the table."""
        opens_batch = self._opens_batch(step)
        self._begin_row(step, written)
        context = step._context

        x = self._cells("x", spread(step, step.x, self.layout.steps[-1]))
        scaling = self._scaling()
        scaled = scaling.scaled(x)
        self._q = dot(scaled, scaled)
        if context.fit_bias:
            self._q += 1
        if context.multiclass:
            self._q *= 2  # as two neurons move

        before = self._cells("before", self._weights)
        neurons = [scaling.to_rule(neuron) for neuron in by_neuron(before, len(x))]
        self._distance = self._distance_of(neurons[0])
        if opens_batch:
            self._batch_start = before
        z = self._cells("z", self._net_inputs(self._batch_start, x))

        update = self._contest(z) if context.multiclass else self._one_neuron(z[0])
        update = update._replace(multiple=self._cell("step", update.multiple))
        change = self._cells("change", self._change(neurons, scaled, scaling, update))
        after = [dot(pair, (1, 1)) for pair in zip(before, change, strict=True)]
        self._weights = self._cells("after", after)

    def _opens_batch(self, step: Step) -> bool:
        """Tell whether z comes from this row's own weights, as it always does without batches."""
        working = step._working
        if working.batch_start is None:
            return True
        # The table may leave out a batch's first steps, as `updates()` does if they change nothing.
        return self._batches[id(working)] != self._batch and working.batch_start == step._before

    @cached_property
    def _batches(self) -> dict[int, int]:
        """The number of each step's batch, by the identity of its working."""
        workings = [step._working for step in self.layout.steps]
        numbers = accumulate(int(working.batch_start is None) for working in workings)
        return dict(zip(map(id, workings), numbers, strict=True))

    def _begin_row(self, step: Step, written: RowCells) -> None:
        layout, working = self.layout, step._working
        self._step = step
        self._written = written
        self._true = layout.cells(step)
        self._batch = self._batches[id(working)]
        true_before = layout.spread(step, step._before)
        if self._true_weights != true_before:  # no row led up to this one
            self._weights = true_before
            self._batch_start = layout.spread(step, working.batch_start or step._before)
            self._squared_gradients = working.clock
        self._true_weights = layout.spread(step, step._after)

    def _scaling(self) -> Scaling:
        """Give the step's statistics, for all the table's features."""
        step, last = self._step, self.layout.steps[-1]
        context, own = step._context, step._scaling
        means = spread(step, tuple(own.means), last)
        scales = spread(step, tuple(own.scales), last, missing=1.0)
        return Scaling(means, scales, last._context.names, context.keys)

    def _distance_of(self, neuron: list[float]) -> float:
        """Give D of self-tuning, from the rule's own weights and bias."""
        context = self._step._context
        if not (context.tunes and context.distance_grows):
            return self._step._working.distance
        trained = neuron if context.fit_bias else neuron[:-1]
        return distance(dot(trained, trained) + self._step._working.hidden_squares)

    def _net_inputs(self, parameters: Numbers, x: Numbers) -> Iterable[float]:
        return [dot(neuron, (*x, 1)) for neuron in by_neuron(parameters, len(x))]

    def _one_neuron(self, z: float) -> Update:
        context = self._step._context
        low = context.activation_facts.low_target
        is_high_class = self._cell("target", self._step.target) == 1
        y = self._cell("y", 1 if is_high_class else -1)
        target = 1 if y == 1 else low
        wrong_output = context.other_output(target)
        lead = self._cell("y·z", y * z)

        def errs(margin: float) -> bool:
            zero_is_high = context.at_zero == "positive"
            return is_mistake(y, y * lead, margin, zero_is_high, context.tie_is_mistake)

        if context.smooth:
            output = self._cell("output", z if context.activation == "linear" else sigmoid(z))
        else:
            output = self._cell("output", wrong_output if errs(margin=0) else target)
            margin = self._step._working.margin
            if margin and errs(margin):
                output = wrong_output
        error = self._cell("error", dot((target, output), (1, -1)))
        rate = self._rate(error)

        is_due = self._multiple(rate, error, output, y, lead) != 0
        if self._cell("update", "yes" if is_due else "no") != "yes":
            return Update(0)
        if not error:  # a student who updates here takes the record for a mistake
            error = target - wrong_output
        return Update(self._multiple(rate, error, output, y, lead))

    def _contest(self, z: Numbers) -> Update:
        step, context = self._step, self._step._context
        classes, target = context.classes, step.target

        def best(neurons: Iterable[int]) -> int:
            return max(neurons, key=lambda n: z[n])

        winner = classes.index(self._cell("winner", classes[best(range(len(z)))]))
        rival = best(n for n in range(len(z)) if n != target) if winner == target else winner
        lead = dot((z[target], z[rival]), (1, -1))
        rate = self._rate(error=1)

        # A tie has been decided with the winner, so only the margin is left.
        is_close = is_mistake(
            y=1,
            z=max(lead, 0),
            margin=step._working.margin,
            zero_is_high=True,
            tie_is_mistake=context.tie_is_mistake,
        )
        error = 1 if winner != target or is_close else 0
        is_due = self._multiple(rate, error, output=1 - error, y=1, lead=lead) != 0

        options = changes(step)
        lowered = options.index(self._cell("changed", options[rival if is_due else target]))
        if lowered == target:  # the option "none"
            return Update(0, lowered)
        return Update(self._multiple(rate, error=1, output=0, y=1, lead=lead), lowered)

    def _rate(self, error: float) -> float:
        """Give the table's rate, which includes the record's weight."""
        context, weight = self._step._context, self._step._working.weight
        rate = self._step.rate
        if context.tunes:
            self._squared_gradients += (weight * error) * (weight * error) * self._q
            steepness = context.activation_facts.steepness
            rate = weight * tuned_rate(
                self._squared_gradients, self._distance, weight * self._q, steepness
            )
        return float(self._cell("rate", rate))

    def _unweighted(self, rate: float) -> float:
        """Take the record's weight out of the table's rate."""
        working = self._step._working
        return rate / working.weight if working.weight else working.rate

    def _multiple(self, rate: float, error: float, output: float, y: float, lead: float) -> float:
        """Give the record's weight times the rule's formula, from the table's rate."""
        rule, working = self._step._context.rule, self._step._working
        shortfall = max(working.margin - lead, 0.0)
        if rule.is_proportional:  # the weight can stay in the rate, so short decimals stay short
            return rule.step(rate, error, output, y, shortfall, self._q)
        if rate == 0:  # a student may write that, and a formula may divide by it
            return 0.0
        return working.weight * rule.step(
            self._unweighted(rate), error, output, y, shortfall, self._q
        )

    def _change(
        self, neurons: list[list[float]], x: list[float], scaling: Scaling, update: Update
    ) -> list[float]:
        """Give what the update and `l2` add to each weight and bias, in the table's units.

        `neurons` and `x` are in the rule's units.
        """
        step = self._step
        rate = self._unweighted(self.kept[Column("rate")])
        shrink = min(rate * step._working.l2, 1)

        change = []
        for sign, (*weights, _) in zip(step._signs(update.rival), neurons, strict=True):
            multiple = sign * update.multiple
            weight_changes = [
                dot((multiple, -shrink), (value, weight))
                for value, weight in zip(x, weights, strict=True)
            ]
            bias_change = multiple + step._working.prior_change if step._context.fit_bias else 0.0
            change += scaling.to_table([*weight_changes, bias_change])
        return change

    def _cells(self, kind: str, values: Iterable[float]) -> Numbers:
        # The rule works with the bias, even where the table shows a threshold.
        due = self.layout.as_shown(kind, tuple(values))
        kept = tuple(self._cell(kind, value, position) for position, value in enumerate(due))
        return self.layout.as_shown(kind, kept)

    def _cell(self, kind: str, due: Cell, position: int = 0) -> Cell:
        """Note what is due in a cell, and give what the student went on with."""
        column = Column(kind, position)
        self.due[column] = due
        self.kept[column] = self._went_on_with(column, due)
        return self.kept[column]

    def _went_on_with(self, column: Column, due: Cell) -> Cell:
        step, got = self._step, self._written.get(column)
        if got is UNCHANGED:
            if column.kind == "change":
                return 0.0
            return self.kept.get(Column("before", column.position), due)

        is_answer = column in self.layout.answers
        is_rounded = column.kind in self.rounds and is_answer and not step._is_exact
        if got is None:  # by hand, a half is rounded up
            return round(due * (1 + 1e-12), self.places) if is_rounded else due
        if is_rounded or not isinstance(got, float):
            return got
        # A number that is right stands for its every digit.
        true: Cell = self._true.get(column, due)
        for right in (due, true):
            if is_near(got, [right], step, self.places):
                return right
        return got


class Ways:
    """A student's work, once for each way in which they may round."""

    def __init__(self, layout: Layout, places: int, rule: type[StudentWork] = StudentWork) -> None:
        self.unrounded = rule(layout, places)
        self._all = [self.unrounded]
        if not all(step._is_exact for step in layout.steps):
            self._all += [rule(layout, places, kinds) for kinds in _ROUNDINGS]

    def visit(self, step: Step, written: RowCells) -> None:
        for way in self._all:
            way.visit(step, written)

    def follows(self, column: Column, got: Cell) -> bool:
        """Tell whether a cell of the row in hand follows from the cells before it."""
        due = [way.due[column] for way in self._all]
        return is_one_of(column, got, due, self.unrounded._step, self.unrounded.places)
