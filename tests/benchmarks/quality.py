"""How good the models are, beside peers that are given scaled features."""

import warnings

import data
import numpy as np
import scipy.sparse
from sklearn import datasets, linear_model, metrics, model_selection, preprocessing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from timing import race, table

from perceptron import MultiClass, Perceptron


def bundled(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def two_class_tables(folder):
    X, y = bundled("iris")
    yield "iris, two species", X[50:], y[50:] == 2
    X, y = bundled("wine")
    yield "wine, class 1", X, y == 1
    yield "breast cancer", *bundled("breast_cancer")
    X, y = bundled("digits")
    yield "digits, odd", X, y % 2
    yield "digits, 8, sparse", scipy.sparse.csr_array(X), y == 8
    X, y = bundled("diabetes")
    yield "diabetes, above the median", X, y > np.median(y)
    for name in ("banknote", "electricity", "adult"):
        X, y = data.table(folder, name)
        yield name, X, y
    yield "adult, sparse", scipy.sparse.csr_array(X), y
    texts, y = data.messages(folder)
    yield "SMS word counts, sparse", CountVectorizer().fit_transform(texts), np.array(y)
    X, y, _, _ = data.mnist(folder)
    yield "MNIST, 3 or 5", X[np.isin(y, [3, 5])], y[np.isin(y, [3, 5])]


def self_tuning(folder):
    """The training rows are sorted by class, which is the worst order. A warning is an error."""

    def row(name, X, y):
        is_sparse, scores = scipy.sparse.issparse(X), []
        scaler = preprocessing.MaxAbsScaler if is_sparse else preprocessing.StandardScaler
        for train, test in model_selection.StratifiedKFold(4, shuffle=True, random_state=0).split(
            X, y
        ):
            train = train[np.argsort(y[train], kind="stable")]
            peer = make_pipeline(scaler(), linear_model.LogisticRegression(max_iter=2000))
            sigmoid, linear = Perceptron(activation="sigmoid"), Perceptron(activation="linear")
            for model in (peer, sigmoid, linear):
                model.fit(X[train], y[train])
            losses = [metrics.log_loss(y[test], m.predict_proba(X[test])) for m in (sigmoid, peer)]
            scores.append([*losses, *(m.score(X[test], y[test]) for m in (linear, peer))])
        return [name, *(f"{score:.3f}" for score in np.mean(scores, axis=0))]

    header = ["data", "sigmoid's log loss", "logistic's", "linear's accuracy", "logistic's"]
    table(header, (row(*each) for each in two_class_tables(folder)))


def log_loss_of(model, X, y):
    folds = model_selection.StratifiedKFold(4, shuffle=True, random_state=0)
    return -model_selection.cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss").mean()


def softmax(folder):
    def models():
        peer = linear_model.LogisticRegression()
        ours = MultiClass(Perceptron(activation="sigmoid", engine="numba"))
        return ours, make_pipeline(preprocessing.StandardScaler(), peer)

    def row(name):
        return [name, *(f"{log_loss_of(model, *bundled(name)):.3f}" for model in models())]

    table(["data", "softmax's log loss", "logistic's"], map(row, ["iris", "wine", "digits"]))
    X, y, test, wanted = data.mnist(folder)
    ours, peer = models()
    with warnings.catch_warnings(action="ignore"):  # the peer stops at its 100 iterations
        times = race({"ours": lambda: ours.fit(X, y), "peer": lambda: peer.fit(X, y)}, 1)
    losses = [metrics.log_loss(wanted, each.predict_proba(test)) for each in (ours, peer)]
    print(
        f"\nMNIST: {losses[0]:.3f} against {losses[1]:.3f}, at {times['peer'] / times['ours']:.1f}x"
    )
