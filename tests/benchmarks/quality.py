"""Accuracy on scikit-learn's bundled data sets, unscaled, and the log loss of a sigmoid neuron."""

import numpy as np
from sklearn import datasets, linear_model, metrics, model_selection
from timing import table

from perceptron import OneVsRest, Perceptron, sigmoid


def accuracy():
    folds = model_selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    models = [
        OneVsRest(Perceptron(standardize=True, shuffle=True, keep="average")),
        linear_model.Perceptron(),
    ]

    def row(name):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        scores = [model_selection.cross_val_score(each, X, y, cv=folds).mean() for each in models]
        return [name.replace("_", " "), *(f"{score:.3f}" for score in scores)]

    table(["data", "ours", "scikit-learn"], map(row, ["iris", "wine", "breast_cancer", "digits"]))


def log_loss():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 10))
    y = rng.random(5000) < sigmoid(X @ rng.normal(size=10))
    models = (
        Perceptron(activation="sigmoid", keep="average"),
        linear_model.LogisticRegression(C=1e12),
    )
    ours, best = (metrics.log_loss(y, model.fit(X, y).predict_proba(X)) for model in models)
    print(f"\nAveraged sigmoid: log loss {ours / best - 1:.2%} above logistic regression's")
