"""Arrays, lists, labels and options as people have them: the right model, or a reason."""

import datetime
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from cases import LINE, STUDENTS, for_epochs, parameters

from perceptron import NotFittedError, OneVsRest, Perceptron

X, Y = STUDENTS
WANTED = [0.5, -0.2, -0.1, 0]


def read_only(array):
    array.flags.writeable = False
    return array


def with_cell(cell):
    return [X[0], [2, 5, cell], X[2]]


def unaligned(rows):
    return np.frombuffer(b"\0" + np.array(rows, float).tobytes(), offset=1).reshape(3, 3)


FORMS = {
    "tuples": lambda: tuple(map(tuple, X)),
    "list of arrays": lambda: list(np.array(X)),
    "uint8": lambda: np.uint8(X),
    "float16": lambda: np.float16(X),
    "float32": lambda: np.float32(X),
    "long double": lambda: np.longdouble(X),
    "big-endian": lambda: np.array(X, ">f8"),
    "Fortran": lambda: np.asfortranarray(X, float),
    "strided": lambda: np.repeat(np.float64(X), 2, axis=1)[:, ::2],
    "unaligned": lambda: unaligned(X),
    "read-only": lambda: read_only(np.float64(X)),
    "objects": lambda: np.array(X, object),
    "Decimal and Fraction": lambda: [[Decimal(7), Fraction(3), 7.0], *X[1:]],
    "nothing masked": lambda: np.ma.array(X, mask=False),
    "matrix": lambda: np.float64(X).view(np.matrix),
}


# Numba compiles afresh for each type that it reads in place.
COMPILED_ANEW = ["uint8", "float32", "read-only"]


@pytest.mark.parametrize("form", [form for form in FORMS if form not in COMPILED_ANEW])
def test_any_form_of_the_same_numbers(form, engine):
    assert_learns_the_students(form, engine)


@pytest.mark.parametrize("form", COMPILED_ANEW)
def test_forms_that_are_read_in_place(form):
    assert_learns_the_students(form, "numpy")


@pytest.mark.slow
@pytest.mark.parametrize("form", COMPILED_ANEW)
def test_forms_that_compiled_code_reads_in_place(form):
    pytest.importorskip("numba")
    assert_learns_the_students(form, "numba")


def assert_learns_the_students(form, engine):
    data = FORMS[form]()
    model = Perceptron(engine=engine).fit(data, Y)
    assert parameters(model) == WANTED
    assert model.decision_function(data).tolist() == [2.2, -0.8, 0.7]
    assert parameters(Perceptron(engine=engine).partial_fit(data, Y)) == WANTED


@pytest.mark.parametrize("layout", ["csr", "csc", "bsr"])
@pytest.mark.parametrize("indptr", [[0, 9, 9, 0], [0, 2**31 - 1, -2, 3]])
def test_a_falling_indptr_that_scipys_check_lets_through(layout, indptr):
    matrix = sp.csr_array(np.eye(3)).asformat(layout)
    matrix.indptr = np.int32(indptr)
    with pytest.raises(ValueError, match=f"damaged {layout.upper()} matrix.*never fall"):
        Perceptron().fit(matrix, Y)


@pytest.mark.parametrize("layout", ["csr", "csc", "bsr", "coo", "dia"])
def test_checking_a_matrix_leaves_it_its_own_arrays(layout):
    matrix = sp.csr_array(X).asformat(layout)
    data = matrix.data
    assert parameters(Perceptron().fit(matrix, Y)) == WANTED
    assert matrix.data is data


def test_pixels_do_not_wrap_around():
    model = Perceptron(1).fit(np.uint8([[255, 0], [0, 255]]), [1, 0])
    assert parameters(model) == [255, -255, 0]
    assert model.decision_function(np.uint8([[255, 0]])).tolist() == [65025]


@pytest.mark.parametrize(
    ("low", "high"),
    [(0, 1), (-1, 1), (1, 2), (0.5, 1.5), (False, True), ("fail", "pass"), (2**62, 2**62 + 1)],
)
@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_any_two_labels(low, high, form):
    y = [low, low, high, high]
    model = Perceptron(1).fit(LINE[0], form(y))
    assert parameters(model) == [2, -5]
    assert (model.classes_.tolist(), model.predict(LINE[0]).tolist()) == ([low, high], y)
    assert type(model.predict_one([4])) is type(high)
    assert model.score(LINE[0], form([low, high, high, high])) == 0.75


