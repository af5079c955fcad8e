"""One table gives one model, however it is spelt. And what a key's cells make of each other."""

import datetime
import enum
import io
import pickle
import unicodedata
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import by_name, seeds, self_tuning
from hypothesis import given, settings

from perceptron import Perceptron, load

methods = pytest.mark.parametrize("method", ["fit", "partial_fit"])
N_ROWS = 12
LABELS = np.arange(N_ROWS) % 2
DAYS = pd.date_range("2017-03-26 14:35", periods=N_ROWS, freq="50D")
TABLE = pd.DataFrame(
    {
        "city": ["Zürich", "São Paulo", "Oslo"] * 4,
        "paid": [True, False, False, True] * 3,
        "price": [f"${n}.50" for n in range(N_ROWS)],
        "note": [f"Très bien reçu en {n} jours" for n in range(N_ROWS)],
        "day": DAYS,
    }
)
FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("0"), ord("9") + 1)}


def trained(method, X, y=None):
    y = np.arange(len(X)) % 2 if y is None else y
    return getattr(self_tuning(stop_early=False), method)(X, y)


def column(cells):
    return [{"k": cell} for cell in cells]


def with_spaces(table):
    rows = "\n".join(", ".join(row) for row in table.astype(str).to_numpy())
    return pd.read_csv(io.StringIO(rows), names=list(table))


SPELLINGS = {
    "upper case": lambda table: table.astype(str).map(str.upper),
    "NFD": lambda table: table.astype(str).map(lambda text: unicodedata.normalize("NFD", text)),
    "full width": lambda table: table.astype(str).map(lambda text: text.translate(FULL_WIDTH)),
    "spaces": with_spaces,
    "polars": pl.from_pandas,
    "arrow": pa.table,
    **{
        form: lambda table, form=form: table.assign(day=DAYS.strftime(form))
        for form in ("%Y/%m/%d %H:%M", "%d-%b-%Y %H:%M:%S UTC", "%B %d, %Y %I:%M %p")
    },
}


@methods
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_model_is_the_same_in_any_spelling(spelling, method):
    table = SPELLINGS[spelling](TABLE)
    wanted = trained(method, TABLE)
    assert by_name(trained(method, table)) == by_name(wanted)
    assert wanted.decision_function(table).tolist() == wanted.decision_function(TABLE).tolist()


@methods
@pytest.mark.parametrize(
    ("cells", "odd_cell"),
    [
        (["True", "False"], "?"),
        (["007", "012"], "A17"),
        (["02134", "33027", "90210"], "A17"),
        (["1.0", "0.0"], "?\n-\nunknown"),
    ],
)
def test_one_odd_cell_in_a_csv_file_changes_no_other_answer(cells, odd_cell, method):
    """With the odd cell, pandas reads the column as text, and without it as numbers."""
    as_text, as_numbers = (
        pd.read_csv(io.StringIO("\n".join(["k", *cells * 6, *more]))) for more in ([odd_cell], [])
    )
    y = np.arange(len(as_text)) % len(cells) == 0
    model = trained(method, as_text, y)
    z = model.decision_function(as_text)[: len(as_numbers)]
    assert z[0] > 0 > z[1]
    assert model.decision_function(as_numbers).tolist() == z.tolist()
    assert model.predict_proba_one({"k": as_numbers.k[0]}) == model.predict_proba_one(
        {"k": cells[0]}
    )


def test_codes_that_fit_had_as_text_are_learnt_from_whole_numbers_too(tmp_path):
    codes = ["00501", "02134", "10001", "90210", "33027"]
    trained("fit", column(codes)).save(tmp_path / "model.json")
    wanted, chunked, looped = (load(tmp_path / "model.json") for _ in range(3))
    later, y = [*codes, "00777"], [1, 0, 1, 1, 0, 1]
    wanted.partial_fit(column(later), y)
    chunked.partial_fit(pd.DataFrame({"k": map(int, later)}), y)
    for code, label in zip(later, y, strict=True):
        looped.learn_one({"k": int(code)}, label)
    assert by_name(chunked) == by_name(looped) == by_name(wanted)


def test_leading_zeros_under_a_key_of_numbers_are_only_a_spelling():
    model = trained("fit", column([7, 120, 12, 300]))
    assert model.predict_proba_one({"k": "007"}) == model.predict_proba_one({"k": 7})


def test_a_column_that_had_only_marks_for_gaps_can_still_hold_numbers():
    model = trained("fit", column(["?", "n/a"])).partial_fit(column([1.5, 2.5]), [0, 1])
    assert list(by_name(model)) == ["k:a", "k:n", "k=?", "k=n/a", "has(k)", "k"]


def test_an_unsure_date_under_a_key_of_dates_is_refused_in_prediction():
    with pytest.raises(ValueError, match="'9/10/2022'.*column 'day'.*dayfirst"):
        trained("fit", TABLE).predict_one({"day": "9/10/2022"})


