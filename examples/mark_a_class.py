"""Set each of 30 students a table of their own, and mark the answers that come back.

Run it as `python mark_a_class.py FOLDER`. It writes FOLDER/handouts, marks the CSV files in
FOLDER/answers, and writes FOLDER/scores.csv. With no folder it marks some made-up answers.
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from perceptron import Perceptron, Trace

STUDENTS = [f"student{number:02}" for number in range(1, 31)]
POINTS = [[x1, x2] for x1 in range(-3, 4) for x2 in range(-3, 4) if x1 and x2]


def exercise_for(student: str) -> Trace:
    X = random.Random(student).sample(POINTS, 4)  # the same table whenever it is asked for
    model = Perceptron(0.5, max_epochs=2, stop_early=False, trace=True).fit(X, [1, 0, 1, 0])
    return model.trace_.styled({"target": "d", "output": "y"}, first_row=1)


def hand_out(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for student in STUDENTS:
        sheet = exercise_for(student).worksheet()
        sheet.to_csv(folder / f"{student}.csv")
        page = f'<!doctype html><meta charset="utf-8"><h1>{student}</h1>\n{sheet.to_html()}'
        (folder / f"{student}.html").write_text(page, encoding="utf-8")


def marked(student: str, answers: Path) -> list[str]:
    try:
        mark = exercise_for(student).check(answers / f"{student}.csv")
    except FileNotFoundError:
        return [student, "", "Not handed in."]
    except (OSError, ValueError) as error:  # this costs only its own row
        return [student, "", f"Not marked. {error}"]
    return [student, f"{mark.score:.2f}", str(mark).splitlines()[0]]


def make_up(answers: Path) -> None:
    """Write an answer that is right, one that stops half way, and one that is no table."""
    answers.mkdir()
    exercise_for("student01").to_csv(answers / "student01.csv")
    exercise_for("student02")[:4].to_csv(answers / "student02.csv")
    (answers / "student03.csv").write_text("I will send it tomorrow.", encoding="utf-8")


def run_class(folder: Path) -> None:
    hand_out(folder / "handouts")
    rows = [marked(student, folder / "answers") for student in STUDENTS]
    with (folder / "scores.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([["student", "score", "comment"], *rows])
    for student, score, comment in rows:
        print(f"{student}  {score:4}  {comment}")


if len(sys.argv) > 1:
    run_class(Path(sys.argv[1]))
else:
    with tempfile.TemporaryDirectory() as scratch:
        make_up(Path(scratch, "answers"))
        run_class(Path(scratch))
