import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cases import AND, AWKWARD_NAMES, CORNERS, LINE, STUDENTS, XOR, for_epochs, noisy
from matplotlib.path import Path
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from PIL import Image

from perceptron import Neuron, OneVsRest, Perceptron, plot


@pytest.fixture(autouse=True)
def _every_figure_renders_and_none_is_shown(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("show was called"))
    yield
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), format="raw", dpi=30)
    plt.close("all")


def labelled(artists, label):
    return [artist for artist in artists if artist.get_label().startswith(label)]


def line_of(ax):
    (line,) = labelled(ax.lines, "boundary")
    return line.get_xydata()


def points_of(ax, label):
    (points,) = labelled(ax.collections, label)
    return points.get_offsets().tolist()


def texts_of(ax):
    return [text.get_text() for text in ax.texts]


def test_activations():
    _, ax = plt.subplots()
    assert plot.activations(ax) is ax
    z, output = labelled(ax.lines, "sigmoid")[0].get_data()
    assert output == pytest.approx(1 / (1 + np.exp(-z)))
    z, output = labelled(ax.lines, "step")[0].get_xydata().T
    assert (set(output[z < 0]), set(output[z > 0])) == ({0}, {1})
    assert list(labelled(ax.lines, "threshold")[0].get_ydata()) == [0.5, 0.5]
    assert len({labelled(ax.lines, name)[0].get_linestyle() for name in ("step", "sigmoid")}) == 2


def test_a_line_with_its_sides_and_mistakes():
    ax = plot.boundary(Neuron([1, 1], -0.5), *XOR)
    assert ax.get_title() == "x1 + x2 - 0.5 = 0"
    assert line_of(ax).sum(axis=1) == pytest.approx([0.5, 0.5])
    assert points_of(ax, "class 1") == [[0, 1], [1, 0]]
    assert points_of(ax, "mistake") == [[1, 1]]
    low, high = (Path(side.get_xy()).contains_points([[0, 0], [1, 1]]) for side in ax.patches)
    assert (low.tolist(), high.tolist()) == ([True, False], [False, True])
    shapes = [points.get_paths()[0].vertices for points in labelled(ax.collections, "class")]
    assert len(shapes[0]) != len(shapes[1])


def test_a_vertical_line():
    ax = plot.boundary(Neuron([2, 0]), scipy.sparse.csr_array([[-1, 0], [1, 5]]), [0, 1])
    assert line_of(ax).tolist() == [[0, ax.get_ylim()[0]], [0, ax.get_ylim()[1]]]


@pytest.mark.parametrize("n_features", [1, 2, 3, 4])
def test_boundaries_that_are_missing_or_far_away(n_features):
    X, y = np.eye(2, n_features), [0, 1]
    ax = plot.boundary(Neuron(np.zeros(n_features)), X, y)
    assert (ax.get_title(), texts_of(ax)) == ("no boundary: every weight is zero", [])
    assert not labelled(ax.lines, "boundary")
    ax = plot.boundary(Neuron(np.ones(n_features), 100), X, y)
    assert texts_of(ax) == ["the boundary is out of view"] * (n_features < 4)


def test_a_threshold():
    ax = plot.boundary(Perceptron(1).fit(*LINE), *LINE)
    assert line_of(ax)[:, 0].tolist() == [2.5, 2.5]


def test_a_plane(monkeypatch):
    drawn, create = [], Poly3DCollection.__init__

    def remember(self, faces, **options):  # Matplotlib has no public way to read the corners back
        drawn.extend(faces)
        create(self, faces, **options)

    monkeypatch.setattr(Poly3DCollection, "__init__", remember)
    model = Perceptron().fit(*STUDENTS)
    ax = plot.boundary(model, *STUDENTS)
    assert (ax.name, ax.get_zlabel()) == ("3d", "x3")
    assert ax.get_title() == "0.5*x1 - 0.2*x2 - 0.1*x3 = 0"
    (corners,) = drawn
    assert np.abs(corners @ [0.5, -0.2, -0.1]).max() < 1e-12
    limits = np.array([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()]).T
    assert set(np.isclose(corners[:, np.newaxis], limits).sum(axis=(1, 2))) == {2}  # on edges
    assert "signed distance" in plot.boundary(model, *STUDENTS, plt.subplots()[1]).get_xlabel()


