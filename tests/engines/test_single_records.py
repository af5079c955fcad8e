"""Numba's engine keeps a stream's arrays between records. It must answer as Python does, always."""

import copy
import itertools
import pickle

import numpy as np
import pytest
import scipy.sparse
from cases import is_interrupted, passengers, self_tuning
from extras import needs_numba

from perceptron import MultiClass, OneVsRest, Perceptron

pytestmark = [pytest.mark.slow, needs_numba]

ENGINES = ("numpy", "numba")
WIDTH = 300
# A record outgrows its room at 65 entries, and from 100 on NumPy finds one neuron's z.
LENGTHS = [3, 0, 1, 64, 65, 5, 99, 100, 131, 2, WIDTH, 7]

FORMS = {
    "list": lambda x: x.tolist(),
    "array": lambda x: x,
    "sparse row": lambda x: scipy.sparse.csr_array(x[np.newaxis]),
    "dict": lambda x: {f"x{j}": x.item(j) for j in np.flatnonzero(x)},
}
PARAMETERS = {
    "step": {},
    "averaged step": {"keep": "average"},
    "self-tuned": {"activation": "sigmoid"},
    "averaged l2": {"activation": "sigmoid", "keep": "average", "l2": 0.1, "standardize": False},
    "l2": {"activation": "sigmoid", "l2": 0.1, "learning_rate": 0.5},
}
WRAPPERS = {"two": (lambda neuron: neuron, 2), "rest": (OneVsRest, 4), "joint": (MultiClass, 7)}


def answers(model, x):
    has_probabilities = hasattr(model, "predict_proba_one")
    return model.predict_one(x), model.predict_proba_one(x) if has_probabilities else None


def learnt(model):
    return model.coef_.tobytes(), model.intercept_.tobytes()


def thirds(rng, width, length):
    """Give a record with so many non-zero cells. Thirds make near-ties that are on no grid."""
    x = np.zeros(width)
    x[rng.permutation(width)[:length]] = rng.choice([-2, -1, 1, 2, 3], min(length, width)) / 3
    return x


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("params", PARAMETERS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_predictions_have_the_same_bits_in_both_engines(wrapper, params, form, rng):
    wrap, n_classes = WRAPPERS[wrapper]
    params = PARAMETERS[params] | {"open_vocabulary": form == "dict"}
    for width in (4, 80, WIDTH):
        plain, compiled = (wrap(Perceptron(engine=engine, **params)) for engine in ENGINES)
        for length in LENGTHS * 4:
            x = FORMS[form](thirds(rng, width, length))
            label = int(rng.integers(n_classes))
            assert answers(compiled, x) == answers(plain, x)
            for model in (plain, compiled):
                model.learn_one(x, label, classes=range(n_classes))
            assert answers(compiled, x) == answers(plain, x)
            table = x if form == "sparse row" else [x]
            assert compiled.predict_one(x) == compiled.predict(table)[0]
        assert learnt(compiled) == learnt(plain)


def with_params(**params):
    return lambda model: model.set_params(**params)


def after_a_refusal(model):
    with pytest.raises(ValueError, match="overflow"):
        model.partial_fit([{"age": 3, "new": 2}, {"new": 1e200}], [0, 1])
    with pytest.raises(ValueError, match="'age'"):
        model.learn_one({"newer": 2, "age": object()}, 1)
    return model


EVENTS = {
    "average": with_params(keep="average"),
    "l2": with_params(l2=0.1),
    "rate": with_params(learning_rate=0.5),
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
    "copy": copy.copy,
    "refusal": after_a_refusal,
    "chunk": lambda model: model.partial_fit([{"age": 9}, {"cabin": 12}], [0, 1]),
    "fit": lambda model: model.fit([{"age": 9}, {"age": 50}], [0, 1]),
    "long record": lambda model: model.learn_one({f"w{j}": j for j in range(90)}, 1),
}


@pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning")
@pytest.mark.parametrize("event", EVENTS)
def test_no_state_is_stale_after(event):
    records, labels = passengers()
    histories = []
    for engine in ENGINES:
        model, history = self_tuning(engine=engine), []
        for i, (x, label) in enumerate(zip(records, labels, strict=True)):
            if i % 10 == 9:
                model = EVENTS[event](model)
            history.append(answers(model, x))
            model.learn_one(x, label % 2)
        histories.append([*history, learnt(model)])
    assert histories[0] == histories[1]


def test_ctrl_c_anywhere_in_a_record_that_outgrows_its_room():
    long_record = {f"w{j}": 2.0 + j for j in range(70)}

    def started(engine):
        model = self_tuning(engine=engine).partial_fit([long_record, {"w0": 1}], [0, 1])
        return model.learn_one({"w1": 5}, 1)

    def end_of(model):
        model.learn_one({"w2": 3}, 0).learn_one(long_record, 1)
        return answers(model, long_record), learnt(model)

    wanted = end_of(started("numpy"))
    for at in itertools.count(1):
        model = started("numba")
        if not is_interrupted(lambda model=model: model.learn_one(long_record, 0), at):
            break
        assert end_of(model) == wanted
    assert at > 20
