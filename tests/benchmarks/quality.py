"""How good the models are, beside peers that are given scaled features."""

import data
import numpy as np
import river.linear_model
import river.preprocessing
import scipy.sparse
from sklearn import datasets, linear_model, metrics, model_selection, preprocessing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from timing import table

from perceptron import OneVsRest, Perceptron


def bundled(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def accuracy(folder):
    folds = model_selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    averaged = linear_model.SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, random_state=0
    )
    peers = linear_model.Perceptron(), averaged.set_params(max_iter=20, tol=None)
    models = [
        OneVsRest(Perceptron(standardize=True, shuffle=True, keep="average")),
        *(make_pipeline(preprocessing.StandardScaler(), peer) for peer in peers),
    ]

    def row(name):
        X, y = bundled(name)
        scores = [model_selection.cross_val_score(each, X, y, cv=folds).mean() for each in models]
        return [name.replace("_", " "), *(f"{score:.3f}" for score in scores)]

    names = ["iris", "wine", "breast_cancer", "digits"]
    table(["data", "ours", "scaled Perceptron", "scaled, averaged SGD"], map(row, names))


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


def drifting_stream(folder):
    X, y = data.table(folder, "electricity")
    records, labels = [dict(enumerate(x)) for x in X.tolist()], (y == 1).tolist()

    def row(name, model):
        model.learn_one(records[0], labels[0])
        right = 0
        for x, label in zip(records[1:], labels[1:], strict=True):
            right += model.predict_one(x) == label
            model.learn_one(x, label)
        return [name, f"{right / (len(labels) - 1):.3f}"]

    models = {
        "sigmoid": Perceptron(activation="sigmoid"),
        "river": river.preprocessing.StandardScaler() | river.linear_model.LogisticRegression(),
        "step": Perceptron(),
        "step, averaged": Perceptron(keep="average"),
    }
    table(
        ["electricity, predicting before learning", "accuracy"], map(row, models, models.values())
    )
