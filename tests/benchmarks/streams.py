"""Single records beside river and NLTK, how well streams learn, and the cost of a model's width."""

import functools
import warnings

import data
import numpy as np
import pandas as pd
import river.compose
import river.linear_model
import river.preprocessing
from nltk.tag.perceptron import AveragedPerceptron
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from timing import gaussian, race, table

from perceptron import MultiClass, Perceptron


def progressive(make, records, labels, **first):
    """Predict each record, then learn it. Give the predictions."""
    model = make()
    model.learn_one(records[0], labels[0], **first)
    predictions = []
    for x, y in zip(records[1:], labels[1:], strict=True):
        predictions.append(model.predict_one(x))
        model.learn_one(x, y)
    return predictions


def progressive_log_loss(model, records, labels, delay=0):
    """Predict each record, and learn it after `delay` more. Score from the first label on."""
    first = delay + 1
    probabilities = []
    for i in range(first, len(records)):
        model.learn_one(records[i - first], labels[i - first])
        probabilities.append(model.predict_proba_one(records[i])[True])
    return log_loss(labels[first:], probabilities)


def nltk_tagger(records, tags):
    model = AveragedPerceptron()
    model.classes = set(tags)
    for x, tag in zip(records, tags, strict=True):
        model.update(tag, model.predict(x)[0], x)


