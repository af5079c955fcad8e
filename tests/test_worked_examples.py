"""Hand-worked runs. Each gives X, y, the parameters, and the weights, bias and updates reached."""

import pytest
from cases import AND, STUDENTS, for_epochs, parameters

from perceptron import Perceptron

EXACT = {
    "student table": (
        [[7, 3, 7], [2, 5, 8], [4, 3, 7]],
        [1, 0, 1],
        {"learning_rate": 0.1, "max_epochs": 3},
        [0.5, -0.2, -0.1, 0.0],
        2,
    ),
    "one record": (
        [[1, 2]],
        [1],
        {
            "learning_rate": 0.1,
            "max_epochs": 3,
            "initial_weights": [0.2, -0.5],
            "initial_bias": 0.1,
        },
        [0.4, -0.1, 0.3],
        2,
    ),
    # Li Hang, Statistical Learning Methods, example 2.1
    "three points, a tie is a mistake": (
        [[3, 3], [4, 3], [1, 1]],
        [1, 1, -1],
        {"learning_rate": 1, "max_epochs": 6, "at_zero": "mistake"},
        [1.0, 1.0, -3.0],
        7,
    ),
    # Hagan et al., Neural Network Design, chapter 4
    "no bias": (
        [[1, 2], [-1, 2], [0, -1]],
        [1, 0, 0],
        {
            "learning_rate": 1,
            "max_epochs": 1,
            "at_zero": "positive",
            "initial_weights": [1.0, -0.8],
            "fit_bias": False,
        },
        [3.0, 0.2, 0.0],
        3,
    ),
    "AND with a fixed threshold": (
        [[0, 0], [0, 1], [1, 0], [1, 1]],
        [0, 0, 0, 1],
        {
            "learning_rate": 0.1,
            "max_epochs": 5,
            "at_zero": "positive",
            "initial_weights": [0.3, -0.1],
            "initial_bias": -0.2,
            "fit_bias": False,
        },
        [0.1, 0.1, -0.2],
        6,
    ),
    "bipolar outputs, error of 2": (
        [[1, -2, 0, -1], [0, 1.5, -0.5, -1], [-1, 1, 0.5, -1]],
        [-1, -1, 1],
        {
            "learning_rate": 0.1,
            "max_epochs": 1,
            "activation": "sign",
            "at_zero": "positive",
            "initial_weights": [1, -1, 0, 0.5],
            "fit_bias": False,
        },
        [0.6, -0.4, 0.1, 0.5, 0.0],
        2,
    ),
    # UC Berkeley CS188 textbook, section 9.4
    "one pass over five points": (
        [[1, 1], [3, 2], [2, 4], [3, 4], [2, 3]],
        [-1, 1, 1, 1, -1],
        {"learning_rate": 1, "max_epochs": 1, "at_zero": "positive", "initial_bias": -1.0},
        [1.0, -1.0, -1.0],
        2,
    ),
    # MIT 6.034 recitation, 2004
    "four points in three dimensions": (
        [[0, 1, 0], [1, 0, 1], [1, 1, 1], [0, 0, 1]],
        [1, 1, 1, -1],
        {"learning_rate": 1, "max_epochs": 4},
        [2.0, 1.0, -1.0, 0.0],
        6,
    ),
    # MITx 6.86x, homework 1
    "one far point": (
        [[-1, -1], [1, 0], [-1, 10]],
        [1, -1, 1],
        {"learning_rate": 1, "max_epochs": 6, "at_zero": "mistake", "fit_bias": False},
        [-6.0, 5.0, 0.0],
        6,
    ),
    "AND with bipolar targets": (
        [[1, 1], [1, 0], [0, 1], [0, 0]],
        [1, -1, -1, -1],
        {"learning_rate": 1, "max_epochs": 10, "at_zero": "mistake"},
        [2.0, 3.0, -4.0],
        22,
    ),
}
ROUNDED = {
    # Brownlee, perceptron from scratch
    "nine-decimal data": (
        [
            [2.7810836, 2.550537003],
            [1.465489372, 2.362125076],
            [3.396561688, 4.400293529],
            [1.38807019, 1.850220317],
            [3.06407232, 3.005305973],
            [7.627531214, 2.759262235],
            [5.332441248, 2.088626775],
            [6.922596716, 1.77106367],
            [8.675418651, -0.242068655],
            [7.673756466, 3.508563011],
        ],
        [0, 0, 0, 0, 0, 1, 1, 1, 1, 1],
        {"learning_rate": 0.1, "max_epochs": 5, "at_zero": "positive"},
        [0.2065364014, -0.2341811771, -0.1],
        3,
    ),
    "AND by the delta rule": (
        ([[-1, -1], [-1, 1], [1, -1], [1, 1]] * 4)[:15],
        ([-1, -1, -1, 1] * 4)[:15],
        {
            "learning_rate": 0.3,
            "max_epochs": 1,
            "activation": "linear",
            "initial_weights": [1, -1],
            "initial_bias": 1.0,
        },
        [0.363529423421374, 0.499794065587826, -0.772869398786666],
        15,
    ),
}


