"""The dual rule (Aizerman, Braverman and Rozonoer, 1964): a weight for each record, not feature.

    z = Σ a_i K(x_i, x) + b
    where y * z <= 0 at record i:   a_i += y   and   b += y

So it is the rule of `rule.py` at rate 1, with an input of 1 at index i. The vote is Freund and
Schapire's (1999).
"""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.layer import Layer
from .._core.record import Record
from .._core.visit import count
from .._core.weights import add
from .._diagnosis.warning import diagnose_kernel
from .._engines import choose_engine
from .._engines.training_set import TrainingSet
from .._exact import (
    EPSILON,
    error_bound,
    exact_gap,
    grid_of_product,
    grid_of_table,
    is_sharp,
)
from .._fit.evaluation import Evaluator
from .._fit.progress import progress_bar
from .._fit.stopping import Convergence
from .._inputs.features import Features, Rows, as_index
from .._model.model import RunLog
from .._settings import Settings
from .._types import ALL, Array, Floats, Indices
from .functions import Kernel, Points, require_in_range
from .model import KernelModel, Support, Votes, winners

BLOCK = 128  # records that are visited between two matrix products
BACKLOG = 384  # updated records that wait before every record's z takes them in
_FREE_VALUES = 2e7  # of the kernel: a fraction of a second, and more than any small table needs
_ONE = np.ones(1)


class Update(NamedTuple):
    """What a vote keeps of one update."""

    row: int
    step: float
    time: float


