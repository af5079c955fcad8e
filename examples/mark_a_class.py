"""Set each student a table of their own, and mark what comes back. It needs the `sheets` extra.

Run `python mark_a_class.py FOLDER` once for the handouts, and again when the answers are in.

    you give   FOLDER/students.txt   an id on each line
               FOLDER/answers/       files with the id in their name, or in that of their folder
    it writes  FOLDER/handouts/      an .xlsx worksheet for each student
               FOLDER/feedback/      a text for each student
               FOLDER/grades.csv     for a learning platform to import

With no folder, it marks the made-up answers of five students.
"""

import csv
import random
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from perceptron import Perceptron, Trace

# The tables are drawn again for marking, so change nothing here once they are handed out.
SEED = "week 1"  # another one gives everyone a new table
POINTS = [[x1, x2] for x1 in range(-4, 5) for x2 in range(-4, 5) if x1 and x2]
EPOCHS = 3  # the last is the first with no update
UPDATES = 4
MOST_DRAWS = 10_000

FULL_MARKS = 100
PYTHON_CALL = r"\b(styled|check)\("
SPREADSHEETS = (".xlsx", ".ods", ".csv")


class Result(NamedTuple):
    summary: str  # for the student, and for the grade book unless there is a doubt
    details: str = ""  # for the student
    grade: float | None = None
    doubt: str | None = None  # for the teacher

    @property
    def comment(self) -> str:
        """A platform may show it to the student."""
        return without_python(self.doubt or self.summary)


def without_python(message: str) -> str:
    """Drop the advice on calls such as styled(), which only a teacher can make."""
    clauses = re.split(r"(?<=[.;]) ", message)
    return re.sub(";$", ".", " ".join(each for each in clauses if not re.search(PYTHON_CALL, each)))


def exercise_for(student: str) -> Trace:
    """Draw tables until one is as much work as everyone else's. An id always gives the same."""
    draw = random.Random(f"{SEED} {student}")
    for _ in range(MOST_DRAWS):
        X = draw.sample(POINTS, 4)
        y = draw.sample([0, 0, 1, 1], 4)
        model = Perceptron(
            learning_rate=0.5,
            initial_weights=draw.choices([-2, -1, 1, 2], k=2),  # zeros would begin with a tie
            initial_bias=0.5,
            max_epochs=EPOCHS,
            stop_early=False,
        ).fit(X, y)
        converges_on_time = model.mistakes_[-2] > 0 and model.mistakes_[-1] == 0
        if converges_on_time and model.n_updates_ == UPDATES:
            trace = model.set_params(trace=True).fit(X, y).trace_  # too slow for every draw
            if all(step.z != 0 for step in trace):
                return trace.styled(first_row=1)
    sys.exit(f"No table converges in {EPOCHS} epochs with {UPDATES} updates. Try other numbers.")


def read_students(path: Path) -> list[str]:
    if not path.exists():
        sys.exit(f"There is no {path}. List the students' ids in it, one on each line.")
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return [line.strip() for line in lines if line.strip()]


def hand_out(exercises: dict[str, Trace], folder: Path) -> None:
    tables = {exercise.to_text() for exercise in exercises.values()}
    if len(tables) < len(exercises):  # it is rare, but the draws are independent
        sys.exit("Two students drew the same table. Change SEED, unless the handouts are out.")

    folder.mkdir(parents=True, exist_ok=True)
    for student, exercise in exercises.items():
        exercise.worksheet().to_excel(folder / f"{student}.xlsx")


def collect(students: list[str], folder: Path) -> dict[str, list[Path]]:
    """Find each student's files, and report those that are not clearly anyone's."""
    files: dict[str, list[Path]] = {student: [] for student in students}
    for path in sorted(folder.rglob("*")):
        if path.is_dir() or path.name.startswith((".", "~$")):  # hidden files, and Excel's locks
            continue
        name = str(path.relative_to(folder))
        owners = [student for student in students if is_named_in(name, student)]
        if len(owners) == 1:
            files[owners[0]].append(path)
        else:
            print(f"Whose is {name!r}? Put one student's id in its name.")
    return files


def is_named_in(name: str, student: str) -> bool:
    """Find s12 in "Week 1_S12 (final).xlsx", but not in "s123.xlsx"."""
    letter_or_digit = r"[^\W_]"
    whole_id = f"(?<!{letter_or_digit}){re.escape(student)}(?!{letter_or_digit})"
    return re.search(whole_id, name, re.IGNORECASE) is not None


def marked(exercise: Trace, files: list[Path]) -> Result:
    """Mark a student's files. What cannot be marked gets no grade, which is not a grade of 0."""
    if not files:
        return Result("Not handed in.")
    sheets = [path for path in files if path.suffix.lower() in SPREADSHEETS]
    if len(sheets) != 1:
        names = [path.name for path in files]
        return Result("Not marked: hand in one .xlsx, .ods or .csv file.", f"We got {names}.")

    try:
        mark = exercise.check(sheets[0])
    except (OSError, ValueError) as error:
        summary = "Not marked: the feedback says what is wrong with the file."
        return Result(summary, without_python(str(error)))
    details, _, score_in_words = str(mark).rpartition("\n")
    if mark.doubt:
        return Result(score_in_words, details, doubt=mark.doubt)
    return Result(score_in_words, details, round(FULL_MARKS * mark.score, 1))


def write_feedback(results: dict[str, Result], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for student, result in results.items():
        text = f"{result.summary}\n\n{result.details}".strip()
        (folder / f"{student}.txt").write_text(f"{text}\n", encoding="utf-8")


def write_grades(results: dict[str, Result], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["student", "grade", "comment"])
        for student, result in results.items():
            writer.writerow([student, result.grade, result.comment])


def run_class(folder: Path) -> None:
    students = read_students(folder / "students.txt")
    exercises = {student: exercise_for(student) for student in students}
    hand_out(exercises, folder / "handouts")

    files = collect(students, folder / "answers")
    results = {student: marked(exercises[student], files[student]) for student in students}
    write_feedback(results, folder / "feedback")
    write_grades(results, folder / "grades.csv")
    for student, result in results.items():
        print(f"{student}  {result.doubt or result.summary}")
    if doubted := [student for student, result in results.items() if result.doubt]:
        print(f"Look at the answers of: {', '.join(doubted)}")


def make_up_a_class(folder: Path) -> None:
    """One answer is right, one stops half way, one is no table, one is missing, and one is odd."""
    (folder / "students.txt").write_text("s1\ns2\ns3\ns4\ns5\n", encoding="utf-8")
    answers = folder / "answers"
    answers.mkdir()
    exercise_for("s1").to_excel(answers / "s1.xlsx")
    exercise_for("s2")[:6].to_csv(answers / "Week 1_S2 (final).csv")
    (answers / "s3.xlsx").write_text("I will send it tomorrow.", encoding="utf-8")
    exercise_for("s5").styled(first_row=1, weights="before").to_excel(answers / "s5.xlsx")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_class(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            make_up_a_class(Path(scratch))
            run_class(Path(scratch))
