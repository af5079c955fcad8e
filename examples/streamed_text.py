"""Learn from text a chunk at a time, with a million hashed features. Needs scikit-learn."""

import random
from collections.abc import Iterator

from sklearn.feature_extraction.text import HashingVectorizer

from perceptron import Perceptron

WORDS = {
    "spam": ["prize", "winner", "cash", "free", "urgent", "offer"],
    "work": ["meeting", "report", "agenda", "draft", "review", "budget"],
}
COMMON = ["the", "your", "today", "please", "new", "now"]


def made_up_mail(n_chunks: int) -> Iterator[tuple[list[str], list[str]]]:
    """Stands in for a file or a queue that is too large to hold."""
    rng = random.Random(0)
    for _ in range(n_chunks):
        labels = rng.choices(list(WORDS), k=100)
        texts = [rng.choices(WORDS[label], k=2) + rng.choices(COMMON, k=4) for label in labels]
        yield [" ".join(words) for words in texts], labels


vectorizer = HashingVectorizer(n_features=2**20)
model = Perceptron(keep="average")
for texts, labels in made_up_mail(10):
    model.partial_fit(vectorizer.transform(texts), labels, classes=["spam", "work"])

for text in ("your free cash prize", "please review the draft agenda"):
    print(f"{text}: {model.predict_one(vectorizer.transform([text]))}")
