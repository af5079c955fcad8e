"""The kernel perceptron beside a support vector machine with the same kernel."""

import time

import data
import threadpoolctl
from sklearn.svm import SVC
from timing import table

from perceptron import KernelPerceptron, OneVsRest

KERNEL = {"kernel": "poly", "degree": 4, "gamma": 1, "coef0": 1}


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
