"""`partial_fit` and `learn_one`: go on from where a model stands."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._activations import SMOOTH
from .._decimals import length_bound, places_of, rounding_bound
from .._inputs.features import ALL, Features, Record
from .._inputs.labels import Labels
from .._types import Floats, Indices, StopReason
from .engines import choose_engine
from .lesson import Records, high_classes, plan_lesson
from .result import Model, Result
from .rule import learn
from .settings import Settings
from .start import begin, initial_state
from .state import State
from .stopping import makes_no_update


def learn_chunk(
    settings: Settings,
    model: Model | None,
    features: Features,
    labels: Labels,
    sample_weight: Floats | None,
) -> Model:
    """Make one pass over the records, in their order."""
    highs = high_classes(len(labels.classes))
    previous = model.results if model else [_untrained(settings, features)] * len(highs)
    _require_streamable(settings, previous[0])
    exact = settings.activation not in SMOOTH and previous[0].state.places is not None
    records = Records(features, exact, keep_in_place=True)
    engine = choose_engine(settings.engine, features.shape[0] * len(highs))
    results = []
    for high_class, before in zip(highs, previous, strict=True):
        lesson = plan_lesson(settings, labels, high_class, sample_weight, before.balance)
        state = before.state.copy(averaging=settings.keep == "average")
        rule = begin(settings, state, records.places, lesson.weight_places)
        recorder = None
        if settings.trace:
            from .recorder import Recorder  # here, to keep `import perceptron` quick

            recorder = Recorder(
                settings, features, labels.classes, None, before.trace, before.streamed
            )
            recorder.start_epoch(len(before.mistakes) + (not before.streamed), len(lesson.rows))
        with np.errstate(all="ignore"):
            for batch in lesson.batches(records, lesson.rows):
                (recorder or engine)(rule, state, batch)
            state.require_finite()
            reason = before.stop_reason
            if len(lesson.rows):
                fits = not rule.smooth and makes_no_update(engine, rule, state, records, lesson)
                reason = "converged" if fits else "max_epochs"
        after = _continued(before, settings, state, features.shape[0], state.mistakes, reason)
        results.append(replace(after, trace=recorder.trace()) if recorder else after)
    return Model(labels.classes, model.columns if model else features.columns, tuple(results))


def learn_record(
    settings: Settings, model: Model, record: Record, code: int, adopt: Callable[[Model], None]
) -> None:
    """`learn_chunk` for one record with no weight or trace, at the cost of its non-zeros."""
    _require_streamable(settings, model.results[0])
    x, columns = record
    averaging = settings.keep == "average"
    results = []
    for neuron, high_class in enumerate(high_classes(len(model.classes))):
        before, high = model.results[neuron], code == high_class
        if not averaging and _is_surely_right(settings, before.state, record, high):
            results.append(_continued(before, settings, before.state, 1, 0, before.stop_reason))
            continue
        state = before.state.copy(averaging, columns)
        rule = begin(settings, state, None if state.places is None else places_of([x]), 0)
        with np.errstate(all="ignore"):
            _, _, error = learn(rule, state, (x, ALL), high)
        state.require_finite()
        reason = "max_epochs" if error or averaging else before.stop_reason
        results.append(_continued(before, settings, state, 1, state.mistakes, reason))
    if columns is ALL:
        adopt(Model(model.classes, model.columns, tuple(results)))
        return
    try:
        adopt(_written_back(model, results, columns))
    except KeyboardInterrupt:  # finish the job, since some weights may have been written
        adopt(_written_back(model, results, columns))
        raise


def _is_surely_right(settings: Settings, state: State, record: Record, high: bool) -> bool:
    """Most records change nothing. As in the engines, this quick sum only filters them out."""
    if settings.activation in SMOOTH or state.lag is not None:
        return False
    x, weights = record[0], state.weights[record[1]]
    z = float(np.vdot(x, weights)) + state.bias
    gap = (z if high else -z) - settings.margin
    return gap > 0 and gap > rounding_bound(
        len(x), length_bound(x) * length_bound(weights) + abs(state.bias)
    )


def _written_back(model: Model, parts: list[Result], columns: slice | Indices) -> Model:
    """Put the new weights of some columns into the model's own arrays, to spare copying those."""
    results = []
    for before, part in zip(model.results, parts, strict=True):
        weights, lag = _writable(before.state.weights), None
        if part.state is not before.state:
            weights[columns] = part.state.weights
        if part.state.lag is not None:
            lag = (
                np.zeros_like(weights) if before.state.lag is None else _writable(before.state.lag)
            )
            lag[columns] = part.state.lag
        results.append(replace(part, state=replace(part.state, weights=weights, lag=lag)))
    return Model(model.classes, model.columns, tuple(results))


def _writable(array: Floats) -> Floats:
    return array if array.flags.writeable else np.array(array)  # joblib can load read-only ones


def _untrained(settings: Settings, features: Features) -> Result:
    return Result(initial_state(settings, features), settings.activation, settings.at_zero)


def _require_streamable(settings: Settings, before: Result) -> None:
    if settings.standardize:
        raise ValueError(
            "standardize=True needs all the data at once, so it cannot learn from a stream. "
            "Use fit, or set standardize=False and scale the records yourself."
        )
    if settings.class_weight == "balanced" and before.balance is None:
        raise ValueError(
            "class_weight='balanced' needs the classes' counts, which a stream does not give. "
            "Start with fit, or pass a dict such as {0: 1, 1: 9}."
        )


def _continued(
    before: Result, settings: Settings, state: State, n_records: int, wrong: int, reason: StopReason
) -> Result:
    """A stream counts as one epoch, however it is cut."""
    mistakes = before.mistakes if before.streamed else (*before.mistakes, 0)
    if wrong:
        mistakes = (*mistakes[:-1], mistakes[-1] + wrong)
    streamed, balance = before.streamed + n_records, before.balance
    return Result(state, settings.activation, settings.at_zero, mistakes, reason, streamed, balance)
