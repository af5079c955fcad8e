import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from cases import AND, AWKWARD_NAMES, CORNERS, LINE, STUDENTS, XOR, for_epochs, noisy
from matplotlib.animation import PillowWriter
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.path import Path
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from paths import FIXTURES
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from perceptron import (
    KernelPerceptron,
    MultiClass,
    Neuron,
    NotFittedError,
    OneVsRest,
    Perceptron,
    load,
    plot,
)

IRIS = load_iris(as_frame=True)
SLIDE = {"font.size": 20, "figure.figsize": (10, 5.6)}


@pytest.fixture(autouse=True)
def _every_figure_renders_and_none_is_shown(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("show was called"))
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


@pytest.fixture
def real_layout():
    """Asked for by the tests of where things lie on the page."""


@pytest.fixture(autouse=True)
def _no_layout_unless_asked_for(request, monkeypatch):
    """Matplotlib's layout takes most of a picture's time, and changes nothing of what is drawn."""
    if "real_layout" not in request.fixturenames:
        monkeypatch.setattr(ConstrainedLayoutEngine, "execute", lambda engine, figure: None)


def slow(value):
    return pytest.param(value, marks=pytest.mark.slow)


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


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def contours_of(ax, label):
    """Give every vertex of the curves or areas with this label."""
    return np.vstack(
        [path.vertices for each in labelled(ax.collections, label) for path in each.get_paths()]
    )


def covers(path, point):
    """Count the outlines around the point, as an area may have holes."""
    return sum(Path(ring).contains_point(point) for ring in path.to_polygons()) % 2 == 1


def regions_at(ax, point):
    regions = labelled(ax.collections, "region")
    return [each.get_label()[7:] for each in regions if covers(each.get_paths()[0], point)]


def play(animation, look):
    """Give what `look` sees in each frame."""
    seen = []

    class Viewer(PillowWriter):
        def grab_frame(self, **options):
            self.fig.draw_without_rendering()
            seen.append(look(self.fig.axes[0]))

        def finish(self):
            pass

    animation.save("unwritten.gif", writer=Viewer())
    return seen


def assert_whole(ax):
    ax.figure.draw_without_rendering()
    for caption in filter(None, (ax.title, ax.get_legend())):
        assert all(
            ax.figure.bbox.contains(*corner) for corner in caption.get_window_extent().corners()
        )
    if ax.get_legend() and ax.name != "3d":
        assert ax.get_legend().get_window_extent().y1 <= ax.xaxis.label.get_window_extent().y0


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
    assert ax.get_title() == "$x_{1} + x_{2} - 0.5 = 0$"
    assert legend_of(ax) == ["class 0", "class 1", "mistake (1)", "boundary"]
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


@pytest.mark.parametrize("X", [[[1, 2]], [[1, 2], [2, 2]], [[4]], [[1, 2, 3]]], ids=str)
def test_a_line_beside_the_records_is_brought_into_view(X):
    ax = plot.boundary(Neuron([0.4, -0.1, 1][: len(X[0])], 0.3), X, [1] * len(X))
    assert texts_of(ax) == []
    if len(X[0]) == 2:  # it crosses the picture, and does not just touch a corner
        assert ax.get_xlim()[0] < -0.15
        assert np.ptp(line_of(ax)[:, 1]) > 0.5 * np.ptp(ax.get_ylim())


def test_a_threshold():
    ax = plot.boundary(Perceptron(1).fit(*LINE), *LINE)
    assert line_of(ax)[:, 0].tolist() == [2.5, 2.5]


@pytest.mark.usefixtures("real_layout")
def test_a_plane(monkeypatch):
    drawn, create = [], Poly3DCollection.__init__

    def remember(self, faces, **options):  # Matplotlib has no public way to read the corners back
        drawn.extend(faces)
        create(self, faces, **options)

    monkeypatch.setattr(Poly3DCollection, "__init__", remember)
    model = Perceptron().fit(*STUDENTS)
    ax = plot.boundary(model, *STUDENTS)
    assert (ax.name, ax.get_zlabel()) == ("3d", "$x_3$")
    assert ax.get_title() == r"$0.5\,x_{1} - 0.2\,x_{2} - 0.1\,x_{3} = 0$"
    (corners,) = drawn
    assert np.abs(corners @ [0.5, -0.2, -0.1]).max() < 1e-12
    limits = np.array([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()]).T
    assert set(np.isclose(corners[:, np.newaxis], limits).sum(axis=(1, 2))) == {2}  # on edges
    assert "signed distance" in plot.boundary(model, *STUDENTS, plt.subplots()[1]).get_xlabel()


def test_signed_distances():
    ax = plot.boundary(Neuron([1] * 9, -3), [[0] * 9, [1] * 9], ["a", "b"])
    assert (points_of(ax, "class a")[0][0], points_of(ax, "class b")[0][0]) == (-1, 2)
    assert ax.get_title() == r"$w \cdot x + b = 0$, with 9 inputs"


