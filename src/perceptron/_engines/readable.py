"""The plainest engine: one record after another, one neuron after another."""

from collections.abc import Iterable, Iterator

from .._inputs.features import record_at
from .._layer import BIAS, LABEL, Layer
from .._lesson import Lesson
from .._types import ALL, Record
from ..rule import Outcome, Rule, Visit, dot_from_left, learn, net_input


def run(rule: Rule, layer: Layer, lesson: Lesson) -> None:
    active = layer.active.tolist()
    for visit, label in visits(rule, lesson):
        for n in active:
            teach(rule, layer, n, visit, label)


def teach(rule: Rule, layer: Layer, n: int, visit: Visit, label: int) -> Outcome:
    neuron = layer.neurons[n]
    y = 1.0 if label == neuron[LABEL] else -1.0
    if rule.exact:
        z = net_input(layer, n, visit.x, y)
    else:
        z = dot_from_left(visit.x, layer.weights[n]) + float(neuron[BIAS])
    return learn(rule, layer, n, visit, y, z)


def visits(rule: Rule, lesson: Lesson) -> Iterator[tuple[Visit, int]]:
    """Give each visit, with its record's label."""
    features, elapsed = lesson.features, 0
    features.reach()
    for part in lesson.parts(size=features.rows_per_block):
        block, (labels, weights) = features.take(part.rows), part.visited()
        counts: Iterable[float] = [1.0] * len(labels) if weights is None else weights.tolist()
        for row, (label, weight) in enumerate(zip(labels.tolist(), counts, strict=True)):
            yield visit_to(rule, record_at(block, row), weight, elapsed), label
            elapsed += 1


def visit_to(rule: Rule, x: Record, weight: float, elapsed: int = 0) -> Visit:
    q = 0.0 if rule.exact else dot_from_left((x[0], ALL), x[0]) + rule.fit_bias
    return Visit(x, weight, elapsed, q)