class Dual:
    """A layer in training. Every record's z is kept, so only new updates cost kernel values."""

    def visit(self, rows: Indices) -> None:
        """Visit some records in turn, with every neuron that is still learning."""
        points = self._points(rows)
        error = self._error(rows)
        z = self.sums[rows, 0] + self.layer.weights.bias + self._backlog(points)[:, 0]
        among: Floats | None = None  # the kernel's values among these records
        for n in self.layer.active.tolist():
            y = self.sides(rows, n)
            i = 0
            while True:
                doubtful = np.flatnonzero(y[i:] * z[i:, n] <= error[i:])
                if not len(doubtful):
                    break
                i += int(doubtful[0])
                z_i = z[i, n] if abs(z[i, n]) > error[i] else self._settle(n, rows[i], error[i])
                if y[i] * z_i <= 0:  # a mistake
                    step = self._update(n, rows[i], y[i], z_i, i)  # a_i += y and b += y
                    if among is None:
                        among = self.kernel(points, points)
                    z[:, n] += step * (among[i] + self.bias_input)
                i += 1
        self.layer.weights.time[self.layer.active] += len(rows)
        if len(self.waiting) >= BACKLOG:
            self.catch_up()

    def __init__(
        self, settings: Settings, kernel: Kernel, data: TrainingSet, n_classes: int, votes: bool
    ) -> None:
        self.kernel = kernel
        self.data = data
        self.fit_bias = settings.fit_bias
        self.bias_input = 1.0 if settings.fit_bias else 0.0
        features = data.features
        every_row = range(features.shape[0])
        blocks = (features.take(every_row[i : i + BLOCK]) for i in every_row[::BLOCK])
        self.squares = np.concatenate([kernel.points(block).squares for block in blocks])
        self.longest = self.squares[as_index(data.rows)].max()
        self.weights = np.ones(len(every_row)) if data.weights is None else data.weights
        x_grid = grid_of_table(features)
        self.z_grid = grid_of_product(kernel.grid(x_grid, x_grid), data.weight_grid)

        layer = Layer.blank(n_classes, len(every_row), multiclass=False)
        layer.weights.grid[:] = data.weight_grid
        self.layer = layer.with_average(settings.keep == "average" and not votes)
        # For each record and neuron: Σ a_i K(x_i, x), and that with the average's offset for a_i.
        self.sums = np.zeros((len(every_row), 2, layer.n_neurons))
        self.waiting: dict[int, Floats] = {}  # the changes of both that `sums` has yet to take in
        self.updates: list[list[Update]] = [[] for _ in layer.active] if votes else []
        self.terms = 0  # how many updates there have been
        self.total_step = 0.0  # and their total size

    def sides(self, rows: Rows, n: int) -> Floats:
        return np.where(self.data.labels[as_index(rows)] == self.layer.constants.label[n], 1.0, -1)

    def catch_up(self) -> None:
        """Add the waiting updates to every record's z."""
        if self.waiting:
            updated, changes = self._waiting()
            for start in range(0, len(self.data.rows), 4 * BLOCK):
                rows = self.data.rows[start : start + 4 * BLOCK]
                values = self.kernel(self._points(rows), updated)
                self.sums[as_index(rows)] += np.tensordot(values, changes, 1)
            self.waiting = {}

    def fingerprint(self, n: int) -> int:
        """Sum up a neuron by its z at every record, which is all that its future depends on."""
        rows = self.data.rows
        if not is_sharp(self._error(rows, 0).max() * self.z_grid):
            return -int(self.layer.weights.time[n])  # rounded values prove no cycle
        z = self.sums[as_index(rows), 0, n] + self.layer.weights.bias[n]
        return int.from_bytes(hashlib.sha256((np.rint(z * self.z_grid) + 0.0).tobytes()).digest())

    def net_inputs(self, model: KernelModel) -> Floats:
        """Give the finished model's z at the records visited, each with its true sign."""
        rows = np.asarray(self.data.rows)
        z = self.sums[rows, 0]
        if visits := model.layer.weights.visits:
            z -= self.sums[rows, 1] / visits
        z += model.line().biases
        is_close = np.abs(z).min(axis=1) <= 2 * self._error(rows, 0)
        again = np.arange(len(rows)) if model.votes else np.flatnonzero(is_close)
        for part in np.array_split(again, 1 + len(again) // (8 * BLOCK)):
            records = Features(self.data.features.take(rows[part]))
            z[part] = model.net_inputs(records).reshape(-1, z.shape[1])
        return np.asarray(z)

    def support(self, weights: Floats) -> Support:
        rows = np.flatnonzero(weights.any(axis=0))
        return Support(self.kernel, rows, self.data.features.take(rows))

    def votes(self, n: int, support: Support) -> Votes:
        updates = self.updates[n]
        at = np.searchsorted(support.rows, [update.row for update in updates])
        steps = np.array([update.step for update in updates])
        lasted = np.diff([update.time for update in updates], append=self.layer.weights.time[n])
        return Votes(at, steps, lasted)

    def _update(self, n: int, row: int, y: float, z: float, elapsed: int) -> float:
        step = y * self.weights[row]
        x = Record(
            columns=slice(row, row + 1),
            values=_ONE,
            squared_norm=1.0,
            label=0,
            weight=1.0,
            t=elapsed,
            is_scored=False,
        )
        add(self.layer.weights, n, step, x, self.fit_bias)
        count(self.layer.history, n, is_wrong=True, loss=-step * z, is_update=True)
        time = self.layer.weights.time[n] + elapsed
        change = self.waiting.setdefault(row, np.zeros(self.sums.shape[1:]))
        change[:, n] = step, step * time
        self.terms += 1
        self.total_step += abs(step)
        if self.updates:
            self.updates[n].append(Update(row, step, time))
        return float(step)

    def _settle(self, n: int, row: int, error: float) -> float:
        """Work out a z that is too near 0 for its sign to be sure, as prediction would."""
        weights, bias = self.layer.weights.w[n], self.layer.weights.bias[n]
        if is_sharp(error * self.z_grid) or not weights.any():
            return 0.0
        support = self.support(weights[np.newaxis])
        (values,), _ = support.values(self.data.features.take(range(row, row + 1)))
        weights = weights[support.rows]
        z = float(values @ weights + bias)
        is_sure = abs(z) > error_bound(len(values), np.abs(values) @ np.abs(weights) + abs(bias))
        return z if is_sure else exact_gap((values, ALL), weights, bias)

    def _error(self, rows: Rows, to_come: int = BLOCK) -> Floats:
        """Bound the error in these records' z, until `to_come` more of them have made updates."""
        terms = self.terms + to_come
        total_step = self.total_step + self.weights[rows[:to_come]].sum()
        squares = self.squares[as_index(rows)]
        width = self.data.features.shape[1]
        error = total_step * self.kernel.error(squares, self.longest, width, terms)
        require_in_range(error / EPSILON)
        return np.asarray(error + error_bound(terms, total_step * self.bias_input))

    def _backlog(self, points: Points) -> Floats:
        if not self.waiting:
            return np.zeros((1, *self.sums.shape[1:]))
        updated, changes = self._waiting()
        return np.tensordot(self.kernel(points, updated), changes, 1)

    def _waiting(self) -> tuple[Points, Floats]:
        return self._points(np.array([*self.waiting])), np.array([*self.waiting.values()])

    def _points(self, rows: Rows) -> Points:
        return self.kernel.points(self.data.features.take(rows), self.squares[as_index(rows)])


class _DualConvergence(Convergence):
    """The a_i only grow, so it is the net inputs that show a cycle."""

    def __init__(self, evaluator: Evaluator, dual: Dual, n: int, budget: int) -> None:
        self.dual = dual
        self.n = n
        super().__init__(evaluator, dual.layer, n, budget, lambda _: None)  # SHA needs no replay

    def _fingerprint(self) -> int:
        return self.dual.fingerprint(self.n)


def fit(
    settings: Settings, kernel: Kernel, votes: bool, data: TrainingSet, classes: Array
) -> tuple[KernelModel, str | None]:
    """Train from the start. Give the model, and a warning if one is due."""
    dual = Dual(settings, kernel, data, len(classes), votes)
    layer = dual.layer
    rows = np.asarray(data.rows)
    runs = _run_epochs(settings, dual, rows)
    support = dual.support(layer.weights.w)
    model = KernelModel(
        classes=classes,
        fixed_columns=data.features.columns,
        layer=layer.copy(support.rows),
        activation=settings.activation,
        at_zero=settings.at_zero,
        logs=(),
        support=support,
        fit_bias=settings.fit_bias,
        votes=tuple(dual.votes(n, support) for n in layer.active) if votes else (),
    )
    z = dual.net_inputs(model)
    logs = []
    for n, run in enumerate(runs):
        is_solved = bool((dual.sides(rows, n) * z[:, n] > 0).all())
        reason = run.reason_if(is_solved)
        logs.append(RunLog(tuple(run.mistakes), tuple(run.losses), stop_reason=reason))
    model = replace(model, logs=tuple(logs))
    return model, diagnose_kernel(settings, model, data, kernel.kernel, z, winners(z))


def _run_epochs(settings: Settings, dual: Dual, rows: Indices) -> list[_DualConvergence]:
    layer = dual.layer
    engine = choose_engine("numpy", certain_visits=0, threads=1)
    evaluator = Evaluator(settings, engine, dual.data, scaler=None)
    budget = settings.budget(len(rows), dual.data.features.shape[1], total_weight=len(rows))
    runs = [_DualConvergence(evaluator, dual, n, budget) for n in layer.active]
    shuffler = np.random.default_rng(settings.draw_seed()) if settings.shuffle else None
    # An update costs a kernel value for each record. With "auto", they have a budget too.
    most_updates = max(1.2 * len(rows), _FREE_VALUES / len(rows)) * len(runs)
    running = runs
    epochs = 0
    with progress_bar(settings.progress) as progress:
        progress.follow(runs)
        while running and (settings.max_epochs or dual.terms < most_updates):
            dual.layer = layer._replace(active=np.array([run.n for run in running]))
            order = shuffler.permutation(rows) if shuffler else rows
            for start in range(0, len(order), BLOCK):
                dual.visit(order[start : start + BLOCK])
            dual.catch_up()
            going_on = [run for run in running if not run.end_epoch()]
            progress.show(running)
            running = going_on
            epochs += 1
    if running:  # the budget was cut short, though a neuron that was done early has counted it all
        np.minimum(layer.weights.time, epochs * len(rows), out=layer.weights.time)
        for run in runs:
            del run.mistakes[epochs:]
            del run.losses[epochs:]
    return runs