@pytest.mark.parametrize(
    ("neuron", "title"),
    [
        (Neuron([1], -2020.25), "$x_{1} - 2020.25 = 0$"),
        (Neuron([1 / 7], -2021.5 / 7), r"$0.1428571\,x_{1} - 288.7857 \approx 0$"),
    ],
)
def test_the_title_has_enough_digits_to_name_the_line_that_is_drawn(neuron, title):
    assert plot.boundary(neuron, [[2020], [2022]], [0, 1]).get_title() == title


def test_the_title_leaves_each_record_on_its_side():
    ax = plot.boundary(Neuron([1], -1 / 3), [[0], [0.33332], [1]], [0, 0, 1])
    assert ax.get_title() == r"$x_{1} - 0.33333 \approx 0$"


def test_a_long_equation_breaks_between_terms():
    X = pd.DataFrame([[1 / 3] * 4], columns=[f"length of part {i}" for i in range(4)])
    _, ax = plt.subplots(figsize=(8, 5))
    assert plot.boundary(Perceptron(1).fit(X, [1]), X, [1], ax).get_title().splitlines() == [
        r"$0.3333\;$length of part 0${} + 0.3333\;$length of part 1",
        r"${} + 0.3333\;$length of part 2${} + 0.3333\;$length of part 3${} + 1 \approx 0$",
    ]


@pytest.mark.parametrize("n_features", [1, 2, 3, 4])
def test_names_and_labels_stay_text(n_features):
    names = [r"$\nosuch$", *AWKWARD_NAMES][:n_features]
    X, y = pd.DataFrame(np.eye(2, n_features), columns=names), [r"$\bad$", "_b"]
    model = Perceptron().fit(X, y)
    ax = plot.boundary(model, X, y)
    assert legend_of(ax)[:2] == [f"class {label}" for label in y]
    assert not any(text.get_parse_math() for text in ax.get_legend().get_texts())
    assert r"\$\nosuch\$" in ax.get_title()
    assert set(names) < set(texts_of(plot.neuron(model)))


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("a_b^2", r"$2\;$a_b^2${} - 1 = 0$"),
        ("x_{1}", r"$2\;$x_{1}${} - 1 = 0$"),
        ("a\\", r"$2\;$a\ ${} - 1 = 0$"),
        ("€ or ₹", "2 € or ₹ - 1 = 0"),
    ],
)
def test_a_name_in_the_title_is_not_mathematics(name, title):
    assert (
        plot.boundary(Neuron([2], -1, feature_names=[name]), [[0], [1]], [0, 1]).get_title()
        == title
    )


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("style", [slow({}), {"font.size": 20}, slow(SLIDE)])
@pytest.mark.parametrize(("n_inputs", "options"), [(2, {"arrow": True, "margin": True}), (4, {})])
@pytest.mark.usefixtures("real_layout")
@pytest.mark.slow
def test_captions_are_never_clipped(n_inputs, options, style, layout):
    X, y = IRIS.data.iloc[50:, -n_inputs:], IRIS.target_names[IRIS.target[50:]]
    neuron = Neuron([0.25241, 1 / 3, 2 / 3, 1 / 7][:n_inputs], -1.77777, "sigmoid")
    with plt.rc_context(style):
        assert_whole(plot.boundary(neuron, X, y, plt.subplots(layout=layout)[1], **options))


@pytest.mark.slow
@pytest.mark.usefixtures("real_layout")
def test_the_titles_of_neighbours_keep_apart():
    X, y = IRIS.data[50:], IRIS.target[50:]
    with plt.rc_context(SLIDE):
        _, pair = plt.subplots(1, 2, layout="constrained")
        for ax in pair:
            plot.boundary(Neuron([1 / 3] * 4, -5), X, y, ax)
        assert_whole(pair[0])
        assert_whole(pair[1])
    assert pair[0].title.get_window_extent().x1 < pair[1].title.get_window_extent().x0


def test_a_frame_is_matched_by_name():
    neuron = Neuron([1, 0], -0.5, feature_names=["a", "b"])
    ax = plot.boundary(neuron, pd.DataFrame({"b": [7, 8], "a": [0, 1]}), [0, 1])
    assert (ax.get_xlabel(), points_of(ax, "class 1")) == ("a", [[1, 8]])


@pytest.mark.parametrize(
    "model", [Perceptron(), MultiClass(), KernelPerceptron(), make_pipeline(Perceptron())], ids=repr
)
def test_numbered_columns_are_matched_by_number(model):
    X = pd.DataFrame([[0, 7], [1, 8]])
    ax = plot.boundary(model.fit(X, [0, 1]), X[[1, 0]], [0, 1])
    assert (points_of(ax, "class 1"), labelled(ax.collections, "mistake")) == ([[1, 8]], [])


