import pickle
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cases import AWKWARD_NAMES, LINE, STUDENTS, XOR, for_epochs, noisy, parameters
from markdown_it import MarkdownIt
from traces import cells_of

from perceptron import MultiClass, OneVsRest, Perceptron, Trace

NAMES = [*AWKWARD_NAMES, r"\x{~^#", "*a* `b` [c](d)", "größe β 年", "&amp;"]
LABELS = ["<i>no</i>", "yes | 100%"]


def traced(X, y, max_epochs=1, **params):
    return for_epochs(max_epochs, trace=True, **params).fit(X, y).trace_


@pytest.fixture
def awkward():
    return traced(pd.DataFrame(np.eye(2, len(NAMES)), NAMES[3:5], NAMES), LABELS)


def test_text():
    assert str(traced(*STUDENTS)).splitlines() == [
        "epoch  row  x1  x2  x3  target    z  output  error   w1    w2    w3  bias",
        "start                                                 0     0     0     0",
        "    1    0   7   3   7       1    0       0      1  0.7   0.3   0.7   0.1",
        "    1    1   2   5   8       0  8.6       1     -1  0.5  -0.2  -0.1     0",
        "    1    2   4   3   7       1  0.7       1      0  0.5  -0.2  -0.1     0",
    ]


def test_exports():
    trace = traced([[-2]], [1])
    header = ["epoch", "row", "x1", "target", "z", "output", "error", "w1", "bias"]
    values = [1, 0, -2, 1, 0, 0, 1, -0.2, 0.1]
    assert trace.to_records() == [dict(zip(header, values, strict=True))]
    assert list(pd.DataFrame(trace.to_records())) == header
    rendered = MarkdownIt().enable("table").render(trace.to_markdown())
    for page in (trace.to_html(), trace._repr_html_(), rendered):
        assert cells_of(page) == [header, ["start", *[""] * 6, "0", "0"], list(map(str, values))]
    assert r"$1$ & $0$ & $-2$ & $1$ & $0$ & $0$ & $1$ & $-0.2$ & $0.1$ \\" in trace.to_latex()


def test_it_is_a_sequence():
    trace = traced(*STUDENTS, 2)
    assert [(step.epoch, step.row) for step in trace[2:4]] == [(1, 2), (2, 0)]
    assert (len(trace), trace[-1].x, trace.updates()) == (6, (4, 3, 7), trace[:2])
    assert isinstance(trace[2:], Trace)
    assert str(trace[2:].updates()).split()[:3] == ["epoch", "row", "x1"]


def test_by_epoch():
    epochs = traced(LINE[0], list("aabb"), 2, learning_rate=1).by_epoch()
    assert [(e.epoch, e.updates, e.weights, e.bias, e.predictions) for e in epochs] == [
        (1, 1, (3,), 1, tuple("bbbb")),
        (2, 3, (3,), 0, tuple("bbbb")),
    ]
    assert str(epochs).splitlines()[:3] == [
        "epoch  updates  w1  bias  predictions",
        "start            0     0",
        "    1        1   3     1   b, b, b, b",
    ]
    assert epochs.to_records()[1]["predictions"] == tuple("bbbb")


def test_explain():
    trace = traced([[1, 2]], [1], 3, initial_weights=[0.2, -0.5], initial_bias=0.1)
    assert trace[0].explain().splitlines() == [
        "Epoch 1, row 0: x = (1, 2), target = 1",
        "  z = 0.2*1 + (-0.5)*2 + 0.1 = -0.7",
        "  output = step(-0.7) = 0",
        "  error = 1 - 0 = 1",
        "  w1 = 0.2 + 0.1*1*1 = 0.3",
        "  w2 = -0.5 + 0.1*1*2 = -0.3",
        "  b = 0.1 + 0.1*1 = 0.2",
    ]
    assert trace.explain().endswith(
        "= 0.5\n  output = step(0.5) = 1\n  error = 1 - 1 = 0\n  no update"
    )
    assert repr(trace.explain()) == trace.explain()


