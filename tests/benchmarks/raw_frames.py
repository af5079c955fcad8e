"""Tables as their publishers saved them, and the speed and memory of raw frames."""

import tracemalloc
import warnings

import data
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import skrub
from sklearn import compose, impute, linear_model, metrics, model_selection, preprocessing
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from timing import once, race, table

from perceptron import MultiClass, Perceptron


def sigmoid():
    return Perceptron(activation="sigmoid", open_vocabulary=True, engine="numba")


def held_out_log_loss(model, X, y):
    """Use all four folds of a small table, and the first of a large one."""
    folds = list(model_selection.StratifiedKFold(4, shuffle=True, random_state=0).split(X, y))
    losses = [
        metrics.log_loss(y[test], model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test]))
        for train, test in (folds if len(X) < 3000 else folds[:1])
    ]
    return np.mean(losses)


def parsed(X):
    """Turn a column of text into numbers where nearly all of it spells them."""
    result = X.copy()
    for name in X.select_dtypes(exclude="number"):
        numbers = pd.to_numeric(X[name].astype(str).str.replace(r"[$,]", "", regex=True), "coerce")
        is_number = numbers.count() > 0.95 * X[name].count()
        result[name] = numbers if is_number else X[name].astype(str).fillna("")
    return result


def tuned_logistic(X):
    """Scale the numbers, give free text TF-IDF and other text one-hot columns, and tune C."""
    numbers = list(X.select_dtypes("number"))
    others = [name for name in X if name not in numbers]
    varied = [name for name in others if X[name].nunique() > 100]
    texts = [name for name in varied if X[name].str.count(" ").mean() > 2]
    chinese = [name for name in varied if X[name].str.contains("[\u4e00-\u9fff]").mean() > 0.5]
    texts += [name for name in chinese if name not in texts]

    def words(name):
        """The default pattern would cut a Hindi word at each vowel."""
        if name in chinese:
            return TfidfVectorizer(analyzer="char", ngram_range=(1, 2))
        return TfidfVectorizer(token_pattern="[\\w\u0900-\u0963]{2,}")

    scaled = make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    prepare = compose.make_column_transformer(
        (scaled, numbers),
        (
            preprocessing.OneHotEncoder(handle_unknown="ignore"),
            [n for n in others if n not in texts],
        ),
        *((words(name), name) for name in texts),
    )
    search = model_selection.GridSearchCV(
        linear_model.LogisticRegression(max_iter=300),
        {"C": [0.01, 0.1, 1, 10, 100]},
        scoring="neg_log_loss",
        cv=3,
    )
    return make_pipeline(prepare, search)


def published_tables(folder):
    def row(name, X, y):
        ours = sigmoid() if len(set(y)) == 2 else MultiClass(sigmoid())
        with_skrub = skrub.tabular_pipeline(linear_model.LogisticRegression(max_iter=300))
        pairs = [(ours, X), (with_skrub, X), (tuned_logistic(parsed(X)), parsed(X))]
        with warnings.catch_warnings(action="ignore"):  # of unsure dates, and the peers' own
            return [name, *(f"{held_out_log_loss(model, rows, y):.3f}" for model, rows in pairs)]

    tables = data.published_tables(folder)
    table(["table", "ours", "skrub", "tuned"], (row(*each) for each in tables))


def small_tables(folder):
    """Time `fit` where it searches for its number of passes, beside the tuned pipeline's search."""

    def row(name, X, y):
        def ours(engine):
            neuron = sigmoid().set_params(engine=engine)
            model = neuron if len(set(y)) == 2 else MultiClass(neuron)
            return lambda: model.fit(X, y)

        prepared = parsed(X)
        peer = tuned_logistic(prepared)
        with warnings.catch_warnings(action="ignore"):
            ours("numba")()
            runs = {"numba": ours("numba"), "numpy": ours("numpy")}
            times = once(runs | {"peer": lambda: peer.fit(prepared, y)})
        return [name, *(f"{times['peer'] / times[engine]:.2g}x" for engine in runs)]

    tables = (each for each in data.published_tables(folder) if len(each[1]) <= 20_000)
    table(["table", "with Numba", "NumPy alone"], (row(*each) for each in tables))


def mixed_frame(n_rows):
    """Draw 12 columns of numbers and 8 of text."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 10, (n_rows, 12))).add_prefix("n")
    for j in range(8):
        frame[f"t{j}"] = rng.choice([f"v{n}" for n in range(5 + 5 * j)], n_rows)
    z = (frame.n0 - 50) / 10 + (frame.t0 == "v1") + rng.logistic(size=n_rows)
    return frame, (z > 0).to_numpy()


def raw_frames(folder):
    def logistic(*steps):
        return make_pipeline(*steps, linear_model.LogisticRegression())

    def row(name, X, y, peer, theirs=None):
        ours, theirs = sigmoid(), X if theirs is None else theirs
        fits = race({"ours": lambda: ours.fit(X, y), "peer": lambda: peer.fit(theirs, y)}, 5)
        runs = {"ours": lambda: ours.predict_proba(X), "peer": lambda: peer.predict_proba(theirs)}
        return [name, *(f"{each['peer'] / each['ours']:.2f}x" for each in (fits, race(runs, 5)))]

    def rows():
        frame, y = mixed_frame(100_000)
        prepare = compose.make_column_transformer(
            (preprocessing.StandardScaler(), list(frame)[:12]),
            (preprocessing.OneHotEncoder(handle_unknown="ignore"), list(frame)[12:]),
        )
        yield row("100,000 rows, pandas", frame, y, logistic(prepare))
        yield row("the same, polars", pl.from_pandas(frame), y, logistic(prepare))
        yield row("the same, Arrow", pa.table(frame), y, logistic(prepare), theirs=frame)
        yield row("1,000 rows, pandas", frame[:1000], y[:1000], logistic(prepare))
        dicts = frame[:20_000].to_dict("records")
        peer = logistic(DictVectorizer(), preprocessing.MaxAbsScaler())
        yield row("20,000 dicts", dicts, y[:20_000], peer)
        texts, spam = data.messages(folder)
        messages = pd.DataFrame({"text": texts})
        yield row("a column of SMS messages", messages, spam, logistic(TfidfVectorizer()), texts)

    table(["records", "`fit`", "`predict_proba`"], rows())

    frame, y = mixed_frame(1_000_000)
    model = sigmoid()
    for name, call in (
        ("fit", lambda: model.fit(frame, y)),
        ("predict", lambda: model.predict(frame)),
    ):
        tracemalloc.start()
        call()
        print(f"\nA million rows: {name} takes {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()
