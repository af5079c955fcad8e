"""The kernel perceptron beside a support vector machine with the same kernel."""

import time

import data
import numpy as np
import threadpoolctl
from sklearn.svm import SVC
from timing import table

from perceptron import KernelPerceptron, OneVsRest

KERNEL = {"kernel": "poly", "degree": 4, "gamma": 1, "coef0": 1}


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


def kernel_mnist(folder):
    """Fit each once, on one thread. The times are the processor's, as the fits take minutes."""
    X, y, X_test, y_test = data.mnist(folder)
    X, X_test, fits = X / 255, X_test / 255, []
    models = {
        "OneVsRest(KernelPerceptron)": OneVsRest(
            KernelPerceptron(**KERNEL, keep="average", max_epochs=3)
        ),
        "SVC": SVC(**KERNEL),
    }

    def row(name):
        started = time.process_time()
        model = models[name].fit(X, y)
        fitted = time.process_time()
        error = 1 - model.score(X_test, y_test)
        fits.append(fitted - started)
        times = [f"{fits[-1]:.1f} s", f"{fits[-1] / fits[0]:.1f}x"]
        predict = f"{time.process_time() - fitted:.1f} s"
        return [name, f"{error:.2%}", f"{len(model.support_):,}", *times, predict]

    with threadpoolctl.threadpool_limits(1):
        header = ["MNIST", "test error", "records kept", "fit", "against the first", "predict"]
        table(header, map(row, models))