@pytest.mark.parametrize(
    ("params", "line"),
    [
        ({}, "output = step(0) = 0 (z = 0 counts as negative)"),
        ({"at_zero": "mistake"}, "z = 0 counts as a mistake, so output = 0"),
        ({"activation": "sign"}, "error = 1 - (-1) = 2"),
        ({"activation": "sigmoid", "learning_rate": 0.1}, "w1 = 0 + 0.1*0.5*2 = 0.1"),
        ({"fit_bias": False}, "b stays 0"),
        ({"class_weight": {1: 3}}, "w1 = 0 + 0.3*1*2 = 0.6"),
        ({"margin": 1, "initial_bias": 0.5}, "less than the margin, which counts as output = 0"),
        ({"standardize": True}, "w1 = 0 + 0.1*1*(2 - 4)/2^2 = -0.05"),
        ({"standardize": True}, "b = 0 + 0.1*1 - (-0.05)*4 = 0.3"),
    ],
)
def test_explain_follows_the_options(params, line):
    assert line + "\n" in traced([[2], [6]], [1, 0], **params).explain()


def test_no_float_noise_is_printed():
    tie = traced([[1, 1], [-0.0, 1]], [0, 0], initial_weights=[0.1, 0.2], initial_bias=-0.3)
    smooth = traced(
        [[1, 1]], [1], activation="linear", initial_weights=[0.1, 0.2], initial_bias=-0.3
    )
    for trace in (tie, smooth):
        assert "(-0.3) = 0\n" in trace.explain()
        assert not re.search(r"0000|9999|e-\d|-0(\.0)?\s", f"{trace}\n{trace.explain()}")


@pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning")
@pytest.mark.parametrize("params", [{}, {"shuffle": True, "standardize": True}, {"keep": "best"}])
def test_tracing_does_not_change_the_run(params, rng):
    for X, y in (XOR, noisy(rng, 30)):
        plain, model = (
            Perceptron(max_epochs=9, trace=t, **params).fit(X, y) for t in (False, True)
        )
        assert (parameters(model), model.mistakes_) == (parameters(plain), plain.mistakes_)
        assert len(model.trace_) == plain.n_epochs_ * len(y)


def test_streams_sparse_rows_and_many_classes_are_traced():
    X, y = STUDENTS
    model = Perceptron(trace=True).partial_fit(scipy.sparse.csr_array(X[:2]), y[:2])
    assert str(model.learn_one(X[2], y[2]).trace_) == str(traced(X, y))
    neurons = OneVsRest(for_epochs(1, trace=True)).fit(X, list("abc")).estimators_
    assert [step.target for step in neurons[1].trace_] == [0, 1, 0]


def test_long_traces_elide_on_screen_and_export_whole(rng):
    trace = traced(*noisy(rng, 100, 30))
    lines = str(trace).splitlines()
    assert (len(lines), set(lines[22].split()), lines[-2].split()[1]) == (44, {"..."}, "99")
    assert len(cells_of(trace._repr_html_())) == 43
    assert np.shape(cells_of(trace.to_html())) == (102, 67)
    assert len(trace.to_text().splitlines()) == len(trace.to_markdown().splitlines()) - 1 == 102


def test_names_and_labels_stay_text(awkward):
    rendered = MarkdownIt().enable("table").render(awkward.to_markdown())
    for page in (awkward.to_html(), awkward._repr_html_(), rendered):
        header, _, *rows = cells_of(page)
        assert header[2:10] == NAMES
        assert [(row[1], row[10]) for row in rows] == list(zip(NAMES[3:5], LABELS, strict=True))
    assert r"\$x\$" in awkward.to_markdown()