def test_signed_distances():
    ax = plot.boundary(Neuron([1] * 9, -3), [[0] * 9, [1] * 9], ["a", "b"])
    assert (points_of(ax, "class a")[0][0], points_of(ax, "class b")[0][0]) == (-1, 2)
    assert ax.get_title() == "w·x + b = 0, with 9 inputs"


@pytest.mark.parametrize(
    ("neuron", "title"),
    [
        (Neuron([1], -2020.25), "x1 - 2020.25 = 0"),
        (Neuron([1 / 7], -2021.5 / 7), "0.1428571*x1 - 288.7857 = 0"),
    ],
)
def test_the_title_has_enough_digits_to_name_the_line_that_is_drawn(neuron, title):
    assert plot.boundary(neuron, [[2020], [2022]], [0, 1]).get_title() == title


def test_a_long_equation_breaks_between_terms():
    X = pd.DataFrame([[1 / 3] * 4], columns=[f"length of part {i}" for i in range(4)])
    assert plot.boundary(Perceptron(1).fit(X, [1]), X, [1]).get_title().splitlines() == [
        "0.3333*length of part 0 + 0.3333*length of part 1",
        " + 0.3333*length of part 2 + 0.3333*length of part 3 + 1 = 0",
    ]


@pytest.mark.parametrize("n_features", [1, 2, 3, 4])
def test_names_and_labels_stay_text(n_features):
    names = [r"$\nosuch$", *AWKWARD_NAMES][:n_features]
    X, y = pd.DataFrame(np.eye(2, n_features), columns=names), [r"$\bad$", "_b"]
    model = Perceptron().fit(X, y)
    legend = plot.boundary(model, X, y).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == [f"class {label}" for label in y]
    assert set(names) < set(texts_of(plot.neuron(model)))


def test_the_users_style_is_followed():
    with plt.style.context("dark_background"):
        ax = plot.boundary(Neuron([1, 1], -1.5), *AND)
    assert labelled(ax.lines, "boundary")[0].get_color() == "white"


def test_mistakes():
    ax = plot.mistakes(Perceptron().fit(*STUDENTS))
    assert ax.lines[0].get_xydata().tolist() == [[1, 2], [2, 0]]
    assert ax.get_title() == "Converged after 2 epochs"


def test_the_diagram():
    texts = texts_of(plot.neuron(Neuron([0.4, -0.1], 0.3, "sigmoid")))
    assert {"x1", "x2", "0.4", "-0.1", "bias 0.3", "sigmoid", "output"} < set(texts)
    inputs = [text for text in texts_of(plot.neuron(Neuron(range(784)))) if text.startswith("x")]
    assert inputs == ["x1", "x2", "x3", "x4", "x5", "x6", "x784"]


@pytest.mark.parametrize("trace", [False, True])
def test_the_animation_has_a_frame_for_each_update(trace, tmp_path):
    model = Perceptron(trace=trace).fit(*STUDENTS)
    animation = plot.animate(model, *STUDENTS)
    animation.save(tmp_path / "run.gif", writer="pillow", dpi=30)
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 3
    assert plt.gca().get_title() == "update 2 of 2: epoch 1, row 1\n0.5*x1 - 0.2*x2 - 0.1*x3 = 0"


def test_the_animation_ends_on_the_weights_that_are_kept(tmp_path):
    model = for_epochs(1, learning_rate=1, keep="average").fit(*LINE)
    plot.animate(model, *LINE).save(tmp_path / "run.gif", writer="pillow", dpi=20)
    assert plt.gca().get_title() == "the average weights, which are kept\n1.5*x1 + 0.5 = 0"


def test_a_notebook_plays_the_animation():
    animation = plot.animate(Perceptron().fit([[1, 2]], [1]), [[1, 2]], [1], plt.subplots()[1])
    assert animation._repr_html_().count("data:image/png") == 2


def test_refusals(rng):
    many, (X, y) = OneVsRest().fit(*CORNERS), noisy(rng, 20, 2)
    for draw in (plot.neuron, plot.mistakes, lambda model: plot.animate(model, *CORNERS)):
        with pytest.raises(ValueError, match="got OneVsRest"):
            draw(many)
    with pytest.raises(ValueError, match="3-D axes need three inputs"):
        plot.boundary(Neuron([1, 1]), *AND, plt.figure().add_subplot(projection="3d"))
    with pytest.raises(ValueError, match="does not repeat the model's run.*trace=True"):
        plot.animate(for_epochs(1).fit(X, y), X[::-1], y[::-1])