@pytest.mark.parametrize("wrap", [lambda model: model, MultiClass])
def test_dicts_may_lack_keys_if_the_vocabulary_is_open(wrap, monkeypatch):
    monkeypatch.delitem(sys.modules, "scipy.sparse")
    model = wrap(Perceptron(1, open_vocabulary=True))
    model.learn_one({"a": 0, "b": 2}, 1).learn_one({"a": 3}, 0)
    ax = plot.boundary(model, [{"b": 2, "_new": 9}, {}], [1, 0])
    assert (points_of(ax, "class 1"), points_of(ax, "class 0")) == ([[0, 2]], [[0, 0]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")
    model.learn_one({"c": 1, "d": 1}, 1)
    ax = plot.boundary(model, [{"a": 1}, {"b": 1}, {"d": 1}], [0, 0, 1])
    assert points_of(ax, "mistake") == points_of(ax, "class 0")[1:]


def measured(keys, n_classes=2):
    """Records of measurements near 50, of which the first two lack one."""
    values = np.random.default_rng(0).normal(50, 5, (30, len(keys)))
    records = [dict(zip(keys, row, strict=True)) for row in values.tolist()]
    records[0]["a"] = None
    records[1]["a"] = 0
    return records, values.sum(axis=1).argsort().argsort() * n_classes // 30


def open_sigmoid(n_epochs=2):
    return for_epochs(n_epochs, activation="sigmoid", open_vocabulary=True)


@pytest.mark.parametrize("wrap", [lambda model: model, MultiClass, OneVsRest, make_pipeline])
def test_two_measurements_are_drawn_where_both_are_present(wrap):
    X, y = measured("ab")
    model = wrap(open_sigmoid()).fit(X, y)
    ax = plot.boundary(model, X, y)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")
    shown = points_of(ax, "class 0") + points_of(ax, "class 1")
    assert sorted(shown) == sorted([x["a"], x["b"]] for x in X[2:])
    assert "not shown: a value absent or 0 (2)" in legend_of(ax)
    border = contours_of(ax, "boundary") if wrap is MultiClass else line_of(ax)
    on_border = [{"a": a, "b": b} for a, b in border.tolist()]
    assert model.predict_proba(on_border) == pytest.approx(0.5, abs=1e-6)


def test_measurements_keep_the_other_kinds_of_picture():
    def drawn(model, keys, n_classes=2):
        X, y = measured(keys, n_classes)
        return plot.boundary(model.fit(X, y), X, y)

    assert drawn(open_sigmoid(), "a").get_ylabel() == "P(class 1)"
    assert drawn(open_sigmoid(), "abc").get_zlabel() == "c"
    assert len(labelled(drawn(MultiClass(open_sigmoid()), "ab", 3).collections, "region")) == 3


def test_records_that_all_lack_a_measurement_are_drawn_by_their_distance():
    X, y = [{"a": 2}, {"b": 3}], [0, 1]
    assert plot.boundary(open_sigmoid().fit(X, y), X, y).get_xlabel() == "signed distance"


@pytest.mark.parametrize("library", [pd, pl])
def test_a_raw_frame_of_many_features_shows_every_record(library):
    records, y = measured("abc")
    X = library.DataFrame([x | {"kind": "xy"[n % 2]} for n, x in enumerate(records)])
    model = open_sigmoid().fit(X, y)
    distances = model.decision_function(X) / np.linalg.norm(model.coef_)
    shown = np.array(points_of(plot.boundary(model, X, y), "class 1"))
    assert shown[:, 0] == pytest.approx(distances[y == 1])
    assert "has(a)" in texts_of(plot.neuron(model))


@pytest.mark.slow
def test_an_animation_of_measurements_rings_the_record_that_it_names():
    X, y = [{"a": 2, "b": 5}, {"b": 4}, {"a": 6, "b": 3}], [1, 0, 0]
    model = open_sigmoid(n_epochs=1).set_params(shuffle=False).fit(X, y)

    def rings(ax):
        return [each.get_offsets().tolist() for each in labelled(ax.collections, "cause")]

    assert play(plot.animate(model, X, y), rings)[:4] == [[], [[[2, 5]]], [], [[[6, 3]]]]
    on_line = [{"a": a, "b": b} for a, b in line_of(plt.gca()).tolist()]
    assert model.decision_function(on_line) == pytest.approx(0, abs=1e-9)


def test_a_sigmoid_is_shaded_by_probability():
    ax = plot.boundary(Neuron([2, 2], -3, "sigmoid"), *AND)
    (shading,) = labelled(ax.collections, "probability")
    # z is -3, -1, 0.2 and 1, so P is 0.05, 0.27, 0.55 and 0.73.
    for point, tenth in [((0, 0), 0), ((0, 1), 2), ((0.8, 0.8), 5), ((1, 1), 7)]:
        assert [n for n, band in enumerate(shading.get_paths()) if covers(band, point)] == [tenth]
    assert shading.colorbar.ax.get_ylabel() == "P(class 1)"
    assert line_of(ax).sum(axis=1) == pytest.approx([1.5, 1.5])


def test_a_sigmoid_of_one_input_is_an_s_curve():
    ax = plot.boundary(Neuron([2], -5, "sigmoid"), [[1], [4]], ["no", "yes"])
    x, chance = labelled(ax.lines, "probability")[0].get_data()
    assert chance == pytest.approx(1 / (1 + np.exp(5 - 2 * x)))
    assert (points_of(ax, "class no"), points_of(ax, "class yes")) == ([[1, 0]], [[4, 1]])
    assert (line_of(ax)[:, 0].tolist(), ax.get_ylabel()) == ([2.5, 2.5], "P(class yes)")


@pytest.mark.parametrize("bias", [-11, 40])
@pytest.mark.usefixtures("real_layout")
def test_the_arrow_is_at_a_right_angle_on_the_page(bias):
    ax = plot.boundary(Neuron([3, -4], bias), [[0, 0], [20, 1]], [0, 1], arrow=True)
    ax.figure.draw_without_rendering()
    (arrow,) = ax.texts
    assert np.dot(arrow.xyann, [3, -4]) + bias == pytest.approx(0, abs=1e-9)
    foot, tip, start, end = ax.transData.transform([arrow.xyann, arrow.xy, *line_of(ax)])
    assert (tip - foot) / np.linalg.norm(tip - foot) == pytest.approx([0.6, -0.8])
    assert (tip - foot) @ (end - start) == pytest.approx(0, abs=1e-6)
    assert all(ax.bbox.contains(*point) for point in (foot, tip))


def test_the_band_reaches_the_nearest_record():
    ax = plot.boundary(Neuron([1, 1], -1.5), *AND, margin=True)
    assert set(contours_of(ax, "edge").sum(axis=1).round(9)) == {1, 2}
    band = contours_of(ax, "margin").sum(axis=1)
    assert (band.min(), band.max()) == pytest.approx((1, 2))
    assert "margin 0.354" in legend_of(ax)
    assert "no margin" in legend_of(plot.boundary(Neuron([1, 1], -1.5), *XOR, margin=True))


@pytest.mark.parametrize("wrap", [lambda model: model, OneVsRest, make_pipeline])
def test_the_band_is_the_models_margin_if_it_has_one(wrap):
    """The weights start right, at w = 8 and b = 0, so |z| < 2 is |x| < 1/4."""
    X, y = [[4], [-4]], [1, 0]
    model = wrap(Perceptron(1, margin=2, initial_weights=[8])).fit(X, y)
    ax = plot.boundary(model, X, y, margin=True)
    assert set(contours_of(ax, "edge")[:, 0].round(9)) == {-0.25, 0.25}
    assert "margin |z| < 2" in legend_of(ax)


def test_the_band_among_signed_distances():
    ax = plot.boundary(Neuron([2, 1, 2], -3), [[0, 0, 0], [3, 0, 3]], [0, 1], margin=True)
    assert set(contours_of(ax, "edge")[:, 0].round(9)) == {-1, 1}


@pytest.mark.parametrize("wrapper", [OneVsRest, MultiClass])
@pytest.mark.parametrize("columns", [[2], [2, 3]])
def test_the_regions_of_many_classes(wrapper, columns, rng):
    X, y = IRIS.data.iloc[:, columns], IRIS.target_names[IRIS.target]
    model = wrapper(
        for_epochs(10, standardize=True, shuffle=True, keep="average", engine="numpy")
    ).fit(X, y)
    ax = plot.boundary(model, X, y)

    def scores(points):
        return points[:, : len(columns)] @ model.coef_.T + model.intercept_

    points = rng.uniform(*np.transpose([ax.get_xlim(), ax.get_ylim()]), (40, 2))
    winners = model.classes_[scores(points).argmax(axis=1)]
    assert [regions_at(ax, point) for point in points] == [[label] for label in winners]
    second, first = np.sort(scores(contours_of(ax, "boundary")))[:, -2:].T
    assert (first - second).max() < 0.01 * np.ptp(scores(points))
    wrong = model.classes_[scores(X.to_numpy()).argmax(axis=1)] != y
    assert [point[0] for point in points_of(ax, "mistake")] == X.iloc[wrong, 0].tolist()
    assert (
        len({len(each.get_paths()[0].vertices) for each in labelled(ax.collections, "class")}) == 3
    )


def test_two_rows_of_weights_share_a_line():
    """The rows start right, and the second leads by 2*x1 + 2*x2 - 3."""
    model = MultiClass(Perceptron(initial_weights=[[-1, 0], [1, 2]], initial_bias=[1, -2]))
    ax = plot.boundary(model.fit(*AND), *AND, margin=True)
    assert contours_of(ax, "boundary").sum(axis=1) == pytest.approx(1.5)
    assert set(contours_of(ax, "edge").sum(axis=1).round(9)) == {1, 2}


def test_many_sigmoids_are_darker_where_they_are_sure():
    model = for_epochs(50, learning_rate=1, activation="sigmoid")
    model = OneVsRest(model).fit(*CORNERS)
    ax = plot.boundary(model, *CORNERS)
    for code, shading in enumerate(labelled(ax.collections, "probability")):
        chances = model.predict_proba(shading.get_paths()[-1].vertices)[:, code]
        assert chances.min() == pytest.approx(0.9, abs=0.01)
    assert code == 2


def test_a_pipeline_draws_its_curve():
    """The weights start right, so the boundary is the circle x² + y² = 2."""
    X, y = [[0, 0], [1, 0], [2, 2], [-2, -2]], ["in", "in", "out", "out"]
    last = Perceptron(initial_weights=[1, 1], initial_bias=-2)
    ax = plot.boundary(make_pipeline(FunctionTransformer(np.square), last).fit(X, y), X, y)
    assert np.hypot(*contours_of(ax, "boundary").T) == pytest.approx(2**0.5, abs=1e-3)
    assert (regions_at(ax, (0, 1)), regions_at(ax, (0, 2))) == (["in"], ["out"])
    assert ax.get_title() == r"FunctionTransformer $\rightarrow$ Perceptron"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_that_picks_by_name_and_fails_beyond_the_records(frame):
    X, y = frame({"a": [1, 2], "b": [0.1, 10]}), [0, 1]
    logarithm = make_column_transformer((FunctionTransformer(np.log), ["b"]))
    model = make_pipeline(logarithm, Perceptron(initial_weights=[1])).fit(X, y)
    ax = plot.boundary(model, X[["b", "a"]], y)
    assert contours_of(ax, "boundary")[:, 1] == pytest.approx(1, abs=1e-3)
    assert (ax.get_ylabel(), points_of(ax, "class 1")) == ("b", [[2, 10]])


def test_a_pipeline_of_categories():
    ax = plot.boundary(make_pipeline(OneHotEncoder(), Perceptron()).fit(*AND), *AND)
    assert [regions_at(ax, point) for point in [(0.4, 0.9), (0.6, 0.6)]] == [["0"], ["1"]]


def test_a_pipeline_of_more_inputs_shows_z():
    X, y = [[0, 0, 1], [2, 1, 1]], [0, 1]
    last = Perceptron(initial_weights=[1, 1, 1], initial_bias=-2)
    ax = plot.boundary(make_pipeline(FunctionTransformer(np.square), last).fit(X, y), X, y)
    assert (points_of(ax, "class 0")[0][0], points_of(ax, "class 1")[0][0]) == (-1, 4)
    assert (ax.get_xlabel(), line_of(ax)[:, 0].tolist()) == ("net input z", [0, 0])


def test_support_records_are_ringed_only_among_the_training_records():
    """scikit-learn's SVC has the same public names as a kernel perceptron."""
    X, y = [[0, 0], [1, 0], [3, 0], [4, 1]], [0, 0, 1, 1]
    model = SVC(kernel="linear").fit(X, y)
    assert points_of(plot.boundary(model, X, y), "support") == [[1, 0], [3, 0]]
    for others in (slice(2), slice(None, None, -1)):
        assert not labelled(plot.boundary(model, X[others], y[others]).collections, "support")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        slow(OneVsRest),
        slow(lambda model: make_pipeline(StandardScaler(), model)),
    ],
)
@pytest.mark.usefixtures("real_layout")
def test_a_kernels_curve_and_support(wrap):
    """Each corner makes one update, which gives z = -8*x1*x2."""
    X, y = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]
    with plt.rc_context(SLIDE):
        ax = plot.boundary(wrap(KernelPerceptron("poly", gamma=1)).fit(X, y), X, y, margin=True)
        assert_whole(ax)
    assert points_of(ax, "support") == X
    assert contours_of(ax, "boundary").prod(axis=1) == pytest.approx(0, abs=1e-3)
    assert np.abs(contours_of(ax, "edge").prod(axis=1)) == pytest.approx(1, abs=1e-3)
    assert [regions_at(ax, point) for point in X] == [[str(label)] for label in y]