def test_booleans_are_found_in_a_later_column_of_text():
    model = trained("fit", pd.DataFrame({"k": [False, True] * 6}))
    z = model.decision_function(pd.DataFrame({"k": ["False", "True", "?"]}))
    assert z.tolist() == model.decision_function(column([False, True, None])).tolist()


COMMENTS = [f"comment number{n} was {word} today" for n in range(25) for word in ("bad", "good")]


@methods
@pytest.mark.parametrize("form", [column, lambda cells: pd.DataFrame({"k": cells})])
def test_a_key_of_text_reads_its_figures_as_text(form, method, tmp_path):
    figures = ["10", 1, "10,000", "2020-01-02", "true", "5 stars"]
    trained(method, form(COMMENTS + figures)).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json").learn_one({"k": 55555555}, 1)
    names = by_name(model).keys()
    assert {"k=10", "k=1", "k:000", "k:2020", "k=true", "k:stars", "k=55555555"} <= names
    assert all(name[:2] in ("k=", "k:") for name in names)
    assert model.decision_function(column(["4417723", 4417723])).tolist() == [model.bias_] * 2


def test_prediction_reads_a_figure_as_text_under_a_key_that_has_had_none():
    model = trained("partial_fit", column(["paid 10,000 for it", "not 5 but 6"]))
    z = model.bias_ + by_name(model)["k:10"] + by_name(model)["k:000"]
    assert model.decision_function(column(["10,000"])) == pytest.approx([z])


@pytest.mark.parametrize(
    ("cells", "is_text"),
    [
        ([1.5, "?", "?", "?"], False),
        ([1.5, "1.50", "?", "n/a"], True),
        ([1.5, 2.5, "yes", "YES", "no"], False),
        (["1 kg", "2 kg", "light"], False),
    ],
)
def test_fit_goes_by_the_distinct_cells(cells, is_text):
    for X in (column(cells), pd.DataFrame({"k": cells})):
        assert by_name(trained("fit", X)).keys().isdisjoint({"k", "k[kg]"}) == is_text


@pytest.mark.parametrize(("n_categories", "name"), [(19, "k"), (20, "k=5")])
def test_a_stream_goes_by_what_came_before_its_first_figure(n_categories, name):
    cells = [*(f"c{n}" for n in range(n_categories)), 5, "c0", "late", "later"]
    assert {"k", "k=5"} & by_name(trained("partial_fit", column(cells))).keys() == {name}


CELLS = [
    *(None, 0, 3, 2.5, True, "false", "007", "0012", "12", "3 kg", "14:35", "8/11/2014", "Yes"),
    *(["A", 7], "好吃吗"),
]


@pytest.mark.filterwarnings("ignore:The key")
@settings(max_examples=settings.default.max_examples // 2)
@given(seeds)
def test_a_frame_its_dicts_and_a_loop_agree_however_the_stream_is_cut(seed):
    rng = np.random.default_rng(seed)

    def cell():
        if rng.random() < 0.4:
            return " ".join(f"w{n}" for n in rng.integers(0, 60, 14))
        return CELLS[rng.integers(len(CELLS))]

    records = [{"a": cell(), "b": cell(), f"b:own{n}": 1} for n in range(10)]
    for x in records:
        x["day"] = rng.choice(["2020-01-02", "3 May 2021", "", " ".join(COMMENTS[:12:2])]).item()
    y, weights = rng.integers(0, 2, 10), rng.choice([0, 1, 1, 2], 10)
    weights[0], cut = 1, rng.integers(1, 10)

    def one_by_one(model):
        for x, label, weight in zip(records, y.tolist(), weights.tolist(), strict=True):
            model.learn_one(x, label, sample_weight=weight)

    def in_two_chunks(model):
        model.partial_fit(records[:cut], y[:cut], sample_weight=weights[:cut])
        model.partial_fit(records[cut:], y[cut:], sample_weight=weights[cut:])

    def as_a_frame(model):
        model.partial_fit(pd.DataFrame(records, dtype=object), y, sample_weight=weights)

    found = []
    for learn in (one_by_one, in_two_chunks, as_a_frame):
        learn(model := self_tuning())
        found.append((by_name(model), model._model.encoder.key_types))
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize(
    ("cells", "values", "is_comma"),
    [
        (["12,5", "?", "7"], [12.5, None, 7], True),
        (["962 €", "2.280 €", "1.000,5 €"], [962, 2280, 1000.5], True),
        (["962 €", "2.280 €", "-1.5 €"], [962, 2.28, -1.5], False),
        (["1,234", "56", "?"], [1234, 56, None], False),
        (["(€1,500)", "€2,000.50"], [-1500, 2000.5], False),
    ],
)
def test_the_remedy_for_an_ambiguous_amount_works(cells, values, is_comma):
    frame = pd.DataFrame({"price": cells})
    with pytest.raises(ValueError, match="column 'price'") as caught:
        trained("fit", frame)
    remedies = [part.partition(". ")[0] for part in str(caught.value).split(", pass ")[1:]]
    mended = eval(remedies[0 if is_comma else 1], {"pandas": pd, "column": frame.price})
    wanted = trained("fit", pd.DataFrame({"price": values}))
    assert by_name(trained("fit", frame.assign(price=mended))) == by_name(wanted)


@pytest.mark.parametrize(
    "text",
    [
        "03/26/2017 02:35:00 PM EST",
        "1/5/2024, 10:30:00 AM",
        "26-Mar-17",
        "26.03.2017",
        "26.03.17",
        "Sun 3/26/2017",
    ],
)
def test_an_unsure_date_gets_a_warning_whose_remedy_works(text):
    with pytest.warns(UserWarning, match=f"'k' has dates such as '{text}'.*pandas.to_datetime"):
        trained("fit", column([text, None]))
    with warnings.catch_warnings(action="ignore"):  # pandas' own, about the format
        date = pd.to_datetime(text.removesuffix(" EST"), dayfirst=False)
    assert "has(k)" in by_name(trained("fit", column([date, None])))


def test_a_version_number_is_no_unsure_date():
    assert "k=3.0.4651" in by_name(trained("fit", column(["3.0.4651", None])))


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("味道很好送餐快", "太难吃了送餐慢"),
        ("とてもおいしかった", "ぜんぜんまずかった"),
        ("อาหารอร่อยมาก", "อาหารแย่สุดๆ"),
        ("الطعام لذيذ جدا", "الطعام سيئ جدا"),
        ("यह दिल से", "यह दाल से"),
        ("the food was 😍", "the food was 🤮"),
    ],
)
def test_words_carry_over_in_any_script(good, bad):
    model = trained("fit", column([f"{text} n{n}" for n in range(10) for text in (bad, good)]))
    assert model.predict_proba(column([f"{bad}!", f"{good}!"]))[:, 1] == pytest.approx(
        [0, 1], abs=0.2
    )


