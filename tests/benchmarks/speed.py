"""Two classes of Gaussian data, beside other libraries."""

import statistics

import mlpack
import numpy as np
import river.linear_model
import sklearn.linear_model
from timing import gaussian, race, sparse, table

from perceptron import Perceptron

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


def fits(folder):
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
