"""The public data sets. docs/performance.md says where each is published, and by whom."""

import gzip
import itertools
import re
from collections import Counter

import numpy as np
import pandas as pd


def mnist(folder):
    with np.load(folder / "mnist.npz") as stored:
        return [stored[name] for name in ("X", "y", "Xt", "yt")]


def table(folder, name):
    """Give a table whose label is last, with each category as columns of 0 and 1."""
    (path,) = folder.glob(f"{name}.csv*")
    frame = pd.read_csv(path, header=0 if name == "electricity" else None)
    X = pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float)
    return np.ascontiguousarray(X), pd.factorize(frame.iloc[:, -1], sort=True)[0]


def messages(folder):
    frame = pd.read_csv(folder / "sms.tsv.gz", sep="\t", header=None, quoting=3)
    return frame[1].tolist(), (frame[0] == "spam").tolist()


def word_counts(text):
    return Counter(re.findall(r"\w+", text.lower()))


def tagged_words(folder, part):
    """Give a dict of twelve features for each word, and its tag."""
    with gzip.open(folder / f"ewt-{part}.tsv.gz", "rt", encoding="utf-8") as file:
        lines = [line.rstrip("\n") for line in file]
    records, tags = [], []
    for is_sentence, group in itertools.groupby(lines, bool):
        if is_sentence:
            words, sentence_tags = zip(*(line.split("\t") for line in group), strict=True)
            records += [_features(words, i) for i in range(len(words))]
            tags += sentence_tags
    return records, tags


def _features(words, i):
    near = [words[i + k].lower() if 0 <= i + k < len(words) else "<>" for k in range(-2, 3)]
    shape = re.sub(r"\d+", "9", re.sub("[a-z]+", "x", re.sub("[A-Z]+", "X", words[i])))
    word = near[2]
    parts = [*near, word[-1:], word[-2:], word[-3:], word[:2], shape, near[1][-3:], near[3][-3:]]
    return {f"{k}={part}": 1 for k, part in enumerate(parts)}


# Each table's label, and the columns that would give it away.
PUBLISHED_TABLES = {
    "telco": ("Churn", []),
    "hotel": ("IsCanceled", ["ReservationStatus", "ReservationStatusDate"]),
    "loan-prediction": ("Loan_Status", []),
    "marketing": ("Response", []),
    "online-shoppers": ("Revenue", []),
    "spaceship": ("Transported", []),
    "titanic-full": ("Survived", []),
    "stroke": ("stroke", []),
    "lending-small": ("Class", []),
    "banking77": ("category", []),
    "play": ("Category", []),
    "waimai": ("label", []),
    "hindi": ("labels", []),
}


def published_tables(folder):
    """Give each table's name, features and labels, as a plain `read_csv` reads them."""
    for name, (label, left_out) in PUBLISHED_TABLES.items():
        frame = pd.read_csv(folder / "raw" / f"{name}.csv.gz")
        yield name, frame.drop(columns=[label, *left_out]), frame[label].to_numpy()
    texts, spam = messages(folder)
    yield "SMS", pd.DataFrame({"text": texts}), np.array(spam)