@pytest.mark.parametrize(
    "piece", ["好吃", "\u0301\u0316", "\uff9e\u0301", "\u0f73\u0316"], ids=ascii
)
@pytest.mark.slow
def test_a_text_at_the_limit_is_read(piece):
    """To sort a million marks would take an hour."""
    model = trained("fit", column(["a" + piece * 499_999, "b"]))
    assert model.predict_one({"k": "a" + piece * 400_000}) == 0


def test_an_enum_under_a_marked_category_is_its_value():
    plan = enum.Enum("Plan", {"PRO": "pro"}, type=str)
    model = trained("fit", pd.DataFrame({"k": pd.Categorical(["free", "pro"])}))
    assert model.predict_proba_one({"k": plan.PRO}) == model.predict_proba_one({"k": "pro"})
    assert model.predict_one({"k": plan.PRO}) == 1


class Row:
    """As SQLAlchemy's: it has `_fields`, and is no tuple."""

    def __init__(self, **cells):
        self._fields, self._cells = tuple(cells), tuple(cells.values())

    def __len__(self):
        return len(self._cells)

    def __getitem__(self, position):
        return self._cells[position]


@pytest.mark.parametrize("is_open", [False, True])
def test_a_row_with_fields_is_read_by_name(is_open):
    records = [{"a": 1, "b": 5}, {"a": 4, "b": 2}]
    model = self_tuning(open_vocabulary=is_open).fit(records, [0, 1])
    rows = [Row(b=x["b"], a=x["a"]) for x in records]
    assert model.decision_function(rows).tolist() == model.decision_function(records).tolist()
    assert model.predict_one(rows[1]) == 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_typed_columns_with_repeats_and_gaps_are_read_as_their_dicts(frame):
    days = [datetime.date(2020, 1, n) for n in (9, 2, 9)]
    records = [{"day": day, "at": datetime.time(day.day, 30)} for day in days]
    records.insert(1, {"day": None, "at": None})
    model = pickle.loads(pickle.dumps(trained("fit", frame(records))))
    assert by_name(model) == by_name(trained("fit", records))


def test_a_sentence_without_spaces_is_explained_by_its_words_and_a_name_as_a_whole():
    model = Perceptron(1, open_vocabulary=True, fit_bias=False)
    model.learn_one({"city": "乌鲁木齐", "review": "好吃"}, 1, classes=[0, 1])
    model.learn_one({"city": "乌鲁木齐", "review": "太慢"}, 0)
    model.learn_one({"city": "北京"}, 1)
    shares = model.explain_one({"city": "北京", "review": "好吃但太慢"})
    praise = {"review:好": 1, "review:吃": 1, "review:好吃": 1}
    complaint = {"review:太": -1, "review:慢": -1, "review:太慢": -1}
    assert shares == {"city=北京": 4} | praise | complaint
    assert list(model.explain_one({"city": "乌鲁木齐"})) == ["city=乌鲁木齐"]
