"""Speed against other libraries. Each figure is a ratio of times measured in the same run."""

import os
import statistics
import subprocess
import sys
import tempfile

import mlpack
import numpy as np
import river.linear_model
import sklearn.linear_model
from timing import gaussian, race, sparse, table

from perceptron import OneVsRest, Perceptron

EPOCHS = 10
ROUNDS = 9
RIVER_ROWS = 1000  # river is timed on this many records, and its time is scaled up


def ours(engine, max_epochs=EPOCHS, **params):
    return Perceptron(
        1, at_zero="mistake", max_epochs=max_epochs, stop_early=False, engine=engine, **params
    )


def theirs(max_iter=EPOCHS, shuffle=False):
    return sklearn.linear_model.Perceptron(max_iter=max_iter, tol=None, shuffle=shuffle)


def plain_loop(X, y):
    w, b, rate = np.zeros(X.shape[1]), 0.0, 1.0
    for _ in range(EPOCHS):
        for x, target in zip(X, y.tolist(), strict=True):
            error = target - (1 if x.dot(w) + b > 0 else 0)
            w = w + rate * error * x
            b = b + rate * error


def river_pass(records, labels):
    model = river.linear_model.Perceptron()
    for x, label in zip(records, labels, strict=True):
        model.learn_one(x, label)


def as_dicts(X):
    if isinstance(X, np.ndarray):
        return [dict(enumerate(x)) for x in X.tolist()]
    rows = (X[[i]] for i in range(X.shape[0]))
    return [dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in rows]


def workloads():
    for n, d in [(200_000, 20), (100_000, 100), (20_000, 784)]:
        yield f"{n:,} x {d}, gap", *gaussian(n, d, gap=0.1)
        yield f"{n:,} x {d}, flipped", *gaussian(n, d, flipped=0.1)
    yield "1,000,000 x 2, flipped", *gaussian(1_000_000, 2, flipped=0.1)
    yield "sparse 100,000 x 262,144", *sparse(100_000, 262_144, 50)


def time_fit(X, y):
    w = np.ones(X.shape[1])
    records, labels = as_dicts(X[:RIVER_ROWS]), (y[:RIVER_ROWS] == 1).tolist()
    quick = {
        "scikit-learn": lambda: theirs().fit(X, y),
        "Numba": lambda: ours("numba").fit(X, y),
        "reading": lambda: [X @ w for _ in range(EPOCHS)],
    }
    slow = {
        "scikit-learn": quick["scikit-learn"],
        "NumPy": lambda: ours("numpy").fit(X, y),
        "river": lambda: river_pass(records, labels),
    }
    if isinstance(X, np.ndarray):
        expected = theirs().fit(X, y)
        for engine in ("numba", "numpy"):
            model = ours(engine).fit(X, y)
            assert np.array_equal(model.coef_, expected.coef_)
            assert np.array_equal(model.intercept_, expected.intercept_)
        slow["plain loop"] = lambda: plain_loop(X, y)
        slow["mlpack"] = lambda: mlpack.perceptron(
            training=X, labels=y, max_iterations=EPOCHS, copy_all_inputs=True
        )
    ratios = {}
    for contenders, rounds in [(slow, 3), (quick, ROUNDS)]:
        times = race(contenders, rounds)
        ratios |= {name: times["scikit-learn"] / seconds for name, seconds in times.items()}
    ratios["river"] /= EPOCHS * X.shape[0] / RIVER_ROWS
    return times["scikit-learn"], ratios


def fits():
    names = ["Numba", "NumPy", "mlpack", "river", "plain loop", "reading"]
    dense = []

    def rows():
        for title, X, y in workloads():
            seconds, ratios = time_fit(X, y)
            cells = [f"{ratios[name]:.3g}" if name in ratios else "" for name in names]
            versus_loop = ""
            if "plain loop" in ratios:
                dense.append(ratios["Numba"])
                versus_loop = f"{ratios['NumPy'] / ratios['plain loop']:.1f}"
            yield [title, f"{1000 * seconds:.0f} ms", *cells, versus_loop]

    table(["workload", "scikit-learn", *names, "NumPy / plain loop"], rows())
    print(f"\nNumba on dense data, geometric mean: {statistics.geometric_mean(dense):.2f}x")


def other_calls():
    def compare(title, peer_name, run, peer, rounds=ROUNDS):
        times = race({"ours": run, "peer": peer}, rounds)
        return [title, peer_name, f"{times['peer'] / times['ours']:.2f}x"]

    def compare_fit(title, model, peer, X, y, rounds=ROUNDS):
        return compare(
            title, "scikit-learn", lambda: model.fit(X, y), lambda: peer.fit(X, y), rounds
        )

    def rows():
        X, y = gaussian(100_000, 100, flipped=0.1)
        shuffled = ours("numba", shuffle=True), theirs(shuffle=True)
        yield compare_fit("shuffled `fit`, 100,000 x 100, flipped", *shuffled, X, y)
        model, peer = ours("numba").fit(X, y), theirs().fit(X, y)
        yield compare(
            "`predict`, 100,000 x 100",
            "scikit-learn",
            lambda: model.predict(X),
            lambda: peer.predict(X),
            51,
        )

        stream, labels = list(X[:5000]), (y[:5000] == 1).tolist()
        records = as_dicts(X[:5000])

        def learn_stream():
            model = Perceptron()
            for x, label in zip(stream, labels, strict=True):
                model.learn_one(x, label)

        yield compare(
            "`learn_one`, 100 floats", "river", learn_stream, lambda: river_pass(records, labels)
        )

        hours, passed = [[7, 3, 7], [2, 5, 8], [4, 3, 7]], [1, 0, 1]
        yield compare(
            "`fit`, the student table, defaults",
            "scikit-learn",
            lambda: [Perceptron().fit(hours, passed) for _ in range(200)],
            lambda: [sklearn.linear_model.Perceptron().fit(hours, passed) for _ in range(200)],
        )

        wide, _ = gaussian(20_000, 784)
        digit = (wide @ np.random.default_rng(1).normal(size=(784, 10))).argmax(axis=1)
        many = OneVsRest(ours("numba")), theirs()
        yield compare_fit("`OneVsRest`, 10 classes, 20,000 x 784", *many, wide, digit, 5)

    table(["call", "peer", "our speed"], rows())


def import_time():
    with tempfile.TemporaryDirectory() as cache:
        # Installed packages have their bytecode, so give both imports theirs.
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}

        # Both are timed in one process, so that the machine's noise touches them alike.
        code = (
            "from time import perf_counter as now; start = now(); import numpy; middle = now(); "
            "import perceptron; print((now() - start) / (middle - start))"
        )
        command = [sys.executable, "-c", code]
        ratio = statistics.median(
            float(subprocess.check_output(command, env=env)) for _ in range(21)
        )
    print(f"\nimport perceptron takes {ratio:.2f}x the time of import numpy")
