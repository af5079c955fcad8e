"""Memory, growth with the number of rows, and the cost of `separability`."""

import tracemalloc

import numpy as np
from speed import ours
from timing import gaussian, race, sparse, table

from perceptron import separability


def peak_bytes(model, X, y):
    model.fit(X[:2000], y[:2000])  # so that compiling is not counted
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def memory(folder):
    X, y = gaussian(100_000, 100, flipped=0.1)
    wide, labels = sparse(100_000, 1_048_576, 50)
    stored = wide.data.nbytes + wide.indices.nbytes

    def rows():
        for engine in ("numba", "numpy"):
            dense = [X, X.astype(np.float32)]
            shares = [peak_bytes(ours(engine, 2), each, y) / each.nbytes for each in dense]
            peak = peak_bytes(ours(engine, 2, keep="average"), wide, labels)
            yield [engine, *(f"{share:.1%}" for share in shares), f"{(peak + stored) / 1e6:.0f} MB"]

    table(["engine", "float64, on top of X", "float32, on top of X", "sparse, with X"], rows())


def growth(folder):
    sizes = {"small": gaussian(100_000, 100, flipped=0.1)}
    sizes["large"] = gaussian(1_000_000, 100, flipped=0.1)

    def row(engine, epochs):
        model = ours(engine, epochs)
        times = race({k: lambda data=data: model.fit(*data) for k, data in sizes.items()}, 5)
        peaks = {k: peak_bytes(model, *data) for k, data in sizes.items()}
        return [engine, *(f"{each['large'] / each['small']:.1f}x" for each in (times, peaks))]

    table(["ten times the rows", "time", "memory"], [row("numba", 10), row("numpy", 2)])


def proofs(folder):
    def row(flipped):
        X, y = gaussian(10_000, 50, flipped=flipped)
        seconds = race({"ours": lambda: separability(X, y)}, 3)["ours"]
        return [f"{flipped:.0%}", str(separability(X, y).separable), f"{seconds:.2f} s"]

    table(["10,000 x 50, labels flipped", "separable", "time"], map(row, [0, 0.1]))
