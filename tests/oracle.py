"""The textbook loop in rational arithmetic. It shares no code with the library."""

import math
from dataclasses import dataclass, field
from fractions import Fraction


def exact(value):
    """Give the decimal that a number was typed as."""
    return Fraction(str(value))


def net_input(x, weights, bias, number=exact):
    return sum(number(a) * number(b) for a, b in zip(x, weights, strict=True)) + number(bias)


@dataclass
class Visit:
    z: Fraction
    updated: bool
    parameters: list  # the weights, then the bias


@dataclass
class Outcome:
    visits: list = field(default_factory=list)
    mistakes: list = field(default_factory=list)

    @property
    def last(self):
        return [float(value) for value in self.visits[-1].parameters]

    @property
    def mean(self):
        columns = zip(*(visit.parameters for visit in self.visits), strict=True)
        return [float(sum(column) / len(self.visits)) for column in columns]


def train(
    X,
    y,
    sample_weight=None,
    *,
    max_epochs,
    learning_rate=0.1,
    activation="step",
    at_zero="negative",
    initial_weights=None,
    initial_bias=0,
    fit_bias=True,
    margin=0,
    number=exact,
):
    """Run every epoch on labels of 0 and 1. With `number=float`, the weights are plain floats."""
    w = [number(value) for value in initial_weights or [0] * len(X[0])]
    b, low = number(initial_bias), 0 if activation in ("step", "sigmoid") else -1
    outcome = Outcome()
    for _ in range(max_epochs):
        outcome.mistakes.append(0)
        for x, label, weight in zip(X, y, sample_weight or [1] * len(y), strict=True):
            if not weight:
                continue
            x, target = [number(value) for value in x], 1 if label else low
            z = net_input(x, w, b, Fraction)
            if activation == "linear":
                error = target - z
            elif activation == "sigmoid":
                error = target - 0.5 * (1 + math.tanh(z / 2))
            else:
                fires = z > 0 or (z == 0 and at_zero == "positive")
                wrong = fires != bool(label) or (z == 0 and at_zero == "mistake")
                lead = z if label else -z
                wrong = (
                    wrong
                    or lead < number(margin)
                    or (lead == number(margin) and at_zero == "mistake")
                )
                error = (1 - low) * (1 if label else -1) * wrong
            step = number(learning_rate) * number(weight) * error
            w = [old + step * value for old, value in zip(w, x, strict=True)]
            b += step * fit_bias
            outcome.mistakes[-1] += error != 0
            outcome.visits.append(Visit(z, error != 0, [*w, b]))
    return outcome
