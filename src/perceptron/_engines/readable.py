"""The plainest engine: one record after another, one neuron after another."""

from collections.abc import Iterable, Iterator

from .._exact.bounds import error_bound, norm_bound
from .._inputs.features import record_at
from .._layer import BIAS, LABEL, SCALE, Layer
from .._lesson import Lesson
from .._old_rule import Outcome, Rule, Visit, contest, learn, net_input
from .._types import ALL, Record
from .._vectors import dot_from_left


def run(rule: Rule, layer: Layer, seen: Layer, lesson: Lesson) -> None:
    active = layer.active.tolist()
    for visit, label in visits(rule, layer, lesson):
        for n in active:
            teach(rule, layer, seen, n, visit, label)


def teach(rule: Rule, layer: Layer, seen: Layer, n: int, visit: Visit, label: int) -> Outcome:
    """Teach neuron n, or the whole layer if its neurons compete."""
    if layer.multiclass:
        rival, lead = rival_and_lead(rule, seen, visit.x, label)
        return learn(rule, layer, label, visit, 1.0, lead, rival)
    y = 1.0 if label == layer.neurons.item(n, LABEL) else -1.0
    z = net_input(seen, n, visit.x, y) if rule.exact else float_net_input(seen, n, visit.x)
    return learn(rule, layer, n, visit, y, z, None)


def float_net_input(layer: Layer, n: int, x: Record) -> float:
    number = layer.neurons.item
    return float(number(n, SCALE) * dot_from_left(x, layer.weights[n]) + number(n, BIAS))


def rival_and_lead(rule: Rule, layer: Layer, x: Record, label: int) -> tuple[int, float]:
    if not rule.exact:
        z = [float_net_input(layer, n, x) for n in range(len(layer.neurons))]
        return contest(layer, label, x, z, 0.0, False)
    weights, biases = layer.weights[:, x[1]], layer.neurons[:, BIAS]
    size = norm_bound(x[0]) * norm_bound(weights) + norm_bound(biases)
    z = (weights.dot(x[0]) + biases).tolist()
    return contest(layer, label, x, z, error_bound(len(x[0]), size), True)


def visits(rule: Rule, layer: Layer, lesson: Lesson) -> Iterator[tuple[Visit, int]]:
    """Give each visit, with its record's label."""
    features, elapsed = lesson.features, 0
    features.check_finite()
    for part in lesson.parts(size=features.rows_per_block):
        block, (labels, weights) = features.take(part.rows), part.visited()
        counts: Iterable[float] = [1.0] * len(labels) if weights is None else weights.tolist()
        for row, (label, weight) in enumerate(zip(labels.tolist(), counts, strict=True)):
            yield visit_to(rule, layer, record_at(block, row), weight, elapsed), label
            elapsed += 1


def visit_to(rule: Rule, layer: Layer, x: Record, weight: float, elapsed: int) -> Visit:
    q = 0.0 if rule.exact else dot_from_left((x[0], ALL), x[0]) + rule.fit_bias
    return Visit(x, weight, elapsed, q * (1 + layer.multiclass))
