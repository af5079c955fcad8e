"""Exercises, and students who work them in plain loops that share no code with the marker."""

import math
import random
from dataclasses import dataclass, replace

from perceptron import MultiClass, Perceptron

RULES = {
    "step": {},
    "sign": {"activation": "sign"},
    "signed": {"at_zero": "mistake"},
    "adaline": {"activation": "linear"},
    "sigmoid": {"activation": "sigmoid"},
    "hebb": {"rule": "hebb"},
    "passive-aggressive": {"rule": "passive_aggressive"},
    "batch": {"mode": "batch"},
    "multiclass": {},
}
WRONG_RULES = ("no rate", "no x", "sign", "no bias in z", "bias stays", "first weights")


@dataclass(frozen=True)
class Exercise:
    rule: str
    X: list
    y: list
    epochs: int
    rate: float
    asked: str  # "all", "weights" or "z"

    @property
    def n_steps(self):
        return self.epochs * len(self.X)

    @property
    def tags(self):
        return ["[0]", "[1]", "[2]"] if self.rule == "multiclass" else [""]

    @property
    def names(self):
        return [*(f"w{j + 1}" for j in range(len(self.X[0]))), "bias"]

    def asks(self, title):
        if self.asked == "weights":
            return title.split("[")[0] in self.names
        return self.asked == "all" or title.split("[")[0] == "z"

    def trace(self):
        params = {"max_epochs": self.epochs, "stop_early": False, "shuffle": False}
        model = Perceptron(self.rate, trace=True, standardize=False, **params, **RULES[self.rule])
        model = MultiClass(model) if self.rule == "multiclass" else model
        trace = model.fit(self.X, self.y).trace_
        trace = trace.signed() if self.rule == "signed" else trace
        titles = work(replace(self, asked="all"))[0]
        return trace.styled({title: None for title in titles if not self.asks(title)})


def exercise(seed, rule="step", n_features=2, n_records=4, epochs=3, asked="all"):
    rng = random.Random(seed)
    values = [value for value in range(-4, 6) if value]
    X = [[rng.choice(values) for _ in range(n_features)] for _ in range(n_records)]
    y = [n % (3 if rule == "multiclass" else 2) for n in range(n_records)]
    rng.shuffle(y)
    rate = rng.choice([0.01, 0.02] if rule == "adaline" else [0.1, 0.2, 0.5])
    return Exercise(rule, X, y, epochs, rate, asked)


def work(task, wrong_rule=None, slips=()):
    """Fill in the table. `slips` has the step and title of each cell to get wrong."""
    is_short = task.rule not in ("adaline", "sigmoid", "passive-aggressive")
    rate = 1 if wrong_rule == "no rate" else task.rate
    neurons = [[0] * len(task.names) for _ in task.tags]
    source = neurons  # of z
    rows = []

    def write(title, value, other=None):
        if (len(rows) - 1, title) in slips:
            value = value + 1 if other is None else other
        if isinstance(value, float):  # which is carried on as it is written
            value = round(value, 9) if is_short or not task.asks(title) else round(value, 3)
        if task.asks(title):
            rows[-1][title] = value
        return value

    for n in range(task.n_steps):
        rows.append({})
        x, label = [*task.X[n % len(task.X)], 1], task.y[n % len(task.X)]
        is_within_batch = task.rule == "batch" and n % len(task.X) > 0
        if wrong_rule != "first weights" and not is_within_batch:
            source = neurons
        inputs = [*x[:-1], 0] if wrong_rule == "no bias in z" else x
        z = [
            write("z" + tag, math.fsum(w * v for w, v in zip(neuron, inputs, strict=True)))
            for tag, neuron in zip(task.tags, source, strict=True)
        ]

        steps = _steps(task.rule, z, x, label, rate, write)
        if wrong_rule == "sign":
            steps = [-step for step in steps]
        factors = [1] * len(x) if wrong_rule == "no x" else x
        factors = [*factors[:-1], 0] if wrong_rule == "bias stays" else factors
        neurons = [
            [
                write(name + tag, float(w + step * v))
                for name, w, v in zip(task.names, neuron, factors, strict=True)
            ]
            for tag, neuron, step in zip(task.tags, neurons, steps, strict=True)
        ]
    return rows


def _steps(rule, net_inputs, x, label, rate, write):
    """Write the cells between z and the weights, and give each neuron's multiple of x."""
    if rule == "multiclass":
        winner = net_inputs.index(max(net_inputs))
        winner = write("winner", winner, other=(winner + 1) % 3)
        options = ["none" if n == label else f"{label}, {n}" for n in range(3)]
        lowered = options.index(write("changed", options[winner], other=options[winner - 1]))
        return [rate * ((n == label) - (n == lowered)) for n in range(3)]

    [z] = net_inputs
    y = 1 if label else -1
    if rule in ("signed", "hebb"):
        is_due = write("y·z", y * z) <= 0 or rule == "hebb"
        update = write("update", "yes" if is_due else "no", other="no" if is_due else "yes")
        return [rate * y if update == "yes" else 0]

    low = -1 if rule in ("sign", "adaline") else 0
    target = 1 if label else low
    if rule == "adaline":
        output = write("output", z)
    elif rule == "sigmoid":
        output = write("output", 1 / (1 + math.exp(-z)))
    else:
        output = 1 if z > 0 else low
        output = write("output", output, other=1 + low - output)
    if rule == "passive-aggressive":
        write("error", y if y * z < 1 or output != target else 0)
        return [y * min(rate, max(0, 1 - y * z) / sum(v * v for v in x))]
    return [rate * write("error", target - output)]


def sheets(task, seed):
    """Give each kind of answer to an exercise, by its name."""
    rng = random.Random(f"answers {seed}")
    right = work(task)
    half = task.n_steps // 2
    zeros = [dict.fromkeys(row, 0) for row in right]
    cells = [(n, title) for n, row in enumerate(right) for title in row]
    other = exercise(f"neighbour {seed}", task.rule, len(task.X[0]), len(task.X))
    neighbour = replace(task, X=other.X)  # with the same labels and rate, as a class has
    copied = work(neighbour)
    inputs = [{f"x{j + 1}": v for j, v in enumerate(x)} for x in neighbour.X] * task.epochs

    answers = {
        "right": right,
        "one slip": work(task, slips=rng.sample(cells, 1)),
        "three slips": work(task, slips=rng.sample(cells, 3)),
        **{rule: work(task, rule) for rule in WRONG_RULES},
        "half": right[:half],
        "half, zeros": right[:half] + zeros[half:],
        "zeros": zeros,
        "neighbour": copied,
        "neighbour, with x": [x | row for x, row in zip(inputs, copied, strict=True)],
    }
    return answers


def is_right(mark):
    """Tell whether the columns that were handed in are whole and right, even if others are not."""
    return mark.ok or str(mark).startswith("Unfinished: these columns are right")


def score_unless_doubted(mark):
    """Give the score, or 0 for a doubt, which must be the only cause of a NaN."""
    assert math.isnan(mark.score) == (mark.doubt is not None)
    return 0 if mark.doubt else mark.score
