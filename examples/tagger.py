"""A part-of-speech tagger: the averaged multi-class perceptron, on a dict for each word.

Run it as `python tagger.py [FILE]`. Each line of the file is a word, a tab and its tag, and a blank
line ends a sentence.
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

from perceptron import MultiClass, Perceptron

SENTENCES = [
    "the/DET dog/NOUN chased/VERB a/DET cat/NOUN",
    "a/DET small/ADJ bird/NOUN watched/VERB the/DET old/ADJ dog/NOUN",
    "the/DET cat/NOUN jumped/VERB",
    "a/DET farmer/NOUN painted/VERB the/DET small/ADJ house/NOUN",
]


def features(words: list[str]) -> Iterator[dict[str, int]]:
    padded = ["<start>", *map(str.lower, words), "<end>"]
    for before, word, after in zip(padded, padded[1:], padded[2:], strict=False):
        names = f"word={word}", f"ending={word[-2:]}", f"before={before}", f"after={after}"
        yield dict.fromkeys(names, 1)


def read(path: str) -> Iterator[list[list[str]]]:
    lines = [line.strip() for line in Path(path).read_text("utf-8-sig").split("\n")]
    for number, line in enumerate(lines, 1):
        if line and line.count("\t") != 1:
            sys.exit(f"Line {number} must be a word, a tab and its tag; got {line[:40]!r}.")
    for is_sentence, group in itertools.groupby(lines, bool):
        if is_sentence:
            yield [[cell.strip() for cell in line.split("\t")] for line in group]


own = [[pair.split("/") for pair in sentence.split()] for sentence in SENTENCES]
sentences = list(read(sys.argv[1])) if len(sys.argv) > 1 else own
records = [x for sentence in sentences for x in features([word for word, _ in sentence])]
tags = [tag for sentence in sentences for _, tag in sentence]

neuron = Perceptron(open_vocabulary=True, keep="average", shuffle=True, max_epochs=5)
model = MultiClass(neuron).fit(records, tags)

words = ["the", "old", "horse", "kicked", "the", "cat"]
print(*map("{}/{}".format, words, model.predict(list(features(words)))))