@pytest.mark.slow
def test_the_support_of_every_class_is_ringed():
    X, y = IRIS.data.to_numpy()[:, 2:], IRIS.target
    model = OneVsRest(KernelPerceptron(keep="average", shuffle=True)).fit(X, y)
    ax = plot.boundary(model, X, y)
    assert points_of(ax, "support") == X[model.support_].tolist()
    assert [regions_at(ax, X[y == code].mean(axis=0)) for code in range(3)] == [["0"], ["1"], ["2"]]


def test_the_users_style_is_followed():
    with plt.style.context("dark_background"):
        ax = plot.boundary(Neuron([1, 1], -1.5), *AND)
    assert labelled(ax.lines, "boundary")[0].get_color() == "white"


def test_mistakes():
    ax = plot.mistakes(Perceptron().fit(*STUDENTS))
    assert ax.lines[0].get_xydata().tolist() == [[1, 2], [2, 0]]
    assert ax.get_title() == "Converged after 2 epochs"


@pytest.mark.parametrize("wrap", [lambda model: model, MultiClass, make_pipeline])
def test_the_pocket_shows_the_best_so_far(wrap, monkeypatch):
    model = wrap(for_epochs(5, mode="random_mistake", keep="best")).fit(*XOR)
    for kind in (Perceptron, MultiClass):
        monkeypatch.setattr(kind, "mistakes_", [3, 4, 2, 3, 1])
    ax = plot.mistakes(model)
    assert [list(line.get_ydata()) for line in ax.lines] == [[3, 4, 2, 3, 1], [3, 3, 2, 2, 1]]
    assert legend_of(ax) == ["each epoch", "best so far"]


