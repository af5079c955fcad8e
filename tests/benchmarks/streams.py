"""Single records beside river and NLTK, how well streams learn, and the cost of a model's width."""

import functools
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import data
import numpy as np
import river.compose
import river.linear_model
import river.preprocessing
import scipy.sparse
from nltk.tag.perceptron import AveragedPerceptron
from sklearn.metrics import accuracy_score, f1_score, log_loss
from sklearn.model_selection import train_test_split
from timing import gaussian, race, table

from perceptron import MultiClass, OneVsRest, Perceptron, load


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
    X, y = data.raw_table(folder, "adult", "pandas")
    return X[:n_records].rename(columns=str).to_dict("records"), (y[:n_records] == max(y)).tolist()


def bounded_memory(folder):
    """A million events with a new id each, pruned as `examples/service.py` does."""
    model = Perceptron(activation="sigmoid", open_vocabulary=True, engine="numba")
    model.learn_one({"via": "a", "id": "first"}, True)
    tracemalloc.start()
    peaks = []
    for n in range(1, 1_000_001):
        model.learn_one({"via": "ab"[n % 2], "id": f"u{n}"}, n % 3 == 0)
        if model.n_features_in_ > 100_000:
            model.prune(50_000)
        if n % 200_000 == 0:
            peaks.append([f"{n:,}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"])
            tracemalloc.reset_peak()
    tracemalloc.stop()
    table(["events", "peak of the last 200,000"], peaks)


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


def averaged_tagger(engine, open_classes=False):
    return MultiClass(
        Perceptron(1, open_vocabulary=True, keep="average", engine=engine), open_classes
    )


def electricity(folder):
    X, y = data.table(folder, "electricity")
    return [{f"x{j}": value for j, value in enumerate(x)} for x in X.tolist()], (y == 1).tolist()


def sms_counts(folder):
    texts, spam = data.messages(folder)
    return list(map(data.word_counts, texts)), spam


def stream_quality(folder):
    """Each record is predicted before it is learnt."""
    sigmoid = functools.partial(Perceptron, activation="sigmoid")
    (records, labels), (counts, spam) = electricity(folder), sms_counts(folder)
    wild = [*records[:100], records[100] | {"x1": 1e6 * records[100]["x1"]}, *records[101:]]
    jobs = [
        ("electricity", "sigmoid", sigmoid, records),
        ("electricity", "sigmoid, open", lambda: sigmoid(open_vocabulary=True), records),
        ("one wild value", "sigmoid", sigmoid, wild),
        ("electricity", "river", scaled_logistic, records),
        ("electricity", "step", Perceptron, records),
        ("electricity", "step, averaged", lambda: Perceptron(keep="average"), records),
    ]
    rows = (
        [stream, name, f"{accuracy_score(labels[1:], progressive(make, X, labels)):.3f}"]
        for stream, name, make, X in jobs
    )
    table(["stream", "model", "accuracy"], rows)
    filters = {
        "sigmoid": lambda: sigmoid(open_vocabulary=True),
        "step": lambda: Perceptron(open_vocabulary=True),
        "river's LogisticRegression": river.linear_model.LogisticRegression,
        "river's Perceptron": river.linear_model.Perceptron,
    }
    scores = {
        name: f1_score(spam[1:], progressive(make, counts, spam)) for name, make in filters.items()
    }
    table(["SMS", "F1"], ([name, f"{score:.3f}"] for name, score in scores.items()))

    train, test = (data.tagged_words(folder, part) for part in ("train", "test"))
    told = averaged_tagger("numba").partial_fit(*train, classes=set(train[1])).score(*test)
    untold = averaged_tagger("numba", True).partial_fit(*train).score(*test)
    print(f"\nTagger after one pass: {told:.4f} if told the tags, {untold:.4f} with open_classes")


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


def tagger(folder):
    model = MultiClass(
        Perceptron(1, open_vocabulary=True, keep="average", shuffle=True, max_epochs=5)
    )
    accuracy = model.fit(*data.tagged_words(folder, "train")).score(
        *data.tagged_words(folder, "test")
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "tagger.json")
        times = race({"save": lambda: model.save(path), "load": lambda: load(path)}, 3)
        size = path.stat().st_size
    print(
        f"\nTagger: accuracy {accuracy:.3f}; {size / 1e6:.1f} MB, or "
        f"{size / np.count_nonzero(model.coef_):.0f} bytes for each non-zero weight; "
        f"saved in {times['save']:.2f} s, loaded in {times['load']:.2f} s"
    )


def width(folder):
    def seconds(model, n_columns):
        rng, classes = np.random.default_rng(0), range(2 if isinstance(model, Perceptron) else 10)
        columns = np.sort(rng.choice(2**12, (400, 20)) * (n_columns // 2**12)).ravel()
        X = scipy.sparse.csr_array((np.ones(8000), columns, np.arange(401) * 20), (400, n_columns))
        X.sum_duplicates()
        y = rng.choice(classes, 400).tolist()
        calls = [(X[[i]], X[i : i + 4], y[i : i + 4]) for i in range(0, 400, 4)]
        model.partial_fit(X, y, classes)
        started = time.perf_counter()
        for row, chunk, labels in calls:
            model.learn_one(row, labels[0], classes=classes).predict_one(row)
            model.partial_fit(chunk, labels).predict(chunk)
        return time.perf_counter() - started

    models = {
        "plain": Perceptron,
        "averaged, with class weights": lambda: Perceptron(keep="average", class_weight={0: 2}),
        "self-tuning sigmoid": lambda: Perceptron(activation="sigmoid"),
        "`OneVsRest`, averaged": lambda: OneVsRest(Perceptron(keep="average")),
        "`MultiClass`, averaged, `l2=0.01`": lambda: MultiClass(
            Perceptron(keep="average", l2=0.01)
        ),
    }

    def row(name):
        narrow, wide = (min(seconds(models[name](), 2**n) for _ in range(5)) for n in (12, 20))
        return [name, f"{wide / narrow:.2f}x"]

    table(["small calls", "time at 2^20 columns against 2^12"], map(row, models))
