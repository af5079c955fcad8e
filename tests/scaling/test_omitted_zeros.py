"""A mostly-zero frame leaves some zeros unlisted. Dicts list them all, so they are the oracle."""

import itertools

import numpy as np
import pandas as pd
import pytest
from cases import by_name, seeds, self_tuning
from hypothesis import example, given

N_ROWS = 24


def mostly_zero_frame(rng):
    """Some columns are busy for a stretch, so that their zeros stop being the rule for a while."""
    shares = np.full((N_ROWS, 8), 0.1)
    for j in range(4):
        start = rng.choice([0, rng.integers(N_ROWS)])
        shares[start : start + rng.integers(1, N_ROWS), j] = 0.9
    values = rng.integers(1, 4, shares.shape) * (rng.random(shares.shape) < shares)
    frame = pd.DataFrame(values.astype(float)).add_prefix("w")
    frame.loc[rng.integers(N_ROWS), rng.choice(frame.columns)] = np.nan
    return frame


@given(seeds)
@example(47777)  # a key's zeros and non-zeros weigh the same, but for rounding
def test_a_frame_equals_its_dicts_in_any_chunks_and_with_any_weights(seed):
    rng = np.random.default_rng(seed)
    frame = mostly_zero_frame(rng)
    y = rng.integers(0, 2, N_ROWS)
    weights = rng.choice([0, 0.5, 1, 1, 8], N_ROWS) if rng.random() < 0.7 else np.ones(N_ROWS)
    weights[0] = 1
    cuts = [0, *np.sort(rng.choice(range(2, N_ROWS), 2, replace=False)), N_ROWS]
    from_frames, from_dicts = (self_tuning(max_epochs=1, stop_early=False) for _ in range(2))

    for start, stop in itertools.pairwise(cuts):
        method = "fit" if start == 0 and rng.random() < 0.3 else "partial_fit"
        chunk = frame[start:stop]
        if rng.random() < 0.3:  # then that key has gaps, or is new in the next chunk
            chunk = chunk.drop(columns=rng.choice(frame.columns))
        options = {"classes": [0, 1], "sample_weight": weights[start:stop]}
        getattr(from_frames, method)(chunk, y[start:stop], **options)
        getattr(from_dicts, method)(chunk.to_dict("records"), y[start:stop], **options)

    assert by_name(from_frames) == pytest.approx(by_name(from_dicts), rel=1e-9, abs=1e-12)
    z = from_dicts.decision_function(frame.to_dict("records"))
    assert from_frames.decision_function(frame) == pytest.approx(z, rel=1e-9, abs=1e-12)


def test_a_frame_of_zeros_after_a_record_of_gaps_alone():
    from_frame, from_dicts = (self_tuning().learn_one({"a": None}, 1) for _ in range(2))
    from_frame.partial_fit(pd.DataFrame({"a": [0, 0]}), [0, 1])
    from_dicts.partial_fit([{"a": 0}, {"a": 0}], [0, 1])
    assert list(by_name(from_frame)) == ["a", "a=0"]
    assert by_name(from_frame) == by_name(from_dicts)


def test_zeros_that_are_outnumbered_for_one_record_are_listed():
    """The seventh record is the third zero beside four other values, so it has a strength."""
    frame = pd.DataFrame({"a": [0, 0, 2, 3, 2, 3, 0, 0, 0, 0]})
    y = [0, 1] * 5
    wanted = by_name(self_tuning().partial_fit(frame.to_dict("records"), y))
    assert wanted["a=0"] != 0
    assert by_name(self_tuning().partial_fit(frame, y)) == wanted