@pytest.mark.parametrize("params", [{"mode": "random_mistake"}, {"keep": "best"}])
def test_other_runs_have_one_curve(params):
    ax = plot.mistakes(for_epochs(5, **params).fit(*XOR))
    assert (len(ax.lines), ax.get_legend()) == (1, None)


def test_loss():
    """Only the second student is on the wrong side, once, with z = 8.6."""
    _, ax = plt.subplots()
    assert plot.loss(Perceptron().fit(*STUDENTS), ax=ax) is ax
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[1, 8.6 / 3], [2, 0]]))
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_legend()) == ("epoch", "mean loss", None)


@pytest.mark.parametrize(
    ("model", "mistakes", "losses"),
    [
        (KernelPerceptron("linear"), [2, 0], [0, 0]),  # z is 0 at both visits
        (make_pipeline(StandardScaler(), KernelPerceptron("linear")), [2, 0], [0, 0]),
        (MultiClass(Perceptron(1, margin=1)), [2, 0], [1, 0]),  # and so is the lead
    ],
)
def test_the_epochs_of_other_models(model, mistakes, losses):
    model.fit([[1], [-1]], [1, 0])
    assert list(plot.mistakes(model).lines[0].get_ydata()) == mistakes
    assert list(plot.loss(model).lines[0].get_ydata()) == losses