def single_records(folder):
    def row(job, peer_name, make, peer, records, labels, rounds):
        first = {"classes": set(labels)}
        runs = {
            engine: functools.partial(
                progressive, functools.partial(make, engine), records, labels, **first
            )
            for engine in ("numpy", "auto")
        }
        for _ in range(60_000 // len(labels)):  # by when "auto" has turned to Numba
            runs["auto"]()
        times = race(runs | {"peer": peer}, rounds)
        speeds = [f"{times['peer'] / times[engine]:.2f}x" for engine in runs]
        return [job, peer_name, f"{1e6 * times['peer'] / len(labels):.1f} µs", *speeds]

    def by_river(job, name, params, peer, records, labels, theirs=None):
        run = functools.partial(progressive, peer, theirs or records, labels)
        return row(job, name, lambda e: Perceptron(engine=e, **params), run, records, labels, 5)

    def rows():
        sigmoid, words = {"activation": "sigmoid"}, {"open_vocabulary": True}
        yield by_river(
            "sigmoid, electricity", "river, scaled", sigmoid, scaled_logistic, *electricity(folder)
        )
        yield by_river(
            "sigmoid, adult", "river, encoded", sigmoid | words, encoded_logistic, *adult(folder)
        )
        sms = sms_counts(folder)
        yield by_river(
            "sigmoid, SMS", "river", sigmoid | words, river.linear_model.LogisticRegression, *sms
        )
        yield by_river("step, SMS", "river", words, river.linear_model.Perceptron, *sms)
        X, y = gaussian(5000, 100, flipped=0.1)
        high, dicts = (y == 1).tolist(), [dict(enumerate(x)) for x in X.tolist()]
        yield by_river(
            "step, 100 floats", "river", {}, river.linear_model.Perceptron, list(X), high, dicts
        )
        records, tags = (each[:60_000] for each in data.tagged_words(folder, "train"))
        yield row(
            "the averaged tagger",
            "NLTK",
            averaged_tagger,
            lambda: nltk_tagger(records, tags),
            records,
            tags,
            3,
        )

    table(["predict, then learn", "peer", "its time", "NumPy alone", "the default engine"], rows())


def replayed_log(folder):
    """One `partial_fit` on a list of dicts, beside river's loop that predicts and then learns."""

    def row(job, is_open, peer, records, labels):
        make = functools.partial(
            Perceptron, activation="sigmoid", open_vocabulary=is_open, engine="numba"
        )
        runs = {
            "ours": lambda: make().partial_fit(records, labels),
            "peer": lambda: progressive(peer, records, labels),
        }
        times = race(runs, 5)
        reported = make().partial_fit(records, labels).losses_[-1]
        predicted = progressive_log_loss(make(), records, labels)
        return [
            job,
            f"{1e6 * times['peer'] / len(labels):.1f} µs",
            f"{times['peer'] / times['ours']:.2f}x",
            f"{reported:.3f}",
            f"{predicted:.3f}",
        ]

    def rows():
        records, labels = electricity(folder)
        yield row("electricity", False, scaled_logistic, records, labels)
        yield row("electricity, open", True, scaled_logistic, records, labels)
        yield row("SMS", True, river.linear_model.LogisticRegression, *sms_counts(folder))

    header = ["sigmoid's `partial_fit`", "river's time", "Numba", "`losses_`", "predicting first"]
    table(header, rows())


def scaled_logistic():
    return river.preprocessing.StandardScaler() | river.linear_model.LogisticRegression()


def encoded_logistic():
    numbers = river.compose.SelectType(int, float) | river.preprocessing.StandardScaler()
    categories = river.compose.SelectType(str) | river.preprocessing.OneHotEncoder(drop_zeros=True)
    return (numbers + categories) | river.linear_model.LogisticRegression()


def adult(folder, n_records=10_000):
    X = pd.read_csv(folder / "adult.csv.gz", header=None, na_values="?", nrows=n_records)
    y = X.pop(14)
    return X.rename(columns=str).to_dict("records"), (y == y.max()).tolist()


def pruning(folder):
    """The log loss on a quarter of each table, before and after keeping a tenth of the features."""

    def row(name, X, y):
        train, test, labels, wanted = train_test_split(X, y, random_state=0, stratify=y)
        model = Perceptron(activation="sigmoid", open_vocabulary=True)
        with warnings.catch_warnings(action="ignore"):  # of unsure dates
            model = (model if len(set(y)) == 2 else MultiClass(model)).fit(train, labels)
        n_features = model.n_features_in_
        whole = log_loss(wanted, model.predict_proba(test))
        pruned = log_loss(wanted, model.prune(n_features // 10).predict_proba(test))
        return [name, f"{n_features:,}", f"{whole:.3f}", f"{pruned:.3f}"]

    tables = data.published_tables(folder)
    table(["table", "features", "whole", "pruned"], (row(*each) for each in tables))


def averaged_tagger(engine):
    return MultiClass(Perceptron(1, open_vocabulary=True, keep="average", engine=engine))


def electricity(folder):
    X, y = data.table(folder, "electricity")
    return [{f"x{j}": value for j, value in enumerate(x)} for x in X.tolist()], (y == 1).tolist()


def sms_counts(folder):
    texts, spam = data.messages(folder)
    return list(map(data.word_counts, texts)), spam


def drifting(angles):
    """Draw labels from a logistic model, whose weights point at the given angle for each record."""
    rng = np.random.default_rng(0)
    x1, x2 = rng.normal(size=(2, len(angles)))
    z = 3 * (x1 * np.cos(angles) + x2 * np.sin(angles))
    labels = rng.random(len(angles)) < 1 / (1 + np.exp(-z))
    records = [{"x1": a, "x2": b} for a, b in zip(x1.tolist(), x2.tolist(), strict=True)]
    return records, labels.tolist()


def drift(folder):
    """The sigmoid's log loss at several rates, on streams that change and with late labels."""
    rates = [0.01, 0.03, 0.1, 0.5]

    def row(name, records, labels, delay, is_open=False, n_earlier=0):
        sigmoid = functools.partial(
            Perceptron, activation="sigmoid", open_vocabulary=is_open, engine="numba"
        )
        models = [sigmoid(), *(sigmoid(rate, standardize=True) for rate in rates)]
        if n_earlier:
            for model in models:
                model.partial_fit(records[:n_earlier], labels[:n_earlier])
        records, labels = records[n_earlier:], labels[n_earlier:]
        losses = [progressive_log_loss(model, records, labels, delay) for model in models]
        constant = log_loss(labels, np.full(len(labels), np.mean(labels)))
        return [name, str(delay), *(f"{loss:.3f}" for loss in [*losses, constant])]

    def rows():
        records, labels = electricity(folder)
        for name, is_open in [("electricity", False), ("electricity, open", True)]:
            yield row(name, records, labels, delay=0, is_open=is_open)
            yield row(name, records, labels, delay=48, is_open=is_open)
        yield row("steady", *drifting(np.zeros(20_000)), delay=48)
        yield row("turning", *drifting(np.linspace(0, 4 * np.pi, 20_000)), delay=48)
        reversal = np.repeat([0, np.pi], [200_000, 2000])
        yield row("reversed", *drifting(reversal), delay=48, n_earlier=200_000)

    table(["stream", "delay", "self-tuned", *map(str, rates), "constant guess"], rows())
