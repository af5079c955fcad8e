"""`partial_fit` and `learn_one`: go on from where a model stands."""

from dataclasses import replace

import numpy as np

from .._activations import SMOOTH
from .._inputs.features import Features
from .._inputs.labels import Labels
from .._types import Floats, StopReason
from .engines import choose_engine
from .lesson import Records, high_classes, plan_lesson
from .result import Model, Result
from .rule import Rule, learn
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
        after = _continued(before, rule, state, features.shape[0], reason)
        results.append(replace(after, trace=recorder.trace()) if recorder else after)
    return Model(labels.classes, model.columns if model else features.columns, tuple(results))


def learn_record(settings: Settings, model: Model, features: Features, code: int) -> Model:
    """`learn_chunk` for one record with no weight or trace, without the cost of setting it up."""
    _require_streamable(settings, model.results[0])
    record = features.only_record()
    x_places = None if model.results[0].state.places is None else features.places()
    results = []
    for high_class, before in zip(high_classes(len(model.classes)), model.results, strict=True):
        state = before.state.copy(averaging=settings.keep == "average")
        rule = begin(settings, state, x_places, 0)
        with np.errstate(all="ignore"):
            _, _, error = learn(rule, state, record, code == high_class)
        if error:
            state.require_finite()
        unchanged = not error and state.lag is None
        results.append(
            _continued(before, rule, state, 1, before.stop_reason if unchanged else "max_epochs")
        )
    return Model(model.classes, model.columns, tuple(results))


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
    before: Result,
    rule: Rule,
    state: State,
    n_records: int,
    reason: StopReason,
) -> Result:
    """A stream counts as one epoch, however it is cut."""
    mistakes = before.mistakes if before.streamed else (*before.mistakes, 0)
    if state.mistakes:
        mistakes = (*mistakes[:-1], mistakes[-1] + state.mistakes)
    streamed = before.streamed + n_records
    return Result(state, rule.activation, rule.at_zero, mistakes, reason, streamed, before.balance)