@pytest.mark.usefixtures("real_layout")
def test_the_loss_of_each_class():
    model = OneVsRest().fit(*CORNERS)
    ax = plot.loss(model)
    assert legend_of(ax) == [f"class {label}" for label in sorted(set(CORNERS[1]))]
    for line, each in zip(ax.lines, model.estimators_, strict=True):
        assert list(line.get_ydata()) == each.losses_


@pytest.mark.parametrize(
    ("draw", "order"), [(plot.mistakes, 1), (plot.mistakes, -1), (plot.loss, 1)]
)
def test_two_runs_fit_on_the_same_axes(draw, order):
    runs = [("long", for_epochs(30, learning_rate=9).fit(*XOR)), (0, Perceptron().fit(*LINE))]
    _, ax = plt.subplots()
    for label, model in runs[::order]:
        draw(model, ax, label=label)
    for line in ax.lines:
        assert all(ax.viewLim.contains(*point) for point in line.get_xydata())
    first, second = ax.lines
    assert first.get_color() != second.get_color()
    assert legend_of(ax) == ["long", "0"][::order]
    assert ax.get_title() in ("Mistakes by epoch", "Mean loss by epoch")


def test_two_runs_fit_on_axes_that_share_their_limits():
    _, (left, right) = plt.subplots(1, 2, sharex=True, sharey=True)
    plot.mistakes(for_epochs(30).fit(*XOR), left)
    plot.mistakes(Perceptron().fit(*STUDENTS), right)
    assert left.axis() == pytest.approx((0.5, 30.5, 0, 1.08 * 4))
    assert right.get_title() == "Converged after 2 epochs"


def test_a_label_stays_text_and_joins_the_users_own():
    _, ax = plt.subplots()
    ax.axhline(1, label="goal")
    plot.mistakes(Perceptron().fit(*STUDENTS), ax, label="$\\oops$\nrate")
    assert legend_of(ax) == ["goal", "$\\oops$ rate"]
    assert ax.get_title() == "Converged after 2 epochs"


def test_every_curve_of_every_run_is_in_the_legend():
    pocket = for_epochs(5, mode="random_mistake", keep="best").fit(*XOR)
    ax = plot.mistakes(pocket, label="a")
    plot.mistakes(pocket, ax)
    plot.mistakes(pocket, ax)
    assert legend_of(ax) == ["a: each epoch", "a: best so far", *["each epoch", "best so far"] * 2]
    assert len({line.get_color() for line in ax.lines}) == 6


