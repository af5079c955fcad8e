"""Records as they come: streams with gaps and wild values."""

import data
import numpy as np
import river.linear_model
from river.feature_extraction import BagOfWords
from streams import electricity, progressive_log_loss, scaled_logistic, sms_counts
from timing import table

from perceptron import Perceptron


def sigmoid(open_vocabulary=True):
    return Perceptron(activation="sigmoid", open_vocabulary=open_vocabulary)


def years_and_heights(n_records=5000):
    """Draw the labels from a logistic model, in which both measurements count equally."""
    rng = np.random.default_rng(0)
    year, height = rng.normal(size=(2, n_records))
    chance = 1 / (1 + np.exp(-2 * (year - height)))
    pairs = zip((2005 + 8 * year).tolist(), (170 + 10 * height).tolist(), strict=True)
    records = [{"year": year, "height": height} for year, height in pairs]
    return records, (rng.random(n_records) < chance).tolist()


def payments(n_records=20_000):
    """Most are near 50, and 0.5% are from 200 to 10,000. Those above 5,000 are the high class."""
    rng = np.random.default_rng(0)
    is_spike = rng.random(n_records) < 0.005
    amounts = np.where(is_spike, rng.uniform(200, 10_000, n_records), rng.normal(50, 10, n_records))
    return [{"amount": amount} for amount in amounts.tolist()], (amounts > 5000).tolist()


def with_gaps(records, share):
    rng = np.random.default_rng(1)
    return [{key: cell for key, cell in x.items() if rng.random() >= share} for x in records]


def with_glitch(records, position):
    """Put a million in every cell of one record."""
    spoilt = list(records)
    spoilt[position] = dict.fromkeys(records[position], 1e6)
    return spoilt


def raw_streams(folder):
    def row(name, records, labels, is_open=True, peer=scaled_logistic):
        models = sigmoid(is_open), peer()
        losses = [progressive_log_loss(model, records, labels) for model in models]
        return [name, "open" if is_open else "fixed", *(f"{loss:.3f}" for loss in losses)]

    def rows():
        records, labels = years_and_heights()
        yield row("a year and a height", records, labels)
        yield row("the same, with 5% of the cells absent", with_gaps(records, 0.05), labels)

        records, labels = electricity(folder)
        yield row("electricity", records, labels)
        yield row("the same, with 10% of the cells absent", with_gaps(records, 0.1), labels)
        yield row("electricity", records, labels, is_open=False)
        glitched = with_glitch(records, position=2)
        yield row("the same, with 1e6 all over the third record", glitched, labels, is_open=False)

        yield row("payments with spikes", *payments(), is_open=False)
        unscaled = river.linear_model.LogisticRegression
        yield row("SMS word counts", *sms_counts(folder), peer=unscaled)
        texts, spam = data.messages(folder)
        messages = [{"text": text} for text in texts]
        yield row(
            "SMS as raw text", messages, spam, peer=lambda: BagOfWords(on="text") | unscaled()
        )

    table(["stream", "keys", "sigmoid's log loss", "river's"], rows())