@pytest.mark.parametrize("name", EXACT | ROUNDED)
@pytest.mark.parametrize("trace", [False, True])
def test_worked_run(name, trace, engine):
    X, y, params, wanted, updates = (EXACT | ROUNDED)[name]
    model = for_epochs(**params, trace=trace, engine=engine).fit(X, y)
    assert parameters(model) == (wanted if name in EXACT else pytest.approx(wanted, abs=1e-12))
    assert model.n_updates_ == updates


def test_student_table_with_the_defaults():
    model = Perceptron().fit(*STUDENTS)
    assert parameters(model) == [0.5, -0.2, -0.1, 0]
    assert model.predict(STUDENTS[0]).tolist() == [1, 0, 1]
    assert (model.mistakes_, model.n_epochs_, model.stop_reason_) == ([2, 0], 2, "converged")
    assert parameters(Perceptron(1).fit(*STUDENTS)) == [5, -2, -1, 0]


def test_one_record_step_by_step():
    model = Perceptron(initial_weights=[0.2, -0.5], initial_bias=0.1, trace=True).fit([[1, 2]], [1])
    assert [(step.z, step.weights, step.bias) for step in model.trace_] == [
        (-0.7, (0.3, -0.3), 0.2),
        (-0.1, (0.4, -0.1), 0.3),
        (0.5, (0.4, -0.1), 0.3),
    ]
    assert str(model.boundary_) == "0.4*x1 - 0.1*x2 + 0.3 = 0"
    assert model.decision_function([[2, 1], [0, 5]]).tolist() == [1.0, -0.2]
    assert (model.predict_one([2, 1]), model.predict_one([0, 5])) == (1, 0)


def test_a_record_on_the_margin_is_a_mistake_if_a_tie_is(engine):
    model = Perceptron(1, margin=1, at_zero="mistake", engine=engine)
    assert parameters(model.fit([[1, 1], [1, 0], [0, 1], [0, 0]], [1, -1, -1, -1])) == [4, 5, -7]


def test_three_points():
    model = Perceptron(1).fit([[2, 1], [1, 3], [4, 1]], [1, 0, 1])
    assert (parameters(model), model.n_updates_) == ([4, -3, 1], 5)


@pytest.mark.parametrize(
    ("rate", "wanted"), [(1, [-2, -1, 3]), (0.1, [-0.2, -0.1, 0.3]), (1e-4, [-2e-4, -1e-4, 3e-4])]
)
def test_nand_makes_the_same_updates_at_any_rate(rate, wanted, engine):
    model = Perceptron(rate, engine=engine).fit(AND[0], [1, 1, 1, 0])
    assert (parameters(model), model.mistakes_) == (wanted, [2, 3, 3, 2, 1, 0])


def test_integer_starting_weights():
    model = for_epochs(1, initial_weights=[0, -1]).fit([[1, 2], [-9, 9]], [1, 0])
    assert parameters(model) == [0.1, -0.8, 0.1]


PEGASOS = {"learning_rate": 0.1, "l2": 0.2, "margin": 1, "at_zero": "mistake", "max_epochs": 1}
BIPOLAR = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
# The data, the parameters, the weights and bias reached, and the tolerance.
FAMILY = {
    # GeeksforGeeks
    "AND by Hebb's rule": (
        (BIPOLAR, [-1, -1, -1, 1]),
        {"learning_rate": 1, "rule": "hebb", "max_epochs": "auto"},
        [2, 2, -2],
        0,
    ),
    # MITx 6.86x
    "a Pegasos step": (
        ([[1, 2]], [1]),
        PEGASOS | {"initial_weights": [-1, 1], "initial_bias": -1.5},
        [-0.88, 1.18, -1.4],
        1e-12,
    ),
    "a Pegasos step exactly on the margin": (
        ([[1, 1]], [1]),
        PEGASOS | {"initial_weights": [-1, 1], "initial_bias": 1},
        [-0.88, 1.08, 1.1],
        1e-12,
    ),
    # The tutorial of a neural network in nine lines
    "a sigmoid neuron by batch gradient descent": (
        ([[0, 0, 1], [1, 1, 1], [1, 0, 1], [0, 1, 1]], [0, 1, 1, 0]),
        {"learning_rate": 1, "activation": "sigmoid", "rule": "gradient", "mode": "batch"}
        | {"initial_weights": [-0.16595599, 0.44064899, -0.99977125]}
        | {"fit_bias": False, "max_epochs": 10_000},
        [9.67299303, -0.2078435, -4.62963669, 0],
        1e-7,
    ),
    "OR by Adaline": (
        (BIPOLAR[::-1], [1, 1, 1, -1]),
        {"learning_rate": 0.1, "activation": "linear", "max_epochs": 1}
        | {"initial_weights": [0.1, 0.1], "initial_bias": 0.1},
        [0.26213, 0.2787, 0.2439],
        5e-5,
    ),
}


@pytest.mark.parametrize("name", FAMILY)
def test_published_runs_of_the_other_rules(name, engine):
    data, params, wanted, tolerance = FAMILY[name]
    model = for_epochs(**params, engine=engine).fit(*data)
    assert parameters(model) == pytest.approx(wanted, abs=tolerance, rel=0)
    if name == "OR by Adaline":
        assert model.losses_ == pytest.approx([(0.49 + 0.6889 + 0.83356 + 1.0086) / 8], abs=1e-4)