@pytest.mark.usefixtures("real_layout")
def test_the_diagram():
    texts = texts_of(plot.neuron(Neuron([0.4, -0.1], 0.3, "sigmoid")))
    assert {"x1", "x2", "0.4", "-0.1", "bias 0.3", "sigmoid", "output"} < set(texts)
    inputs = [text for text in texts_of(plot.neuron(Neuron(range(784)))) if text.startswith("x")]
    assert inputs == ["x1", "x2", "x3", "x4", "x5", "x6", "x784"]


@pytest.mark.parametrize("trace", [False, slow(True)])
def test_the_animation_has_a_frame_for_each_update(trace, tmp_path):
    model = Perceptron(trace=trace).fit(*STUDENTS)
    animation = plot.animate(model, *STUDENTS)
    animation.save(tmp_path / "run.gif", writer="pillow", dpi=30)
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 3
    assert plt.gca().get_title().splitlines() == [
        "update 2 of 2: epoch 1, row 1",
        r"$0.5\,x_{1} - 0.2\,x_{2} - 0.1\,x_{3} = 0$",
    ]


@pytest.mark.usefixtures("real_layout")
@pytest.mark.slow
def test_the_line_can_be_followed_on_raw_iris():
    X, y = IRIS.data.iloc[:100, [0, 2]], IRIS.target[:100]
    model = Perceptron(trace=True).fit(X, y)

    def look(ax):
        assert_whole(ax)
        marks = {each.get_label() for each in [*ax.lines, *ax.collections]}
        assert all(any(text.startswith(mark) for text in legend_of(ax)) for mark in marks)
        assert not texts_of(ax)
        lines = {line.get_label(): line.get_xydata() for line in ax.lines}
        causes = [each.get_offsets().tolist() for each in labelled(ax.collections, "cause")]
        return (ax.axis(), ax.bbox.bounds, tuple(legend_of(ax))), lines, causes

    views, lines, causes = zip(*play(plot.animate(model, X, y), look), strict=True)
    assert (len(views), len(set(views))) == (11, 1)
    left, right, bottom, top = views[0][0]
    for n, step in enumerate(model.trace_.updates(), start=1):
        ends = lines[n]["boundary"]
        assert ends @ step.weights + step.bias == pytest.approx([0, 0], abs=1e-9)
        assert np.linalg.norm((ends[1] - ends[0]) / [right - left, top - bottom]) > 0.4
        assert causes[n] == [[list(step.x)]]
        assert n == 1 or (lines[n]["line before"] == lines[n - 1]["boundary"]).all()


@pytest.mark.usefixtures("real_layout")
@pytest.mark.slow
def test_each_frame_has_its_weight_vector():
    """By hand, the weights go from zero to (2, 1) and then to (1, -2)."""
    X, y = [[2, 1], [1, 3]], [1, 0]
    model = for_epochs(1, learning_rate=1).fit(X, y)

    def look(ax):
        arrows = [ax.transData.transform([each.xyann, each.xy]) for each in ax.texts]
        assert all(ax.bbox.contains(*end) for ends in arrows for end in ends)
        directions = [(tip - foot) / np.linalg.norm(tip - foot) for foot, tip in arrows]
        feet = [each.xyann for each in ax.texts]
        return (ax.axis(), ax.bbox.bounds, tuple(legend_of(ax))), directions, feet

    views, directions, feet = zip(*play(plot.animate(model, X, y, arrow=True), look), strict=True)
    assert len(set(views)) == 1
    assert "direction of w" in views[0][2]
    assert directions[0] == []
    assert np.vstack(directions[1:]) * 5**0.5 == pytest.approx(np.array([[2, 1], [1, -2]]))
    assert [np.dot(*feet[1], [2, 1]) + 1, np.dot(*feet[2], [1, -2])] == pytest.approx([0, 0])


@pytest.mark.slow
def test_the_records_are_not_shrunk_for_a_distant_arrow():
    X, y = [[2020, 2020], [2022, 2021]], [0, 1]
    animation = plot.animate(for_epochs(1).fit(X, y), X, y, arrow=True)
    limits, texts = play(animation, lambda ax: (ax.get_xlim(), texts_of(ax)))[-1]
    assert (limits, texts) == (pytest.approx((2019.7, 2022.3)), ["the boundary is out of view"])


def test_the_records_are_not_shrunk_to_a_speck():
    X, y = [[2020], [2022]], [0, 1]
    views = play(
        plot.animate(for_epochs(1).fit(X, y), X, y), lambda ax: (ax.get_xlim(), texts_of(ax))
    )
    assert views[-1] == (pytest.approx((2019.7, 2022.3)), ["the boundary is out of view"])


def test_a_trace_that_began_in_mid_stream_starts_there():
    model = Perceptron(1).partial_fit([[1]], [1]).set_params(trace=True).partial_fit([[2]], [0])
    titles = play(plot.animate(model, [[1], [2]], [1, 0]), lambda ax: ax.get_title())
    assert [title.splitlines()[1] for title in titles] == ["$x_{1} + 1 = 0$", "$-x_{1} = 0$"]


