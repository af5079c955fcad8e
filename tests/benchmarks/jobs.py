"""Real jobs beside scikit-learn: many classes, and the corners where we could be slow."""

import os
import subprocess
import sys
import tempfile
import warnings

import data
import numpy as np
import pandas as pd
import scipy.sparse
from sklearn import linear_model, pipeline, preprocessing
from sklearn.feature_extraction import DictVectorizer, text
from timing import race, table

from perceptron import MultiClass, OneVsRest, Perceptron


def ours(engine, max_epochs, **params):
    return Perceptron(
        1, at_zero="mistake", max_epochs=max_epochs, stop_early=False, engine=engine, **params
    )


def theirs(max_iter):
    return linear_model.Perceptron(max_iter=max_iter, tol=None, shuffle=False)


def ratio(title, run, peer, rounds=3):
    times = race({"ours": run, "peer": peer}, rounds)
    return [title, f"{1000 * times['peer']:,.1f} ms", f"{times['peer'] / times['ours']:.3g}x"]


def fit_ratio(title, model, peer, X, y, rounds=3):
    return ratio(title, lambda: model.fit(X, y), lambda: peer.fit(X, y), rounds)


def tagger_matrix(folder):
    records, tags = data.tagged_words(folder, "train")
    X = DictVectorizer().fit_transform(records)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, pd.factorize(np.array(tags), sort=True)[0]


def many_classes(folder):
    def rows():
        pixels, digits, _, _ = data.mnist(folder)
        for X in (pixels, pixels.astype(float)):
            model, peer = OneVsRest(ours("numba", 5)), theirs(5)
            yield fit_ratio(f"`OneVsRest`, MNIST as {X.dtype}", model, peer, X, digits)
            assert np.array_equal(model.coef_, peer.coef_)
            threaded = OneVsRest(ours("numba", 5), n_jobs=2)
            yield fit_ratio(
                "the same, `n_jobs=2`, against our one thread", threaded, model, X, digits, 7
            )
            assert np.array_equal(threaded.coef_, peer.coef_)

        X, y = tagger_matrix(folder)
        yield fit_ratio(
            "`OneVsRest`, the tagger's matrix", OneVsRest(ours("numba", 5)), theirs(5), X, y
        )
        peer = linear_model.SGDClassifier(
            "perceptron", penalty=None, learning_rate="constant", eta0=1
        )
        peer.set_params(average=True, max_iter=5, tol=None)
        model = MultiClass(ours("numba", 5, keep="average", shuffle=True))
        yield fit_ratio("`MultiClass`, averaged and shuffled, the same", model, peer, X, y)

    table(["five epochs", "the peer's time", "our speed"], rows())


def sigmoid_speed(folder):
    def row(name, engine):
        X, y = data.table(folder, name)
        model = Perceptron(activation="sigmoid", engine=engine).fit(X, y)
        descent = linear_model.SGDClassifier("log_loss", max_iter=model.n_epochs_, tol=None)
        peer = pipeline.make_pipeline(preprocessing.StandardScaler(), descent)
        return fit_ratio(
            f"{name}, {model.n_epochs_} epochs, {engine}",
            model,
            peer,
            X,
            y,
            7 if engine == "numba" else 1,
        )

    table(
        ["self-tuning sigmoid", "the peer's time", "our speed"],
        (row(name, engine) for engine in ("numba", "numpy") for name in ("adult", "electricity")),
    )


def corners(folder):
    def asked(title, method, model, peer, X, y, rows=slice(None)):
        calls = [getattr(each.fit(X, y), method) for each in (model, peer)]
        part = X[rows]
        return ratio(title, *(lambda call=call: call(part) for call in calls), 15)

    def rows():
        texts, spam = data.messages(folder)
        X, default = text.HashingVectorizer().transform(texts), Perceptron()
        race({"long enough for auto to load Numba": lambda: default.fit(X, spam)}, 30)
        yield fit_ratio(
            "default `fit`, hashed SMS", default, linear_model.Perceptron(), X, spam, 15
        )

        X, y = data.table(folder, "adult")
        one_hot = preprocessing.normalize(X[:, X.max(axis=0) == 1])
        for form, X in (("dense", one_hot), ("sparse", scipy.sparse.csr_matrix(one_hot))):
            pair = ours("numba", 5, fit_bias=False), theirs(5).set_params(fit_intercept=False)
            yield fit_ratio(f"`fit`, normalised one-hot rows, {form}", *pair, X, y, 7)
            yield asked("`predict` on those", "predict", *pair, X, y)

        rng = np.random.default_rng(0)
        X = rng.normal(size=(100_000, 50)).round(2)
        y = (X @ rng.normal(size=(50, 10))).argmax(axis=1)
        pair = OneVsRest(ours("numba", 1)), theirs(1)
        yield asked("`decision_function`, two decimals", "decision_function", *pair, X, y < 5)
        yield asked("the same, 10 classes", "decision_function", *pair, X, y)
        yield asked("10 classes, general floats", "decision_function", *pair, X / 3, y)
        yield asked("`predict`, general floats", "predict", *pair, X / 3, y < 5)
        frame = pd.DataFrame(rng.integers(0, 9, (1000, 10_000))).add_prefix("x")
        yield asked(
            "`predict`, an integer frame of 10,000 columns", "predict", *pair, frame, y[:1000] < 5
        )
        frame = pd.DataFrame(X).add_prefix("x")
        yield asked("`predict`, one row of a frame", "predict", *pair, frame, y < 5, slice(1))

        hours, passed = [[7, 3, 7], [2, 5, 8], [4, 3, 7]], [1, 0, 1]
        yield fit_ratio(
            "default `fit`, the student table",
            default,
            linear_model.Perceptron(),
            hours,
            passed,
            99,
        )

    with warnings.catch_warnings(action="ignore"):
        table(["call", "scikit-learn's time", "our speed"], rows())


def whole_script(folder):
    """Imports, reading and training, with an empty cache of Numba's and with a full one."""

    def row(title, load, epochs):
        codes = {
            "ours": "from perceptron import *; OneVsRest(Perceptron(1, at_zero='mistake', "
            f"max_epochs={epochs}, stop_early=False)).fit(X, y)",
            "peer": "from sklearn.linear_model import Perceptron; "
            f"Perceptron(max_iter={epochs}, tol=None, shuffle=False).fit(X, y)",
        }
        with tempfile.TemporaryDirectory() as scratch:

            def run(name, is_first=False):
                cache = tempfile.mkdtemp(dir=scratch) if is_first else scratch
                command = [sys.executable, "-c", f"{load}; {codes[name]}"]
                subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)

            runs = {"first": lambda: run("ours", True), "later": lambda: run("ours")}
            times = race(runs | {"peer": lambda: run("peer")}, 3)
        speeds = [f"{times['peer'] / times[name]:.2f}x" for name in runs]
        return [title, f"{times['peer']:.1f} s", *speeds]

    mnist = f"import numpy; z = numpy.load({str(folder / 'mnist.npz')!r}); X, y = z['X'], z['y']"
    students = "X, y = [[7, 3, 7], [2, 5, 8], [4, 3, 7]], [1, 0, 1]"
    scripts = [("the student table", students, 2), ("MNIST, five epochs", mnist, 5)]
    table(
        ["script", "scikit-learn's time", "our first run", "later runs"], (row(*s) for s in scripts)
    )