@pytest.mark.parametrize(
    ("label", "activation", "classes"),
    [
        (1, "step", [0, 1]),
        (1, "sign", [-1, 1]),
        (np.uint8(1), "linear", [-1, 1]),
        (0, "sign", [0, 1]),
        (-1, "step", [-1, 1]),
        (True, "sign", [False, True]),
    ],
)
def test_a_lone_label_finds_its_partner(label, activation, classes):
    model = Perceptron(activation=activation).fit([[1]], [label])
    assert repr(model.classes_.tolist()) == repr(classes)
    assert model.predict_one([1]) == label


def test_labels_that_numpy_would_turn_into_equal_floats():
    y = [-1, 2**63, 2**63 + 1]
    assert OneVsRest(for_epochs(1)).fit(X, y).classes_.tolist() == y


@pytest.mark.parametrize("dtype", ["S", "O", "T", None])
def test_bytes_and_variable_width_labels(dtype):
    if dtype == "T" and not hasattr(np.dtypes, "StringDType"):
        pytest.skip("needs NumPy 2")
    y = ["no", "no", "yes", "yes"] if dtype == "T" else [b"no", b"no", b"yes", b"yes"]
    column = np.array(y, dtype) if dtype else y
    model = OneVsRest().fit(LINE[0], column, classes=column[1:3])
    assert (model.predict(LINE[0]).tolist(), model.predict_one([4])) == (y, y[3])
    assert model.score(LINE[0], column) == 1
    with pytest.raises(ValueError, match="same kind of label"):
        model.score(LINE[0], LINE[1])


@pytest.mark.parametrize(
    "classes",
    [
        np.int8([-128, 0, 127]),
        np.uint64([2**64 - 9, 2**64 - 2, 2**64 - 1]),
        np.int64([-(2**63), 5, 2**63 - 1]),
        np.array(["NN", "b", "é"]),
        np.array([b"NN", b"b", b"c"]),
    ],
)
def test_long_columns_of_many_labels(classes, rng):
    codes = rng.integers(0, 3, 1500)
    model = OneVsRest(for_epochs(3)).fit(np.eye(3)[codes], classes[codes])
    assert model.classes_.dtype == classes.dtype
    assert model.classes_.tolist() == model.predict(np.eye(3)).tolist() == classes.tolist()


def test_a_blank_label_in_a_long_column():
    with pytest.raises(ValueError, match="missing label.* at row 1500"):
        Perceptron().fit(np.ones((1501, 1)), ["a", "b"] * 750 + [" "])