def test_a_feature_named_like_a_column_of_the_table_is_not_lost():
    (record,) = traced(pd.DataFrame({"z": [5], "bias": [6]}), [1]).to_records()
    assert (record["x[z]"], record["z"], record["x[bias]"], record["bias"]) == (5, 0, 6, 0.1)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(awkward, tmp_path):
    equation = Perceptron(1e-30).fit(pd.DataFrame([range(1, 9)], columns=NAMES), [1]).boundary_
    body = [awkward.to_latex(), awkward.by_epoch().to_latex(), f"${equation.latex()}$"]
    many = MultiClass(for_epochs(1, trace=True)).fit(np.eye(len(NAMES)), NAMES).trace_
    compiled([*body, awkward.signed().worksheet().to_latex(), many.to_latex()], tmp_path)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_long_latex_table_breaks_across_pages(tmp_path):
    table = traced(*XOR, 30).to_latex()
    assert table.count(r"\\") - table.count("epoch") == 121
    log = compiled([table], tmp_path)
    assert "(3 pages" in log
    assert "Overfull" not in log
    compiled([rf"\begin{{table}}\centering\textbf{{{table}}}\end{{table}}"], tmp_path)
    assert traced(*XOR, 10).to_latex().count(r"\begin{tabular}") == 1


def test_a_worksheets_rule_is_set_as_mathematics():
    trace = traced(*STUDENTS, learning_rate=2e-20, rate_decay=0.5, at_zero="mistake").signed()
    latex = trace.styled({"z": "$net_1", "y": "d"}, threshold=True).worksheet().to_latex()
    assert r"$2 \times 10^{-20}/t^{0.5}$, where $t$ counts up from $1$." in latex
    net, theta = r"\textrm{\$net\_1}", r"\textrm{\ensuremath{\theta}}"
    assert rf"${net} = \mathbf{{w}}\cdot \mathbf{{x}} - {theta}$." in latex
    assert rf"It is a mistake if $d\cdot {net} \le  0$." in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_a_worksheet_keeps_within_the_margins(size, awkward, rng, tmp_path):
    long_names = pd.DataFrame(np.eye(2), ["WWW " * 20, "年" * 3], ["mmm " * 20, "MW" * 4])
    traces = [
        awkward,
        traced(long_names, [0, 1]),
        traced(*STUDENTS),
        traced(*STUDENTS).styled(weights=("before", "change", "after"), threshold=True),
        traced(*XOR, 30),
        traced(*noisy(rng, 25, 12), activation="sigmoid", standardize=True),
        MultiClass(for_epochs(1, trace=True)).fit(np.eye(4), list("abcd")).trace_,
    ]
    body = [trace.worksheet().to_latex() for trace in traces]
    log = compiled([*body, rf"\noindent\mbox{{{body[3]}}}"], tmp_path, size)
    assert "Overfull" not in log


def test_a_wide_worksheet_loses_no_column():
    trace = traced(*STUDENTS).styled(weights=("before", "change", "after"))
    latex = trace.worksheet().to_latex()
    assert latex.count("epoch & row &") > 1
    assert latex.count(r"\makebox") == 3 + 3 * 4  # one for each column that is to be filled in


def compiled(body, tmp_path, size="10pt"):
    page = [rf"\documentclass[{size}]{{article}}\begin{{document}}", *body, r"\end{document}"]
    (tmp_path / "page.tex").write_text("\n\n".join(page), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout.decode(errors="replace")
    return result.stdout.decode(errors="replace")


def test_a_slice_starts_from_the_weights_before_it():
    assert cells_of(traced(*STUDENTS)[1:].to_html())[1][-4:] == ["0.7", "0.3", "0.7", "0.1"]
    assert cells_of(traced(*STUDENTS, 2).by_epoch()[1:].to_html())[1][2:5] == [
        "0.5",
        "-0.2",
        "-0.1",
    ]


def test_a_frame_names_its_rows():
    frame = pd.DataFrame(STUDENTS[0], index=["Ann", "Bo", "Cy"])
    trace = traced(frame, STUDENTS[1])
    assert [row[1] for row in cells_of(trace.to_html())] == ["row", "", "Ann", "Bo", "Cy"]
    assert trace[1].explain().startswith("Epoch 1, row Bo: ")
    assert [record["row"] for record in trace.to_records()] == [0, 1, 2]
    plain = pd.DataFrame(STUDENTS[0])
    model = Perceptron(trace=True).partial_fit(plain, STUDENTS[1]).partial_fit(plain, STUDENTS[1])
    model.partial_fit(plain[::2], [1, 1]).partial_fit(frame.set_index([0, 1], drop=False), [1] * 3)
    assert [row[1] for row in cells_of(model.trace_.to_html())[5:11]] == [*"34502", "7, 3"]


def test_a_row_keeps_to_one_precision():
    X, y = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, 1, 1, -1]
    start = {"initial_weights": [0.1, 0.1], "initial_bias": 0.1}
    trace = traced(X, y, 4, learning_rate=0.1, activation="linear", **start)
    digits = re.findall(r"[1-9]\d*", f"{trace}\n{trace.explain()}".replace(".", ""))
    assert max(map(len, digits)) == 6
    assert "123456.789" in str(traced([[1234567.89]], [1]))


