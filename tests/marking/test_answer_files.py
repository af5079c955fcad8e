"""A file gives the same mark however it was saved, or a refusal that says why."""

import io
import re
import time

import pandas as pd
import pytest
from cases import STUDENTS
from fuzzing import only_our_refusals
from hypothesis import given
from hypothesis import strategies as st
from students import is_right, score_unless_doubted

from perceptron import Perceptron

TRACE = Perceptron(trace=True).fit(*STUDENTS).trace_[:3]
# Worked by hand, with one slip that is carried forward: the first w1 should be 0.7.
CLEAN = """\
epoch,row,z,output,error,w1,w2,w3,bias
1,0,0,0,1,0.8,0.3,0.7,0.1
1,1,8.8,1,-1,0.6,-0.2,-0.1,0
1,2,1.1,1,0,0.6,-0.2,-0.1,0
"""
HEADER, *LINES = CLEAN.splitlines()
SLIP = ((0, "w1", 0.7, 0.8),)


def lines(*each):
    return "\n".join(each) + "\n"


def with_column(title, *cells):
    return lines(*map("{},{}".format, [HEADER, *LINES], [title, *cells]))


SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lines(
        *(f'"{line}"' for line in CLEAN.replace(",", '" "').replace(".", ",").splitlines())
    ).replace(" ", ","),
    "padded": CLEAN.replace(",", " , "),
    "title rows": "Homework 2; Jürgen,,\nbias,0\n\n" + CLEAN,
    "not UTF-8": ("Müller\n" + with_column("Erklärung", "unverändert", "", "")).encode("cp1252"),
    "empty rows": lines(HEADER, ",,,", LINES[0], "", *LINES[1:], ",,,,,,,,"),
    "empty columns": lines(*(f",{line},," for line in [HEADER, *LINES])),
    "start row": lines(HEADER, "start,,,,,0,0,0,0", *LINES),
    "units": lines(HEADER, "(n),(n),(no unit)", *LINES),
    "dashes": lines(HEADER, ",".join("-" * 9), *LINES),
    "heading among the rows": lines(HEADER, LINES[0], "Now the rest", HEADER, *LINES[1:]),
    "footer": CLEAN + "\nFinal,,,,,0.6,-0.2,-0.1,0\n2 updates in all\nChecked by Bo, 12 May\n",
    "notes": with_column("notes", '"tie, so\nupdate"', "", "2 steps later"),
    "notes without a title": lines(HEADER, LINES[0] + ",a tie", *LINES[1:]),
    "index of pandas": lines("," + HEADER, *map("{},{}".format, range(3), LINES)),
}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    path = tmp_path_factory.mktemp("answers") / "answer.csv"

    def check_file(content, trace=TRACE):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return trace.check(str(path))

    return check_file


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_students_save_it(name, check):
    mark = check(SAVED[name])
    assert (mark.slips, mark.score) == (SLIP, 0.9)


def test_the_round_trip(check):
    exercise = TRACE.signed().styled({"z": "net", "epoch": None}, 1, ("change", "after"))
    handout = exercise.worksheet().to_csv()
    with pytest.raises(ValueError, match="nothing to mark"):
        check(handout, exercise)
    for work in (
        "0,0,yes,0.7,0.3,0.7,0.1,0.7,0.3,0.7,0.1",
        "8.6,-8.6,yes,-0.2,-0.5,-0.8,-0.1,0.5,-0.2,-0.1,0",
        "0.7,0.7,no,,,,,-,-,,",
    ):
        handout = re.sub(r"(?<=\d),{11}\n", f",{work}\n", handout, count=1)
    mark = check(handout, exercise)
    assert (mark.ok, mark.score) == (True, 1)


def test_a_signed_table_from_windows(check):
    assert is_right(check("z;y·z\n0;0\n8,6;-8,6\n0,7;0,7\n".encode("cp1252"), TRACE.signed()))


