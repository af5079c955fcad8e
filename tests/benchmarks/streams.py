"""Single records beside river and NLTK, with NumPy alone; and the cost of a model's width."""

import functools
import tempfile
import time
from pathlib import Path

import data
import numpy as np
import river.linear_model
import scipy.sparse
from nltk.tag.perceptron import AveragedPerceptron
from sklearn.metrics import f1_score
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


def nltk_tagger(records, tags):
    model = AveragedPerceptron()
    model.classes = set(tags)
    for x, tag in zip(records, tags, strict=True):
        model.update(tag, model.predict(x)[0], x)


def single_records(folder):
    def row(job, peer_name, ours, peer, count, rounds):
        times = race({"ours": ours, "peer": peer}, rounds)
        microseconds = f"{1e6 * times['peer'] / count:.1f} µs"
        return [job, peer_name, microseconds, f"{times['peer'] / times['ours']:.2f}x"]

    texts, spam = data.messages(folder)
    counts = list(map(data.word_counts, texts))
    filters = [
        functools.partial(progressive, make, counts, spam)
        for make in (lambda: Perceptron(open_vocabulary=True), river.linear_model.Perceptron)
    ]
    X, y = gaussian(5000, 100, flipped=0.1)
    high, dicts = (y == 1).tolist(), [dict(enumerate(x)) for x in X.tolist()]
    records, tags = (each[:60_000] for each in data.tagged_words(folder, "train"))
    tagger = functools.partial(MultiClass, Perceptron(1, open_vocabulary=True, keep="average"))
    jobs = [
        ("SMS word counts", "river", *filters, len(spam), 9),
        (
            "100 floats, as an array",
            "river",
            lambda: progressive(Perceptron, list(X), high),
            lambda: progressive(river.linear_model.Perceptron, dicts, high),
            *(5000, 9),
        ),
        (
            "tagger, `MultiClass`, averaged",
            "NLTK",
            lambda: progressive(tagger, records, tags, classes=set(tags)),
            lambda: nltk_tagger(records, tags),
            *(len(tags), 3),
        ),
    ]
    table(["predict, then learn", "peer", "its time", "our speed"], (row(*job) for job in jobs))
    ours, theirs = (f1_score(spam[1:], run()) for run in filters)
    print(f"\nSMS, progressive F1: {ours:.3f}, and river's {theirs:.3f}")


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
