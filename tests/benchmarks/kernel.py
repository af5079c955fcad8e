"""The kernel perceptron beside a support vector machine with the same kernel."""

import time

import numpy as np
from sklearn.svm import SVC
from timing import table

from perceptron import KernelPerceptron


def kernel_noisy(folder):
    """10,000 x 10 Gaussian rows, with a curved boundary and much noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(15_000, 10))
    y = X[:, 0] * X[:, 1] + 0.5 * X[:, 2] + 1.2 * rng.normal(size=len(X)) > 0
    models = {
        "SVC": SVC(),
        "default": KernelPerceptron(stop_early=False),
        "averaged and shuffled": KernelPerceptron(keep="average", shuffle=True),
    }

    def row(name):
        started = time.process_time()
        model = models[name].fit(X[:10_000], y[:10_000])
        seconds = time.process_time() - started
        return [name, f"{seconds:.1f} s", f"{model.score(X[10_000:], y[10_000:]):.3f}"]

    table(["noisy rows", "fit", "test accuracy"], map(row, models))
