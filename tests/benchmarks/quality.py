"""How good the models are, beside peers that are given scaled features."""

import itertools
import warnings

import data
import numpy as np
import scipy.sparse
from sklearn import datasets, linear_model, metrics, model_selection, preprocessing
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from timing import race, table

from perceptron import MultiClass, OneVsRest, Perceptron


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


def log_loss_of(model, X, y):
    folds = model_selection.StratifiedKFold(4, shuffle=True, random_state=0)
    return -model_selection.cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss").mean()


def sparse_measurements(folder):
    """Real tables passed as CSR, beside logistic regression on the dense, centred table."""

    def row(name, X, y):
        peer = linear_model.LogisticRegression(max_iter=2000)
        pairs = [
            (Perceptron(activation="sigmoid"), scipy.sparse.csr_array(X)),
            (make_pipeline(preprocessing.StandardScaler(), peer), X),
        ]
        return [name, *(f"{log_loss_of(model, table, y):.3f}" for model, table in pairs)]

    tables = (each for each in two_class_tables(folder) if "sparse" not in each[0])
    table(["as CSR", "sigmoid's log loss", "centred logistic's"], (row(*each) for each in tables))


def calibration(folder):
    """The sum of a class's probabilities on the training records, over its true count."""

    def row(name, X, y):
        ratios = {"auto": [], "last": []}
        for keep, seed in itertools.product(ratios, range(6)):
            model = Perceptron(activation="sigmoid", keep=keep, random_state=seed).fit(X, y)
            ratios[keep].append(model.predict_proba(X)[:, 1].sum() / y.sum())
        ranges = [f"{min(each):.3f} to {max(each):.3f}" for each in ratios.values()]
        return [name, f"{y.mean():.1%}", *ranges]

    def rows():
        for name in ("mammography", "oil-spill"):
            yield row(name, *data.table(folder / "more", name))
        X, y = bundled("digits")
        yield row("digits, 8", X, y == 8)
        texts, y = data.messages(folder)
        yield row("SMS word counts", CountVectorizer().fit_transform(texts), np.array(y))
        yield row("adult", *data.table(folder, "adult"))

    table(["data", "positives", "predicted over true", 'with keep="last"'], rows())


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


def softmax_tagger(folder):
    """Default softmax on text with many classes, scored on the test set."""
    records, tags = data.tagged_words(folder, "train")
    test_records, wanted = data.tagged_words(folder, "test")
    vectorizer = DictVectorizer()
    X = vectorizer.fit_transform(records)
    test = vectorizer.transform(test_records)

    model = MultiClass(Perceptron(activation="sigmoid")).fit(X, tags)
    loss = metrics.log_loss(wanted, model.predict_proba(test), labels=model.classes_)
    print(
        f"\nSoftmax on the tagger's matrix: accuracy {model.score(test, wanted):.3f}, "
        f"log loss {loss:.3f}; {model.stop_reason_} after {model.n_epochs_} epochs"
    )