@pytest.mark.parametrize(
    ("params", "updates"),
    [
        (
            {"rule": "hebb"},
            [("row 0", r"2\,x_{1} + 1"), ("row 1", "x_{1}"), ("row 2", r"4\,x_{1} + 1")],
        ),
        ({"l2": 0.5}, [("row 0", r"2\,x_{1} + 1"), ("row 1", None), ("row 2", r"3\,x_{1} + 1")]),
        ({"mode": "batch"}, [("2 rows", r"5\,x_{1} + 2")]),
        ({"mode": "random_mistake", "initial_bias": 1}, [("row 1", "-x_{1}")]),
    ],
)
@pytest.mark.slow
def test_each_rule_and_mode_has_a_frame_for_each_real_update(params, updates):
    X, y = [[2], [1], [3]], [1, 0, 1]
    model = for_epochs(1, learning_rate=1, **params).fit(X, y)
    assert play(plot.animate(model, X, y), lambda ax: ax.get_title())[1:] == [
        f"update {n} of {len(updates)}: epoch 1, {cause}\n"
        + (f"${line} = 0$" if line else "no boundary: every weight is zero")
        for n, (cause, line) in enumerate(updates, start=1)
    ]


def test_a_batch_rings_all_its_causes():
    model = for_epochs(1, mode="batch").fit(*XOR)
    causes = play(plot.animate(model, *XOR), lambda ax: labelled(ax.collections, "cause"))
    assert [[each.get_offsets().tolist() for each in frame] for frame in causes] == [
        [],
        [[[0, 1], [1, 0]]],
    ]


@pytest.mark.slow
def test_a_self_tuning_sigmoid_is_animated_in_the_users_units():
    X, y = [[20, 1], [10, 3], [40, 1]], [1, 0, 1]
    model = Perceptron(activation="sigmoid", max_epochs=1, stop_early=False).fit(X, y)
    frames = play(
        plot.animate(model, X, y),
        lambda ax: (
            len(ax.child_axes),
            [each.get_xydata() for each in labelled(ax.lines, "bound")],
        ),
    )
    assert [bars for bars, _ in frames] == [1] * 5  # the start, three updates, and their mean
    assert model.decision_function(frames[-1][1][0]) == pytest.approx([0, 0], abs=1e-9)


def test_a_stream_that_gained_a_name_is_animated():
    X, y = [{"b": 2}, {"a": 3}], [1, 0]
    model = Perceptron(1, open_vocabulary=True, trace=True).learn_one(X[0], 1).learn_one(X[1], 0)
    titles = play(plot.animate(model, X, y), lambda ax: ax.get_title())
    assert titles[1].endswith(r"$2\;$b${} + 1 = 0$")


@pytest.mark.slow
def test_the_animation_ends_on_the_weights_that_are_kept(tmp_path):
    model = for_epochs(1, learning_rate=1, keep="average").fit(*LINE)
    plot.animate(model, *LINE).save(tmp_path / "run.gif", writer="pillow", dpi=20)
    assert plt.gca().get_title() == "the average weights, which are kept\n$1.5\\,x_{1} + 0.5 = 0$"


def test_the_animation_ends_on_weights_that_shrank_after_the_last_update():
    """The first visit gives w = 2, and the second, which is right, halves it."""
    X, y = [[2], [-2]], [1, 0]
    model = for_epochs(1, learning_rate=1, l2=0.5).fit(X, y)
    titles = play(plot.animate(model, X, y), lambda ax: ax.get_title())
    assert titles[-1].endswith("$x_{1} + 1 = 0$")


@pytest.mark.slow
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


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: plot.boundary("model", *AND), "a pipeline that ends in one; got str"),
        (lambda: plot.boundary(Neuron([1]), *LINE, arrow=True), "arrow=True needs.*two inputs"),
        (lambda: plot.animate(Perceptron().fit(*LINE), *LINE, arrow=True), "arrow=True needs"),
        (lambda: plot.boundary(Neuron([1]), *LINE, margin=1), "margin must be True or False"),
        (
            lambda: plot.boundary(OneVsRest().fit(*CORNERS), *CORNERS, margin=True),
            "margin=True needs two classes",
        ),
        (
            lambda: plot.boundary(OneVsRest().fit(np.eye(3), [0, 1, 2]), np.eye(3), [0, 1, 2]),
            "3 classes need one or two inputs; X has 3",
        ),
        (lambda: plot.loss(Neuron([1])), "got Neuron"),
        (
            lambda: plot.loss(load(FIXTURES / "version-1-sigmoid.json")),
            "no record of its mean loss.*Train it again",
        ),
    ],
)
def test_what_cannot_be_drawn(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("draw", [plot.loss, plot.neuron, lambda model: plot.boundary(model, *AND)])
def test_an_untrained_model(draw):
    with pytest.raises(NotFittedError):
        draw(Perceptron())