def test_signed():
    trace = traced([[2, 1], [1, 3], [4, 1]], [1, -1, 1], learning_rate=1, at_zero="mistake")
    assert str(trace.signed()).splitlines() == [
        "epoch  row  x1  x2   y  z  y·z  update  w1  w2  bias",
        "start                                    0   0     0",
        "    1    0   2   1   1  0    0     yes   2   1     1",
        "    1    1   1   3  -1  6   -6     yes   1  -2     0",
        "    1    2   4   1   1  2    2      no   1  -2     0",
    ]
    assert trace.signed()[1].explain().splitlines() == [
        "Epoch 1, row 1: x = (1, 3), y = -1",
        "  z = 2*1 + 1*3 + 1 = 6",
        "  y*z = (-1)*6 = -6",
        "  y*z <= 0: a mistake",
        "  w1 = 2 + 1*(-1)*1 = 1",
        "  w2 = 1 + 1*(-1)*3 = -2",
        "  b = 1 + 1*(-1) = 0",
    ]
    assert trace[1:].signed() == trace.signed()[1:]
    assert "w1 = 0 + 0.1*2*1*2 = 0.4" in traced([[2]], [1], activation="sign").signed().explain()
    with pytest.raises(ValueError, match="signed.. is for one neuron with activation 'step'"):
        traced(*STUDENTS, activation="sigmoid").signed()


def test_a_worksheet_gives_no_answer_away():
    trace = traced([[2], [3]], ["yes", "no"], initial_weights=[0.25], initial_bias=-7)
    sheet = trace.worksheet()
    rendered = MarkdownIt().enable("table").render(sheet.to_markdown())
    for page in (sheet.to_html(), sheet._repr_html_(), rendered):
        assert cells_of(page)[1:] == [
            ["start", *[""] * 7, "0.25", "-7"],
            ["1", "0", "2", "yes", "1", *[""] * 5],
            ["1", "1", "3", "no", "0", *[""] * 5],
        ]
    assert "$1$ & $1$ & $3$ & no & $0$ &  &  &  &  &  \\\\" in sheet.to_latex()
    assert list(sheet.to_records()[0].values()) == [1, 0, 2, "yes", 1, *[None] * 5]
    assert sheet[:1].signed() == trace.signed().worksheet()[:1] != trace.signed()[:1]
    assert str(pickle.loads(pickle.dumps(sheet))) == str(sheet)


def test_it_is_off_by_default():
    with pytest.raises(AttributeError, match="trace=True"):
        _ = Perceptron().fit(*STUDENTS).trace_


def test_a_trace_past_the_limit_is_refused_before_it_starts():
    with pytest.raises(ValueError, match="44,000,000,000 numbers.*limit is 3,000,000.*trace=False"):
        for_epochs(10**9, trace=True).fit(*XOR)


def test_a_run_of_unknown_length_is_refused_at_the_epoch_that_would_pass_the_limit():
    X = np.pad(STUDENTS[0], [(0, 0), (0, 300_000)])  # one epoch is 1.8 million numbers
    assert len(Perceptron(trace=True).fit(X, [0, 0, 0], classes=[0, 1]).trace_) == 3
    with pytest.raises(ValueError, match="6 steps"):
        Perceptron(trace=True).fit(X, STUDENTS[1])
