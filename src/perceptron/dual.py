"""The dual rule (Aizerman, Braverman and Rozonoer, 1964): a weight for each record, not feature.

    z = Σ a_i K(x_i, x) + b
    where y * z <= 0 at record i:   a_i += y   and   b += y

So it is the rule of `rule.py` at rate 1, with an input of 1 at place i. The vote is Freund and
Schapire's (1999).
"""

import hashlib

import numpy as np

from ._engines import choose_engine
from ._exact.bounds import EPSILON, error_bound
from ._exact.grids import grid_of_product
from ._exact.ties import settle
from ._inputs.features import Features, Rows, as_index
from ._judge import Judge
from ._kernel.advice import verdict
from ._kernel.functions import Kernel, Points, require_in_range
from ._kernel.model import KernelModel, Support, Votes
from ._layer import BIAS, CONVERGED, CYCLE, GRID, LABEL, MAX_EPOCHS, STOP, TIME, Layer
from ._lesson import Lesson
from ._model import History
from ._old_rule import Visit, learn
from ._progress import progress_bar
from ._settings import Settings
from ._stopping import Run
from ._types import ALL, Array, Floats, Indices

BLOCK = 128  # records that are visited between two matrix products
BACKLOG = 384  # updated records that wait before every record's z takes them in


class Dual:
    """A layer in training. Every record's z is kept, so only new updates cost kernel values."""

    def teach(self, rows: Indices) -> None:
        """Visit some records in turn, with every neuron that is still learning."""
        points, doubt = self._points(rows), self._doubt(rows)
        z = self.sums[rows, 0] + self.layer.neurons[:, BIAS] + self._backlog(points)[:, 0]
        among: Floats | None = None
        for n in self.layer.active.tolist():
            y, i = self.sides(rows, n), 0
            while len(ahead := np.flatnonzero(y[i:] * z[i:, n] <= doubt[i:])):
                i += int(ahead[0])
                z_i = z[i, n] if abs(z[i, n]) > doubt[i] else self._settle(n, rows[i], doubt[i])
                if y[i] * z_i <= 0:  # a mistake
                    step = self._update(n, rows[i], y[i], z_i, i)  # a_i += y and b += y
                    among = self.kernel(points, points) if among is None else among
                    z[:, n] += step * (among[i] + self.rule.fit_bias)
                i += 1
        self.layer.neurons[self.layer.active, TIME] += len(rows)
        if len(self.waiting) >= BACKLOG:
            self.catch_up()

    def __init__(self, settings: Settings, kernel: Kernel, lesson: Lesson, n_classes: int) -> None:
        self.rule, self.kernel, self.lesson = settings.learning_rule, kernel, lesson
        features, self.every_row = lesson.features, range(lesson.features.shape[0])
        blocks = (features.take(self.every_row[i : i + BLOCK]) for i in self.every_row[::BLOCK])
        self.squares = np.concatenate([kernel.points(block).squares for block in blocks])
        self.longest = self.squares[as_index(lesson.rows)].max()
        self.weights = np.ones(len(self.every_row)) if lesson.weights is None else lesson.weights
        self.z_grid = grid_of_product(kernel.grid(*[features.grid()] * 2), lesson.weight_grid)
        self.layer = Layer.blank(n_classes, len(self.every_row), False)
        self.layer.neurons[:, GRID] = lesson.weight_grid
        # For each record and neuron: Σ a_i K(x_i, x), and that with the layer's lag for a_i.
        self.sums = np.zeros((len(self.every_row), 2, len(self.layer.neurons)))
        self.waiting: dict[int, Floats] = {}  # the changes of both that `sums` has yet to take in
        self.log: list[list[tuple[int, float, float]]] = []  # to vote: each row, step and time
        self.terms, self.mass = 0, 0.0  # of all updates: their number, and their total size

    def sides(self, rows: Rows, n: int) -> Floats:
        return np.where(self.lesson.labels[as_index(rows)] == self.layer.neurons[n, LABEL], 1.0, -1)

    def catch_up(self) -> None:
        if self.waiting:
            updated, changes = self._waiting()
            for start in range(0, len(self.lesson.rows), 4 * BLOCK):
                rows = self.lesson.rows[start : start + 4 * BLOCK]
                values = self.kernel(self._points(rows), updated)
                self.sums[as_index(rows)] += np.tensordot(values, changes, 1)
            self.waiting = {}

    def fingerprint(self, n: int) -> int:
        """Sum up a neuron by its z at every record, which is all that its future depends on."""
        rows = self.lesson.rows
        if not 0 < self._doubt(rows, 0).max() * self.z_grid < 0.05:
            return -int(self.layer.neurons[n, TIME])  # rounded values prove no cycle
        z = self.sums[as_index(rows), 0, n] + self.layer.neurons[n, BIAS]
        return int.from_bytes(hashlib.sha256((np.rint(z * self.z_grid) + 0.0).tobytes()).digest())

    def net_inputs(self, model: KernelModel) -> Floats:
        """Give the finished model's z at the records visited, each with its true sign."""
        rows, visits = np.asarray(self.lesson.rows), model.layer.visits
        z = self.sums[rows, 0] - (self.sums[rows, 1] / visits if visits else 0) + model.line()[1]
        is_close = np.abs(z).min(axis=1) <= 2 * self._doubt(rows, 0)
        again = np.flatnonzero(is_close | bool(model.votes))
        for part in np.array_split(again, 1 + len(again) // (8 * BLOCK)):
            records = Features(self.lesson.features.take(rows[part]))
            z[part] = model.net_inputs(records).reshape(-1, z.shape[1])
        return np.asarray(z)

    def support(self, weights: Floats) -> Support:
        rows = np.flatnonzero(weights.any(axis=0))
        return Support(self.kernel, rows, self.lesson.features.take(rows))

    def votes(self, n: int, support: Support) -> Votes:
        rows, steps, times = map(np.array, zip(*self.log[n], strict=True))
        lasted = np.diff(times, append=self.layer.neurons[n, TIME])
        return Votes(np.searchsorted(support.rows, rows), steps, lasted)

    def _update(self, n: int, row: int, y: float, z: float, elapsed: int) -> float:
        visit = Visit((np.ones(1), slice(row, row + 1)), self.weights[row], elapsed)
        *_, step = learn(self.rule, self.layer, n, visit, y, z, None)
        time = self.layer.neurons[n, TIME] + elapsed
        self.waiting.setdefault(row, np.zeros(self.sums.shape[1:]))[:, n] = step, step * time
        self.terms, self.mass = self.terms + 1, self.mass + abs(step)
        if self.log:
            self.log[n].append((row, step, time))
        return step

    def _settle(self, n: int, row: int, doubt: float) -> float:
        """Work out a z that is too near 0 for its sign to be sure, as prediction would."""
        weights, bias = self.layer.weights[n], self.layer.neurons[n, BIAS]
        if 0 < doubt * self.z_grid < 0.05 or not weights.any():
            return 0.0
        support = self.support(weights[np.newaxis])
        (values,), _ = support.values(self.lesson.features.take(range(row, row + 1)))
        return settle((values, ALL), weights[support.rows], bias, None, 0.0, 0.0, 0.0)

    def _doubt(self, rows: Rows, to_come: int = BLOCK) -> Floats:
        """Bound the error in these records' z, until `to_come` more of them have made updates."""
        terms, mass = self.terms + to_come, self.mass + self.weights[rows[:to_come]].sum()
        squares, width = self.squares[as_index(rows)], self.lesson.features.shape[1]
        doubt = mass * self.kernel.doubt(squares, self.longest, width, terms)
        require_in_range(doubt / EPSILON)
        return np.asarray(doubt + error_bound(terms, mass * self.rule.fit_bias))

    def _backlog(self, points: Points) -> Floats:
        if not self.waiting:
            return np.zeros((1, *self.sums.shape[1:]))
        updated, changes = self._waiting()
        return np.tensordot(self.kernel(points, updated), changes, 1)

    def _waiting(self) -> tuple[Points, Floats]:
        return self._points(np.array([*self.waiting])), np.array([*self.waiting.values()])

    def _points(self, rows: Rows) -> Points:
        return self.kernel.points(self.lesson.features.take(rows), self.squares[as_index(rows)])


class _Run(Run):
    """The a_i only grow, so it is the net inputs that show a cycle."""

    def __init__(self, judge: Judge, dual: Dual, n: int, budget: int) -> None:
        self.dual, self.n = dual, n
        super().__init__(judge, dual.layer.row(n), budget, lambda _: None)  # SHA needs no replay

    def _fingerprint(self) -> int:
        return self.dual.fingerprint(self.n)


def fit(
    settings: Settings, kernel: Kernel, votes: bool, lesson: Lesson, classes: Array
) -> tuple[KernelModel, str | None]:
    """Train from the start. Give the model, and a warning if one is due."""
    dual, rows = Dual(settings, kernel, lesson, len(classes)), np.asarray(lesson.rows)
    layer = dual.layer = dual.layer.averaging(settings.keep == "average" and not votes)
    dual.log = [[] for _ in layer.active if votes]
    judge = Judge(settings, choose_engine("numpy", 0, 1), lesson, None)
    runs = [_Run(judge, dual, n, settings.budget(len(rows))) for n in layer.active]
    shuffler = np.random.default_rng(settings.draw_seed()) if settings.shuffle else None
    with progress_bar(settings.progress, [*runs]) as is_over:
        while len(active := dual.layer.active):
            order = shuffler.permutation(rows) if shuffler else rows
            for start in range(0, len(order), BLOCK):
                dual.teach(order[start : start + BLOCK])
            dual.catch_up()
            dual.layer = layer._replace(active=active[[not is_over(n) for n in active]])

    support = dual.support(layer.weights)
    model = KernelModel(
        classes,
        lesson.features.columns,
        layer.copy(support.rows),
        settings.activation,
        settings.at_zero,
        tuple(History(tuple(run.mistakes), tuple(run.losses)) for run in runs),
        support=support,
        fit_bias=settings.fit_bias,
        votes=tuple(dual.votes(n, support) for n in layer.active if votes),
    )
    z = dual.net_inputs(model)
    for n, neuron in enumerate(model.layer.neurons):  # STOP speaks of the weights that are kept
        failure = CYCLE if neuron[STOP] == CYCLE else MAX_EPOCHS
        neuron[STOP] = CONVERGED if (dual.sides(rows, n) * z[:, n] > 0).all() else failure
    return model, verdict(settings, model, lesson, z)