def test_exact_numbers_that_float64_holds_or_that_are_not_whole():
    model = Perceptron(1).learn_one([Decimal(2**53 + 2), Fraction(1, 3)], 1)
    assert parameters(model) == [2**53 + 2, 1 / 3, 1]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise ImportError('Numba needs NumPy 2.0 or less')", "needs NumPy 2.0 or less"),
        ("raise AttributeError('_ARRAY_API not found')", "_ARRAY_API not found"),
        ("import its_own_dependency", "No module named 'its_own_dependency'"),
    ],
)
@pytest.mark.usefixtures("numba_not_loaded")
def test_a_broken_extra_gives_its_cause(source, cause, tmp_path, monkeypatch):
    (tmp_path / "numba.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    with pytest.raises(ImportError, match=f"numba, which is installed but fails.*{cause}"):
        Perceptron(engine="numba").fit(X, Y)


def test_one_class_gives_a_warning_unless_it_is_meant():
    y = np.array(["5", "3", "5"]) == 5
    with pytest.warns(UserWarning, match=r"one class, False.*classes=\[False, True\]"):
        Perceptron().fit(X, y)
    Perceptron().fit(X, y, classes=[False, True])
    Perceptron().fit(X[:1], y[:1])


@pytest.mark.parametrize("y", [["M", "M\n", "R\n"], ["m", "M", "R"], [b" m", b"M", b"R"]])
def test_labels_that_look_alike_give_a_warning(y):
    with pytest.warns(UserWarning, match="differ only in case or surrounding space") as caught:
        OneVsRest().fit(np.eye(3), y)
    assert repr(sorted(y[:2])) in str(caught[0].message)


def test_classes_name_the_missing_label():
    model = Perceptron().fit([[1]], ["pass"], classes={"pass", "fail"})
    assert model.predict([[1], [-5]]).tolist() == ["pass", "fail"]


@pytest.mark.parametrize("empty", [[], np.empty((0, 3))])
def test_no_rows_give_no_predictions(empty):
    model = Perceptron(activation="sigmoid", tol=1).fit(*STUDENTS)
    assert model.predict(empty).shape == model.decision_function(empty).shape == (0,)
    assert model.predict_proba(empty).shape == (0, 2)


BAD_TABLES = [
    (with_cell(np.nan), r"missing value \(NaN\) at row 1, column 2. Fill"),
    (with_cell(-np.inf), "infinity at row 1, column 2"),
    (with_cell(None), r"missing value \(None\) at row 1, column 2"),
    (with_cell(pd.NA), "missing value.* at row 1, column 2"),
    (with_cell("7,5"), "the text '7,5' at row 1, column 2.*decimal commas"),
    (with_cell("8"), "the text '8' at row 1, column 2"),
    ([["study", "play", "sleep"], *X[1:]], "the text 'study' at row 0, column 0.*header"),
    (with_cell(1j), "complex number 1j at row 1, column 2.*Complex data not supported"),
    (np.array(X, complex), "Complex data not supported"),
    (with_cell(2**53 + 1), "9007199254740993, which float64 cannot hold, at row 1, column 2"),
    (np.array(with_cell(-(2**53) - 1)), "float64 cannot hold"),
    ([[0.5, 1, 2**53 + 1], *X[1:]], "float64 cannot hold"),
    (with_cell(Decimal(2**53 + 1)), "9007199254740993, which float64 cannot hold, at row 1"),
    (with_cell(Fraction(-(2**53) - 1)), "float64 cannot hold"),
    ([["1.5", "2", "-1e-3"]] * 3, "text '1.5' at row 0, column 0. Convert the text to float"),
    (np.array(X, bytes), "text b'7' at row 0, column 0. Convert the text to float"),
    ([["1", ".5", ""]] * 3, "text '' at row 0, column 2. Fill it in"),
    ("hours.csv", "X is the text 'hours.csv'. Pass the numbers"),
    (with_cell(10**400), "type int at row 1, column 2"),
    (with_cell(datetime.date(2020, 1, 1)), "date or time 2020-01-01 at row 1, column 2"),
    (np.array(X, "datetime64[D]"), "dates or times"),
    (np.array(X, "timedelta64[s]"), "dates or times"),
    (with_cell({}), "type dict at row 1, column 2"),
    (np.zeros(3, "f8,f8"), "structured array"),
    (np.ma.masked_equal(X, 8), "masked cell at row 1, column 2"),
    (list(np.ma.masked_equal(X, 8)), "masked cell at row 1, column 2"),
    ([X[0], [2, 5], X[2]], r"row 0 has shape \(3,\) but row 1 has shape \(2,\)"),
    (with_cell([8, 9]), "a cell holds a list"),
    ([1, 2, 3], r"Reshape your data.*reshape\(1, -1\).*reshape\(-1, 1\)"),
    (np.ones((3, 3, 1)), r"shape \(3, 3, 1\)"),
    ([[], [], []], "0 feature"),
    ({"a": [1, 2, 3]}, "X is a dict.*DataFrame"),
    (iter(X), r"X is a list_iterator.*list\(...\)"),
    (pl.LazyFrame(X), "X is a LazyFrame.*collect"),
]
BAD_LABELS = [
    ([1, np.nan, 1], "missing label.* at row 1"),
    ([1, np.inf, 1], "missing label.* at row 1"),
    ([1, None, 0], "missing label.* at row 1"),
    (["pass", np.nan, "fail"], "missing label.* at row 1"),
    ([b"pass", b" ", b"fail"], "missing label.* at row 1"),
    (["pass", " ", "fail"], "missing label.* at row 1"),
    (pd.Series([1, pd.NA, 0], dtype="Int64"), "missing label.* at row 1"),
    (pd.Series([True, pd.NA, False], dtype="boolean"), "missing label.* at row 1"),
    (pd.Series(["a", None, "b"], dtype="category"), "missing label.* at row 1"),
    (pl.Series(["a", None, "b"]), "missing label.* at row 1"),
    (np.ma.masked_equal(Y, 0), "masked cell at row 1"),
    (["pass", "Pass", "fail"], r"Only binary.*\['Pass', 'fail', 'pass'\].*OneVsRest"),
    ([0.2, 0.7, 1.4], "look continuous"),
    ([1, "0", 1], "their types are int, str"),
    ([1j, 0, 1j], "Complex data not supported"),
    (["pass"] * 3, "only one class.*classes="),
    ([1, 0], r"X has shape \(3, 3\) but y has shape \(2,\)"),
    (np.eye(3), r"y has shape \(3, 3\)"),
    (None, "y is None"),
    (map(int, Y), "y is a map"),
]


@pytest.mark.parametrize(("table", "message"), BAD_TABLES)
def test_a_bad_table_is_refused_and_changes_nothing(table, message):
    model = Perceptron().fit(X, Y)
    for call in (model.fit, model.partial_fit, model.score, lambda X, _: model.predict(X)):
        with pytest.raises(ValueError, match=message):
            call(table, [0, 1, 0])
    assert (parameters(model), model.mistakes_) == (WANTED, [2, 0])


@pytest.mark.parametrize(("y", "message"), BAD_LABELS)
def test_bad_labels_are_refused_and_change_nothing(y, message):
    model = Perceptron().fit(X, Y)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    assert (parameters(model), model.classes_.tolist()) == (WANTED, [0, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit(np.empty((0, 3)), []), r"no rows \(shape \(0, 3\)\)"),
        (lambda m: m.predict([[1, 2]]), r"shape \(1, 2\) and the weights have shape \(3,\)"),
        (lambda m: m.predict_one(X), "one record.*partial_fit or predict"),
        (lambda m: m.fit(X, Y, classes=[1]), "at least two labels"),
        (lambda m: m.fit(X, Y, classes=[1, 2]), "label 0 at row 1"),
        (lambda m: m.fit(X, Y, [1, 1]), r"sample_weight has shape \(2,\)"),
        (lambda m: m.fit(X, Y, [1, -1, 1]), "0 or more; got -1.0 at row 1"),
        (lambda m: m.fit(X, Y, "balanced"), "sample_weight is the text 'balanced'. Pass the"),
        (lambda m: m.fit(X, Y, [0, 0, 0]), "weight of zero"),
        (lambda m: m.score(X, Y, [0, 0, 0]), "Every sample_weight is zero"),
        (lambda m: m.score(X, [1, -1, 1]), r"label -1 at row 1, but the classes are \[0, 1\]"),
        (lambda m: m.predict_one({"a": 1, "b": 2, "c": 3}), "weights have none to match"),
    ],
)
def test_other_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(Perceptron().fit(X, Y))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        *(
            ({"learning_rate": rate}, "learning_rate must be a finite number above 0")
            for rate in (0, -1, np.nan, np.inf, "0.1", True, None, 1j, 10**400)
        ),
        *(({"max_epochs": n}, "'auto' or a whole number") for n in (0, 2.5, True, "many", None)),
        ({"activation": "relu"}, "'step', 'sign', 'sigmoid', 'linear'; got 'relu'"),
        ({"at_zero": 0}, "'negative', 'positive', 'mistake'"),
        ({"keep": "first"}, "'last', 'best', 'average'"),
        ({"engine": "gpu"}, "'auto', 'numpy', 'numba'"),
        ({"shuffle": "no"}, "True or False"),
        ({"tol": -1}, "0 or more"),
        ({"tol": None}, "stop_early=False"),
        ({"margin": 1, "activation": "sigmoid"}, "needs activation 'step' or 'sign'"),
        ({"random_state": -1}, "random_state must be"),
        ({"initial_weights": [1, 2]}, r"shape \(2,\) but X needs shape \(3,\)"),
        ({"initial_weights": "random"}, "initial_weights is the text 'random'. Pass the numbers"),
        ({"initial_weights": [1, "a", 2]}, "text 'a' at position 1. Replace it with a number"),
        ({"initial_bias": np.nan}, "initial_bias must be a finite number"),
        ({"class_weight": "even"}, "None, 'balanced' or a dict"),
        ({"class_weight": {0: -1}}, r"class_weight\[0\] must be"),
        ({"class_weight": {"pass": 2}}, r"label 'pass', but the classes are \[0, 1\]"),
    ],
)
def test_bad_options(params, message):
    with pytest.raises(ValueError, match=message):
        Perceptron(**params).fit(X, Y)


@pytest.mark.parametrize("use", [lambda m: m.predict(X), lambda m: m.weights_, lambda m: m.coef_])
def test_use_before_training(use):
    with pytest.raises(NotFittedError, match="Call fit"):
        use(Perceptron())
