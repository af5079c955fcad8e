"""Standardising and self-tuning in a stream, as docs/self-tuning.md describes them.

It shares no code with the library, and keeps no running figure: the statistics and |w| are worked
out afresh for each record. A record is a dict of numbers.
"""

import math
from collections import defaultdict

BIAS = "the bias"
STEEPNESS = {"sigmoid": 1 / 4, "softmax": 1 / 2, "linear": 1}


def moments(pairs):
    """Give the mean and the variance of some values, each with its weight."""
    total = math.fsum(weight for _, weight in pairs)
    mean = math.fsum(value * weight for value, weight in pairs) / total
    return mean, math.fsum((value - mean) ** 2 * weight for value, weight in pairs) / total


def deviation(mean, variance):
    """A constant has none, and its size stands in."""
    is_constant = math.sqrt(variance) <= 1e-15 * abs(mean)
    return abs(mean) if is_constant else math.sqrt(variance)


class Column:
    """A column's non-zero values, each as the statistics count it, with its record's weight."""

    def __init__(self, kind):
        self.kind = kind  # "centred", "count", "flag" or "measurement"
        self.values = []
        self.weight = 0  # of all its values, repeats too
        self.last = None
        self.zeros = 0  # their weight, under a named key

    def moments(self):
        """The first 16 values are dropped, once there are 8 more to take their place."""
        return moments(self.values[16:] if len(self.values) >= 24 else self.values[:16])

    def add(self, value, weight):
        self.weight += weight
        if self.kind == "flag":
            return
        if value == self.last and (value != 1 or self.kind == "measurement"):
            return
        self.last = value
        if len(self.values) >= 8 or (self.values and self.weight > 16 * weight):
            mean, variance = self.moments()
            reach = 10 * deviation(mean, variance)
            value = sorted([mean - reach, value, mean + reach])[1]
        self.values.append((value, weight))


class Standardizer:
    """`form` is "dense", "sparse" (as whole-number keys are too) or "named"."""

    def __init__(self, form, fit_bias=True):
        self.form = form
        self.fit_bias = fit_bias
        self.columns = {}
        self.total_weight = 0
        self.counts = ()  # the named keys that an older release took for counts

    def keys_of(self, kind):
        return [key for key, column in self.columns.items() if column.kind == kind]

    def observe(self, x, weight):
        for key, value in x.items():
            if value or self.form == "named":
                column = self.columns.setdefault(key, Column(self._kind_of_new(key)))
                if column.kind == "flag" and value not in (0, 1):
                    column.kind = "measurement"
                if value:
                    column.add(value, weight)
                else:
                    column.zeros += weight
        self.total_weight += weight

    def _kind_of_new(self, key):
        if self.form == "named":
            return "count" if key in self.counts else "flag"
        return "centred" if self.form == "dense" or not self.total_weight else "count"

    def mostly_zero(self):
        """Give the centred sparse columns that no longer deserve it."""
        keys = self.keys_of("centred") if self.form == "sparse" else []
        return [key for key in keys if self.columns[key].weight < self.total_weight / 2]

    def shift_and_scale(self, key):
        column = self.columns[key]
        if not column.values:
            return 0, 1
        mean, variance = column.moments()
        if column.kind == "count":
            return 0, math.sqrt(mean**2 + variance)
        if column.kind == "measurement":
            return mean, deviation(mean, variance)
        # Its zeros count too. The variance is that between the two groups, and that within one.
        zeros = max(self.total_weight - column.weight, 0)
        whole_mean, between = moments([(mean, column.weight), (0, zeros)])
        within = variance * column.weight / self.total_weight
        return whole_mean if self.fit_bias else 0, deviation(whole_mean, between + within)

    def inputs(self, x):
        """Give the non-zero inputs that the neuron learns from."""
        inputs = {BIAS: 1} if self.fit_bias else {}
        for key, column in self.columns.items():
            value = x.get(key, 0)
            if x.get(key) == 0 and column.zeros:
                inputs |= self._inputs_of_zero(key)
            if not value and column.kind != "centred":
                continue
            if column.kind == "measurement":
                inputs[f"has({key})"] = 1
                if len(column.values) < 8:
                    continue
            shift, scale = self.shift_and_scale(key)
            if abs(value - shift) > 1e-15 * abs(shift):
                inputs[key] = (value - shift) / scale
        return inputs

    def _inputs_of_zero(self, key):
        column = self.columns[key]
        gaps = max(self.total_weight - column.weight - column.zeros, 0)
        strength = math.sqrt((gaps + max(column.weight - column.zeros, 0)) / self.total_weight)
        inputs = {f"{key}=0": 1}
        if column.kind == "measurement":
            inputs[f"has({key})"] = 1
            if len(column.values) >= 8:
                shift, scale = self.shift_and_scale(key)
                inputs[key] = sorted([-2, -shift / scale, 2])[1]
        return {name: strength * value for name, value in inputs.items() if strength}

    def in_users_units(self, scaled):
        """Give the weights, and the bias, that have the same z on records as they come."""
        line = defaultdict(float, scaled)
        for key, column in self.columns.items():
            shift, scale = self.shift_and_scale(key)
            line[key] /= scale
            line[f"has({key})" if column.kind == "measurement" else BIAS] -= line[key] * shift
            if column.zeros:
                at_zero = self._inputs_of_zero(key).items()
                z = sum(scaled.get(name, 0) * value for name, value in at_zero)
                line[f"{key}=0"] = z - line[f"has({key})"]
        return line


