"""A class's week with `examples/mark_a_class.py`. The handouts are worked without the library."""

import csv
import runpy

import odfdo
import openpyxl
import pytest
from paths import EXAMPLES

run_class = runpy.run_path(str(EXAMPLES / "mark_a_class.py"))["run_class"]

HEADER = ("epoch", "row", "x1", "x2", "target", "z", "output", "error", "w1", "w2", "bias")


def hand_out(folder, students):
    folder.mkdir(exist_ok=True)
    (folder / "students.txt").write_text("\n".join(students), encoding="utf-8-sig")
    run_class(folder)


def worked(folder, student):
    """Fill in a student's handout by the textbook's loop, and give its steps."""
    lines = list(openpyxl.load_workbook(folder / "handouts" / f"{student}.xlsx").active.values)
    start, *given = lines[lines.index(HEADER) + 1 :]
    w1, w2, bias = start[-3:]
    steps = []
    for epoch, row, x1, x2, target, *blanks in given:
        assert blanks == [None] * 6
        z = w1 * x1 + w2 * x2 + bias
        output = int(z > 0)
        error = target - output
        w1 += 0.5 * error * x1
        w2 += 0.5 * error * x2
        bias += 0.5 * error
        cells = (epoch, row, x1, x2, target, z, output, error, w1, w2, bias)
        steps.append(dict(zip(HEADER, cells, strict=True)))
    return steps


def hand_in(path, steps):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [list(HEADER), *(list(step.values()) for step in steps)]
    if path.suffix == ".csv":  # as a German spreadsheet saves it
        path.write_text("\n".join(";".join(map(str, line)) for line in lines).replace(".", ","))
    elif path.suffix == ".ods":
        document = odfdo.Document("spreadsheet")
        document.body.tables[0].set_values(lines)
        document.save(path)
    else:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path)


def grades_in(folder):
    with (folder / "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row["grade"] for row in csv.DictReader(file)}


def feedback_for(folder, student):
    return (folder / "feedback" / f"{student}.txt").read_text(encoding="utf-8")


def assert_different_and_as_hard(runs):
    tables = {tuple((step["x1"], step["x2"]) for step in steps) for steps in runs}
    assert len(tables) == len(runs)
    for steps in runs:
        assert [step["epoch"] for step in steps] == [1] * 4 + [2] * 4 + [3] * 4
        epochs_of_updates = [step["epoch"] for step in steps if step["error"]]
        assert len(epochs_of_updates) == 4
        assert epochs_of_updates[-1] == 2
        assert all(step["z"] != 0 for step in steps)


@pytest.mark.slow
def test_120_students_get_different_tables_that_are_as_hard(tmp_path):
    hand_out(tmp_path, [f"s{number:03}" for number in range(120)])
    runs = [worked(tmp_path, student) for student in grades_in(tmp_path)]
    assert len(runs) == 120
    assert_different_and_as_hard(runs)


def test_a_table_goes_by_the_id_alone(tmp_path):
    hand_out(tmp_path / "early", ["s1"])
    hand_out(tmp_path / "late", ["s0", "", " s1 "])
    assert worked(tmp_path / "early", "s1") == worked(tmp_path / "late", "s1")


@pytest.mark.slow
def test_whatever_comes_back_is_marked_or_reported(tmp_path, capsys):
    students = ["s1", "s12", "j.müller", "s4", "s5", "s6", "s7", "s8"]
    hand_out(tmp_path, students)
    right = {student: worked(tmp_path, student) for student in students}
    assert_different_and_as_hard(right.values())

    answers = tmp_path / "answers"
    hand_in(answers / "Week 1_S1 (final).XLSX", right["s1"])
    (answers / "~$Week 1_S1 (final).XLSX").write_bytes(b"a lock")
    (answers / "s1.jpg").write_bytes(b"a photograph")
    hand_in(answers / "s12_submission" / "Untitled.ods", right["s12"][:9])
    right["j.müller"][-1]["z"] *= 2
    hand_in(answers / "j.müller.csv", right["j.müller"])
    hand_in(answers / "s4.xlsx", right["s1"])  # a neighbour's
    (answers / "s5.xlsx").write_bytes(b"PK\x03\x04 cut short")
    hand_in(answers / "s6.csv", right["s6"])
    hand_in(answers / "s6 v2.csv", right["s6"])
    (answers / "s7.pdf").write_bytes(b"%PDF")
    hand_in(answers / "Book1.csv", right["s8"])
    hand_in(answers / "s1 and s8.csv", right["s8"])
    run_class(tmp_path)

    # Eleven right rows of twelve earn more than all twelve less 10%.
    graded = {"s1": "100.0", "s12": "75.0", "j.müller": "91.7"}
    assert grades_in(tmp_path) == dict.fromkeys(students, "") | graded
    assert "Epoch 3, row 4: z should be" in feedback_for(tmp_path, "j.müller")
    assert "Cannot read the file as .xlsx" in feedback_for(tmp_path, "s5")
    assert "s6 v2.csv" in feedback_for(tmp_path, "s6")
    assert "s7.pdf" in feedback_for(tmp_path, "s7")
    assert feedback_for(tmp_path, "s8") == "Not handed in.\n"
    printed = capsys.readouterr().out
    assert "Look at the answers of: s4" in printed
    assert "Whose is 'Book1.csv'?" in printed
    assert "Whose is 's1 and s8.csv'?" in printed


def test_a_doubted_answer_gets_no_grade_and_is_listed(tmp_path, capsys):
    hand_out(tmp_path, ["ann", "bob"])
    hand_in(tmp_path / "answers" / "ann.xlsx", worked(tmp_path, "ann"))
    odd = [step | {"output": 2 * step["output"] - 1} for step in worked(tmp_path, "bob")]
    hand_in(tmp_path / "answers" / "bob.xlsx", odd)
    run_class(tmp_path)
    assert grades_in(tmp_path) == {"ann": "100.0", "bob": ""}
    assert "grade it by hand" in (tmp_path / "grades.csv").read_text(encoding="utf-8")
    assert "by hand" not in feedback_for(tmp_path, "bob")
    assert capsys.readouterr().out.endswith("Look at the answers of: bob\n")


def test_no_advice_on_python_reaches_a_student(tmp_path, capsys):
    hand_out(tmp_path, ["ann", "bob", "cy"])
    steps = worked(tmp_path, "ann")
    for step in steps:  # undo each update, which gives the weights before the step
        for key, value in (("w1", step["x1"]), ("w2", step["x2"]), ("bias", 1)):
            step[key] -= 0.5 * step["error"] * value
    hand_in(tmp_path / "answers" / "ann.csv", steps)
    (tmp_path / "answers" / "bob.csv").write_text("z,net\n1,2\n3,4")
    (tmp_path / "answers" / "cy.csv").write_text("a,c\n1,2")
    run_class(tmp_path)
    for path in [tmp_path / "grades.csv", *(tmp_path / "feedback").iterdir()]:
        assert "styled" not in path.read_text(encoding="utf-8")
    assert "Cannot place the column 'net'" in feedback_for(tmp_path, "bob")
    assert "before each step" in (tmp_path / "grades.csv").read_text(encoding="utf-8")
    assert "styled(weights='before')" in capsys.readouterr().out


def test_without_a_list_of_students_it_stops(tmp_path):
    with pytest.raises(SystemExit, match="There is no .*students.txt"):
        run_class(tmp_path)
    assert not list(tmp_path.iterdir())
