"""The .xlsx handout, and the .xlsx and .ods files that come back."""

import datetime
import random
import re
import sys
import tracemalloc
import zipfile
from html import escape

import odfdo
import openpyxl
import pandas as pd
import pytest
from cases import peak_bytes
from fuzzing import only_our_refusals
from students import is_right, score_unless_doubted

from perceptron import Perceptron

X, Y = [[2, 1], [1, 3], [4, 1]], [1, 0, 1]
TRACE = Perceptron(0.5, trace=True).fit(X, Y).trace_[:3]
HEADER = ["z", "output", "error", "w1", "w2", "bias"]
WORK = [[0, 0, 1, 1, 0.5, 0.5], [3, 1, -1, 0.5, -1, 0], [1, 1, 0, 0.5, -1, 0]]  # by hand


def values_of(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


def xlsx(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def edit(path, old, new):
    """Replace some XML, to get what only a spreadsheet writes."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old.encode() in part for part in parts.values())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old.encode(), new.encode()))


def ods_cell(value):
    if isinstance(value, str):
        kind = 'office:value-type="string"'
    elif isinstance(value, bool):
        kind = f'office:value-type="boolean" office:boolean-value="{str(value).lower()}"'
    elif isinstance(value, datetime.date):
        kind = f'office:value-type="date" office:date-value="{value}"'
    else:
        kind = f'office:value-type="float" office:value="{value}"'
    return f"<table:table-cell {kind}><text:p>{escape(str(value))}</text:p></table:table-cell>"


def ods_row(cells, repeated=1):
    return f'<table:table-row table:number-rows-repeated="{repeated}">{cells}</table:table-row>'


def ods_blanks(count):
    return f'<table:table-cell table:style-name="ce1" table:number-columns-repeated="{count}"/>'


def ods(path, rows, below=""):
    """Write a sheet that is formatted to its end, as LibreOffice saves one."""
    filled = [ods_row("".join(map(ods_cell, row)) + ods_blanks(16384 - len(row))) for row in rows]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        '<table:table table:name="A"><table:table-column table:number-columns-repeated="16384"/>'
        f"{''.join(filled)}{below}{ods_row(ods_blanks(16384), 1_000_000)}"
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", content)
    return path


@pytest.fixture(params=[xlsx, ods])
def saved(request, tmp_path):
    path = tmp_path / f"Answer.{request.param.__name__.upper()}"
    return lambda rows: request.param(path, rows)


def test_the_table_is_written_as_numbers(tmp_path):
    assert TRACE.to_excel(str(tmp_path / "key.xlsx")) is None
    assert values_of(tmp_path / "key.xlsx") == [
        ["epoch", "row", "x1", "x2", "target", *HEADER],
        ["start", *[None] * 7, 0, 0, 0],
        *([1, n, *X[n], Y[n], *WORK[n]] for n in range(3)),
    ]
    TRACE.by_epoch().to_excel(tmp_path / "epochs.xlsx")
    assert values_of(tmp_path / "epochs.xlsx")[2] == [1, 2, 0.5, -1, 0, "0, 0, 1"]


def test_a_handout_is_filled_in_and_marked(tmp_path):
    path = tmp_path / "handout.xlsx"
    TRACE.worksheet().to_excel(path)
    rows = values_of(path)
    assert rows[0][0] == "Learning rate: 0.5."
    assert rows[-1] == [1, 2, 4, 1, 1, *[None] * 6]
    with pytest.raises(ValueError, match="nothing to mark"):
        TRACE.check(path)

    book = openpyxl.load_workbook(path)
    for cells, work in zip(list(book.active.rows)[-3:], WORK, strict=True):
        for cell, value in zip(cells[5:], work, strict=True):
            assert cell.number_format == "General"  # any other would hide that 1/2 became a date
            cell.value = value
    book.save(path)
    mark = TRACE.check(path)
    assert (mark.ok, mark.score) == (True, 1)


def test_no_name_or_label_becomes_a_formula_or_a_number(tmp_path):
    frame = pd.DataFrame(X, ["=1+1", "#REF!", "007"], ["=A1", "a;=2+3;b\x07"])
    trace = Perceptron(0.5, trace=True).fit(frame, ["+1/2", "+", "+1/2"]).trace_[:3]
    trace.to_excel(tmp_path / "key.xlsx")
    header, _, *rows = openpyxl.load_workbook(tmp_path / "key.xlsx").active.rows
    cells = [header[2], header[3], *(row[1] for row in rows), rows[0][4]]
    assert [cell.value for cell in cells] == ["=A1", "a;=2+3;b ", "=1+1", "#REF!", "007", "+1/2"]
    assert {cell.data_type for cell in cells} == {"s"}
    assert trace.check(tmp_path / "key.xlsx").ok


def test_what_to_excel_refuses(tmp_path):
    with pytest.raises(ValueError, match="writes an .xlsx file"):
        TRACE.to_excel(tmp_path / "key.ods")
    wide = Perceptron(trace=True).partial_fit([[1] * 8200], [1], classes=[0, 1]).trace_
    with pytest.raises(ValueError, match="16,407 columns.*to_csv"):
        wide.to_excel(tmp_path / "key.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_cells_take_the_way_of_a_csv_file(saved):
    rows = [["Müller, week 2"], [], [*HEADER, "notes"], [0, 0, 1, "1,0", "1/2", 0.5, "a tie"]]
    rows += [[3, 1, -1, "½", -1, 0.1 + 0.2 - 0.3], [1, 1, 0, "-", "-", 7], ["Two updates"]]
    assert TRACE.check(saved(rows)).slips == ((2, "bias", 0, 7),)


def test_a_number_is_never_ambiguous_but_text_may_be(saved):
    trace = Perceptron(1, trace=True).fit([[1.125]], [1]).trace_[:1]
    assert is_right(trace.check(saved([["z", "w1"], ["0,0", 1.125]])))
    with pytest.raises(ValueError, match="1,125 is ambiguous"):
        trace.check(saved([["z", "w1"], [0, "1,125"]]))


def test_numbers_without_a_title_are_refused(saved):
    with pytest.raises(ValueError, match="Cannot place the column ''"):
        TRACE.check(saved([["z"], [0, 0], [3, 1], [1, 1]]))


def test_the_sheet_that_was_worked_in_is_marked(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", [["scratch", 1]] * 30, [HEADER], [HEADER, *WORK])
    assert TRACE.check(path).score == 1


def test_a_formula_counts_by_its_value(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", [["z"], [0], [333], [1], [444]])
    edit(path, 't="n"><v>444</v>', 't="str"><f>""</f><v></v>')
    edit(path, "<v>333</v>", "<f>1+2</f><v>3</v>")
    assert is_right(TRACE.check(path))
    edit(path, "<v>3</v>", "")
    with pytest.raises(ValueError, match="formula in A3 was saved without its value"):
        TRACE.check(path)

    path = ods(tmp_path / "a.ods", [["z"], [0], [3], [1]])
    edit(path, 'office:value="3"', 'office:value="3" table:formula="of:=1+2"')
    assert is_right(TRACE.check(path))


def test_a_date_or_an_error_is_a_slip(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", [["z", "w2"], [0, datetime.date(2027, 1, 2)], ["#REF!", -1]])
    other = ods(tmp_path / "a.ods", [["z", "w2"], [0, 99], ["#REF!", -1]])
    edit(other, '"float" office:value="99"', '"date" office:date-value="2027-01-02"')
    edit(other, '"string"><text:p>#', '"string" office:string-value=""><text:p>#')
    for mark in (TRACE.check(path), TRACE.check(other)):
        assert [slip[:2] for slip in mark.slips] == [(0, "w2"), (1, "z")]
        assert "That is a date" in str(mark)


def test_the_size_that_a_sheet_states_is_not_believed(tmp_path):
    for size in ("A1:XFD1048576", "A1:A1"):
        path = xlsx(tmp_path / "a.xlsx", [HEADER, *WORK])
        edit(path, "A1:F4", size)
        assert TRACE.check(path).score == 1


def far_cell(place):
    def write(folder):
        book = openpyxl.Workbook()
        book.active.append(HEADER)
        book.active[place] = 1
        book.save(folder / "a.xlsx")
        return folder / "a.xlsx"

    return write


def repeated(cells, n_rows):
    return lambda folder: ods(folder / "a.ods", [HEADER], below=ods_row(cells, n_rows))


def much_xml(folder):
    path = xlsx(folder / "a.xlsx", [HEADER])
    edit(path, "</sheetData>", "<row/>" * 1_000_000 + "</sheetData>")
    return path


def many_bytes(folder):
    with (folder / "a.xlsx").open("wb") as file:
        file.truncate(60_000_000)
    return folder / "a.xlsx"


ONES = ods_cell(1).replace("office:value=", 'table:number-columns-repeated="16384" office:value=')
LONG_TEXTS = ods_cell("a" * 100_000)


@pytest.mark.parametrize(
    "write",
    [
        pytest.param(far_cell("XFD110000"), marks=pytest.mark.slow),
        repeated(ONES, 1000),
        repeated(ONES, 1_000_000),
        repeated(ods_blanks(10**9) + ods_cell(1), 1),
        repeated(LONG_TEXTS, 20),
        much_xml,
        many_bytes,
    ],
)
def test_a_huge_file_or_sheet_is_refused_in_little_memory(write, tmp_path):
    TRACE.check(ods(tmp_path / "small.ods", [HEADER, *WORK]))  # so that no import is counted
    path = write(tmp_path)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="too many for this table"):
            TRACE.check(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 30_000_000


def test_a_damaged_or_missing_file(saved):
    path = saved([HEADER, *WORK])
    edit(path, "</", "<")
    with pytest.raises(ValueError, match="Cannot read the file as"):
        TRACE.check(path)
    path.write_text("z\n0\n3\n1\n")
    with pytest.raises(ValueError, match="Cannot read the file as"):
        TRACE.check(path)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        TRACE.check(path)


def test_a_renamed_file_is_refused_in_plain_words(tmp_path):
    with pytest.raises(ValueError, match="another kind of file that was renamed") as refusal:
        TRACE.check(ods(tmp_path / "a.xlsx", [HEADER, *WORK]))
    assert "KeyError" not in str(refusal.value)


def test_any_cells_are_marked_or_refused(saved):
    draw = random.Random(0)
    odd_cells = ["", "?", "-", "start", "z", "w", "1,234", "1/0", "[1, 2]", "#N/A", "=1+1", "é"]
    odd_cells += [0, -7, 0.1, 1e308, -1e308, 5e-324, 10**30, True, datetime.date(2027, 1, 2)]
    scores = []
    for _ in range(30):
        rows = [["epoch", *HEADER], ["start", "", "", "", 0, 0, 0], *([1, *row] for row in WORK)]
        for _ in range(draw.choice([1, 3, 20])):
            row = draw.choice(rows)
            row[draw.randrange(len(row))] = draw.choice(odd_cells)
        path = saved(rows)
        with only_our_refusals():
            scores.append(score_unless_doubted(TRACE.check(path)))
    assert len(scores) >= 10
    assert all(0 <= score <= 1 for score in scores)


def test_damaged_bytes_give_the_same_mark_or_a_refusal(saved):
    draw = random.Random(0)
    path = saved([HEADER, *WORK])
    whole = path.read_bytes()
    n_refused = 40
    for _ in range(20):
        place = draw.randrange(len(whole))
        overwritten = whole[:place] + draw.randbytes(2) + whole[place + 2 :]
        for content in (overwritten, whole[:place]):
            path.write_bytes(content)
            with only_our_refusals():
                assert TRACE.check(path).score == 1
                n_refused -= 1
    assert n_refused > 20


def test_the_missing_extra_is_named(saved, tmp_path, monkeypatch):
    path = saved([HEADER, *WORK])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    monkeypatch.setitem(sys.modules, "odfdo", None)
    with pytest.raises(ImportError, match=r"single-neuron\[sheets\]"):
        TRACE.check(path)
    with pytest.raises(ImportError, match=r"single-neuron\[sheets\]"):
        TRACE.to_excel(tmp_path / "key.xlsx")


def test_two_filled_sheets_are_a_doubt_unless_one_is_hidden(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", [HEADER, [9] * 6], [HEADER, *WORK])
    assert "two filled attempts" in TRACE.check(path).doubt
    book = openpyxl.load_workbook(path)
    book.worksheets[1].sheet_state = "hidden"
    book.save(path)
    assert TRACE.check(path).ok


def test_a_hidden_sheet_of_an_ods_file_is_passed_over(tmp_path):
    document = odfdo.Document("spreadsheet")
    document.body.tables[0].set_values([HEADER, [9] * 6])
    document.body.append(odfdo.Table("second"))
    document.body.tables[1].set_values([HEADER, *WORK])
    document.save(tmp_path / "a.ods")
    assert "two filled attempts" in TRACE.check(tmp_path / "a.ods").doubt
    document.set_table_displayed(0, False)
    document.save(tmp_path / "a.ods")
    assert TRACE.check(tmp_path / "a.ods").ok


def test_formulas_that_no_spreadsheet_has_worked_out_are_refused(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", [HEADER, [0, 0, "=1-B2", 1, 0.5, 0.5]])
    with zipfile.ZipFile(path) as archive:
        (empty,) = re.findall(r"</f>(<v.*?)</c>", archive.read("xl/worksheets/sheet2.xml").decode())
    edit(path, f"</f>{empty}", "</f><v>0</v>")  # as XlsxWriter stores it
    formula = ods_row('<table:table-cell table:formula="of:=1-[.B2]"/>')
    for file in (path, ods(tmp_path / "a.ods", [HEADER], below=formula)):
        with pytest.raises(ValueError, match="saved without its value"):
            TRACE.check(file)
    edit(path, ' fullCalcOnLoad="1"', "")  # a spreadsheet's own 0
    assert TRACE.check(path).got == 0


def test_groups_of_rows_in_an_ods_file(tmp_path):
    first, second, third = (ods_row("".join(map(ods_cell, row))) for row in WORK)
    group = "<table:table-row-group>{}</table:table-row-group>".format
    assert TRACE.check(ods(tmp_path / "a.ods", [HEADER], group(first + group(second)) + third)).ok


def test_a_far_note_and_a_repeated_text_take_little_memory(tmp_path):
    note = ods_row(ods_blanks(6), 90_000) + ods_row(ods_cell("a note"))
    assert TRACE.check(ods(tmp_path / "a.ods", [HEADER, *WORK], note)).ok
    path = ods(tmp_path / "b.ods", [HEADER, *WORK], ods_row(ods_cell("x" * 30_000), 50_000))

    def check():
        with pytest.raises(ValueError, match="characters, too many"):
            TRACE.check(path)

    assert peak_bytes(check) < 10_000_000


def test_a_workbook_in_the_strict_format_is_refused_by_name(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", [HEADER, *WORK])
    ordinary = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    edit(path, ordinary, "http://purl.oclc.org/ooxml/officeDocument/relationships")
    with pytest.raises(ValueError, match="Strict Open XML.*ordinary .xlsx"):
        TRACE.check(path)


def test_a_second_try_without_titles_is_a_doubt_but_an_exact_copy_is_none(tmp_path):
    first = [HEADER, *WORK[:2], [9, 1, 0, 0.5, -1, 0]]
    whole = [[1, row, 0, 0, 0, *cells] for row, cells in enumerate(WORK)]
    for sheets in ([first, whole], [[*first, ["Corrected:"], *WORK]]):
        assert "two filled attempts" in TRACE.check(xlsx(tmp_path / "a.xlsx", *sheets)).doubt
    assert TRACE.check(xlsx(tmp_path / "a.xlsx", [HEADER, *WORK], [HEADER, *WORK])).ok