def squared_length(vector):
    return math.fsum(value**2 for value in vector.values())


def share_kept(inputs):
    """Give the share of its weight that a scaled record keeps."""
    mean_square = squared_length(inputs) / max(len(inputs), 1)
    return 25 / mean_square if mean_square > 25 else 1


class TunedStream:
    """A sigmoid or linear neuron on labels of 0 and 1, or softmax on labels from 0 up."""

    def __init__(self, activation, form, n_neurons=1, l2=0, fit_bias=True, has_prior=True):
        self.activation = activation
        self.l2 = l2
        self.standardizer = Standardizer(form, fit_bias)
        self.neurons = [defaultdict(float) for _ in range(n_neurons)]
        self.squared_gradients = 0
        has_prior = has_prior and fit_bias and activation != "linear"
        # Each class's weight, plus 1/2. A model of an older release has none.
        self.class_counts = [0.5] * max(n_neurons, 2) if has_prior else None
        self.rates = []
        self.distances = []

    def learn(self, X, y, sample_weight=None):
        for x, label, weight in zip(X, y, sample_weight or [1] * len(y), strict=True):
            if weight:
                self._learn_one(x, label, weight)
        return self

    def lines(self, names):
        """Give a row for each neuron: these features' weights, and then the bias."""
        lines = map(self.standardizer.in_users_units, self.neurons)
        return [[line[name] for name in (*names, BIAS)] for line in lines]

    def _learn_one(self, x, label, weight):
        for key in self.standardizer.mostly_zero():
            self._stop_centring(key)
        flags = self.standardizer.keys_of("flag")
        self.standardizer.observe(x, weight)
        for key in set(flags) & set(self.standardizer.keys_of("measurement")):
            for w in self.neurons:
                w[f"has({key})"] = w.pop(key, 0)
        inputs = self.standardizer.inputs(x)
        weight *= share_kept(inputs)
        z = [sum(w[name] * value for name, value in inputs.items()) for w in self.neurons]
        errors = [weight * error for error in self._errors(z, label)]

        q = squared_length(inputs)
        self.squared_gradients += q * sum(error**2 for error in errors)
        distance = max(2, math.sqrt(sum(map(squared_length, self.neurons))) / 2)
        damping = weight * q * STEEPNESS[self.activation]
        slowness = math.sqrt(self.squared_gradients) / distance + damping
        rate = 1 / slowness if slowness else 0
        self.rates.append(rate * weight)  # as a trace shows it
        self.distances.append(distance)

        for w, error in zip(self.neurons, errors, strict=True):
            for name in w.keys() - {BIAS}:
                w[name] *= max(1 - rate * self.l2, 0)
            for name, value in inputs.items():
                w[name] += rate * error * value
        if self.class_counts:
            old_prior = self._prior()
            self.class_counts[label] += weight
            for w, old, new in zip(self.neurons, old_prior, self._prior(), strict=True):
                w[BIAS] += new - old

    def _prior(self):
        logs = [math.log(count) for count in self.class_counts]
        if self.activation == "sigmoid":
            return [logs[1] - logs[0]]
        return [each - sum(logs) / len(logs) for each in logs]

    def _errors(self, z, label):
        if self.activation == "linear":
            return [(1 if label else -1) - z[0]]
        if self.activation == "sigmoid":
            return [label - (1 + math.tanh(z[0] / 2)) / 2]
        powers = [math.exp(each - max(z)) for each in z]
        return [(k == label) - power / sum(powers) for k, power in enumerate(powers)]

    def _stop_centring(self, key):
        """Change the column's units, and leave each line where it is."""
        shift, old_scale = self.standardizer.shift_and_scale(key)
        self.standardizer.columns[key].kind = "count"
        _, new_scale = self.standardizer.shift_and_scale(key)
        for w in self.neurons:
            slope = w[key] / old_scale
            w[BIAS] -= slope * shift
            w[key] = slope * new_scale