@pytest.mark.parametrize("name", ["a;=2+3;b", 'a; "@b"', "a;-1;+c", "=1;=2"])
def test_no_formula_follows_a_semicolon(name, check):
    frame = pd.DataFrame({name: [1, 2]}, index=[name, "Bo"])
    trace = Perceptron(trace=True).fit(frame, [name, "no"]).trace_
    pieces = re.split("[;,\n]", trace.to_csv())
    formulas = [piece for piece in pieces if re.match(r'[ "]*([=+@]|-\D)', piece)]
    assert formulas == []
    assert pd.read_csv(io.StringIO(trace.to_csv())).columns[2].replace("'", "") == name
    assert check(trace.to_csv(), trace).ok


def test_pandas_reads_a_worksheet():
    frame = pd.read_csv(io.StringIO(TRACE.worksheet().to_csv()), header=None)
    assert frame.shape == (12, 13)
    assert frame.iloc[-1, :6].tolist() == ["1", "2", "4", "3", "7", "1"]


def test_three_decimal_places_are_not_taken_for_thousands(check):
    trace = Perceptron(1, trace=True).fit([[1.125]], [1]).trace_[:1]
    for text in ("z,w1\n0,1.125", "z;w1\n0;1,125", 'z,w1\n"0,0","1,125"'):
        assert is_right(check(text, trace))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_column("net", 0, 8.8, 1.1), "Cannot place the column 'net'.*styled"),
        (CLEAN.replace("w2", ""), "Cannot place the column ''"),
        (
            lines(
                *map(",".join, zip(*(line.split(",") for line in [HEADER, *LINES]), strict=True))
            ),
            "steps as columns",
        ),
        (CLEAN.replace(".", ","), "ambiguous.*decimal commas"),
        (CLEAN.replace("8.8", '"8,800"'), "8,800 is ambiguous"),
        (SAVED["decimal commas"].replace("8,8", "8.800"), "8.800 is ambiguous"),
        (lines(*LINES), "No line of the file has any of the titles"),
        ("", "No line of the file"),
        (CLEAN.encode("utf-16"), "Save it as CSV UTF-8"),
        ("%PDF-1.3\n1 0 obj\nb\n0\n", "Only an .xlsx, .ods or CSV file.*not a PDF"),
        (bytes.fromhex("d0cf11e0a1b11ae10000"), "Only an .xlsx, .ods or CSV file.*old .xls"),
        (CLEAN.replace("-1,", "\u20131,").encode("cp1252"), "as the file is not UTF-8"),
        (with_column("größe", 1, 2, 3).encode("cp1252"), "as the file is not UTF-8"),
        ("z" + "," * 5000 + "\n0" * 5000, "too many for this table"),
        (with_column("notes", '"a tie', "", ""), "Cannot read the file"),
        (CLEAN + lines(*LINES) * 20_000, "too many for this table"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_refusals(content, message, check):
    with pytest.raises(ValueError, match=message):
        check(content)


@pytest.mark.parametrize("cell", ["?", "???", "#REF!", "#DIV/0!", "#N/A"])
def test_a_line_with_only_an_unreadable_answer_is_no_remark(cell, check):
    assert check(lines("z", "0", cell, "0.7")).slips == ((1, "z", 8.6, cell),)
    assert is_right(check(lines("z", "0", "Why?", "8.6", "0.7", cell)))


def test_a_missing_file_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        TRACE.check(tmp_path / "absent.csv")


def test_a_long_cell_is_a_slip_at_once():
    began = time.process_time()
    assert "not a number" in str(TRACE.check({"z": ["1" * 20000 + "x"]}))
    assert time.process_time() - began < 2


PIECES = st.sampled_from(
    [*',;\t"\n\r-.\0', "start", "z", "w1", "1e308", "-1e308", "1/0", "1,234", "0", "9", "é", ""]
)
TEXTS = [content for content in SAVED.values() if isinstance(content, str)]
EDITS = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 4), PIECES), max_size=4)


@pytest.mark.slow
def test_a_damaged_file_is_marked_or_refused(check):
    marked = []

    @given(st.sampled_from(TEXTS), EDITS, st.sampled_from([b""] * 9 + [b"\xff"]))
    def damage(text, edits, end):
        for place, length, piece in edits:
            text = text[:place] + piece + text[place + length :]
        marked.append(False)
        with only_our_refusals():
            mark = check(text.encode() + end)
            assert 0 <= score_unless_doubted(mark) <= 1
            assert str(mark)
            marked[-1] = True

    damage()
    assert len(marked) / 5 < sum(marked) < len(marked)
