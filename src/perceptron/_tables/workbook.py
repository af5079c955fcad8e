"""Write a table as an .xlsx file, and read the cells of an .xlsx or .ods file.

Both readers can tell how large a sheet is before its cells are laid out in memory. A file of a
few kilobytes can claim billions of them.
"""

import io
import math
import textwrap
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from .._errors import import_extra
from .._text import number, one_line
from .._threads import PROCESS_LOCK
from .layout import Cell

Grid = list[list[Cell]]  # a sheet's rows, which may differ in length

_EXCEL_ROWS = 2**20
_EXCEL_COLUMNS = 2**14
_EXCEL_DIGITS = 15
_LINE_LENGTH = 90  # of the instructions
_COLUMN_WIDTHS = (10, 40)  # the least and the most, in characters

_MOST_BYTES = 50_000_000  # of a file, with any photographs in it
_XML_BYTES_PER_CELL = 40  # of the cells that are allowed, most of which a real file leaves out
_PICTURES = ("xl/media/", "Pictures/")  # these folders are never unpacked


class TooLargeError(ValueError):
    def __init__(self, size: str) -> None:
        super().__init__(
            f"The file has over {size}, too many for this table. Copy the table to a new file."
        )


class _SaveAgainError(ValueError):
    """A file that a spreadsheet can mend."""


def _uncalculated(formula: str) -> _SaveAgainError:
    """A program wrote a formula, and no spreadsheet has worked it out."""
    return _SaveAgainError(
        f"The formula {formula} was saved without its value. Open the file in a spreadsheet, and "
        "save it again."
    )


def write_xlsx(path: Path, instructions: Sequence[str], grid: Grid, texts: Grid) -> None:
    """Write the instructions, and under them the grid. `texts` has its cells as they print."""
    if path.suffix.lower() != ".xlsx":
        raise ValueError(f"to_excel writes an .xlsx file, so name it so; got {path.name!r}.")
    if len(grid[0]) > _EXCEL_COLUMNS:
        raise ValueError(
            f"The table has {len(grid[0]):,} columns, and a sheet holds {_EXCEL_COLUMNS:,}. "
            "Use to_csv."
        )
    openpyxl = import_extra("openpyxl", "sheets")
    book = openpyxl.Workbook()
    sheet = book.active

    lines = [part for line in instructions for part in textwrap.wrap(line, _LINE_LENGTH)]
    for row, line in enumerate(lines, 1):
        _put(sheet.cell(row, 1), line)
    header_row = len(lines) + 2 if lines else 1
    cells = [list(map(_number_or_text, *rows)) for rows in zip(grid, texts, strict=True)]
    _write_grid(openpyxl, sheet, cells, header_row)

    sheet.sheet_properties.pageSetUpPr.fitToPage = True  # printed, it is one page wide
    sheet.page_setup.fitToHeight = 0
    content = io.BytesIO()  # so that a failure leaves an earlier file whole
    book.save(content)
    path.write_bytes(content.getvalue())


def _write_grid(openpyxl: ModuleType, sheet: Any, grid: Grid, header_row: int) -> None:
    styles = openpyxl.styles
    edge = styles.Side(style="thin", color="999999")
    box = styles.Border(left=edge, right=edge, top=edge, bottom=edge)
    to_the_right = styles.Alignment(horizontal="right")
    narrowest, widest = _COLUMN_WIDTHS

    for column, values in enumerate(zip(*grid, strict=True), 1):
        for row, value in enumerate(values, header_row):
            cell = sheet.cell(row, column)
            cell.border = box
            cell.alignment = to_the_right
            _put(cell, value)
        title = sheet.cell(header_row, column)
        title.font = styles.Font(name=title.font.name, size=title.font.size, bold=True)
        longest = max(len(number(v) if isinstance(v, float) else str(v)) for v in values)
        width = min(max(longest + 2, narrowest), widest)
        sheet.column_dimensions[title.column_letter].width = width


def _put(cell: Any, value: float | str) -> None:
    if value == "":
        # It keeps the format General. Under that of a number, LibreOffice still takes 1/2 for a
        # date, and saves a plain 46389 in which no date can be seen.
        return
    if isinstance(value, str):
        cell.value = one_line(value)
        cell.data_type = "s"  # openpyxl takes =A1 for a formula, and #N/A for an error
        cell.quotePrefix = True  # it stays text when it is edited, too
    else:
        cell.value = value


def _number_or_text(value: Cell, text: str) -> float | str:
    """Keep a number that a spreadsheet can hold. A label of True or False is a word."""
    is_float = isinstance(value, float) and math.isfinite(value)
    is_short_integer = type(value) is int and abs(value) < 10**_EXCEL_DIGITS
    return float(value) if is_float or is_short_integer else text


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in _READERS


def read_sheets(path: Path, most_cells: int) -> list[Grid]:
    """Give the values of each sheet that is not hidden. A formula gives its saved value."""
    package, read = _READERS[path.suffix.lower()]
    library = import_extra(package, "sheets")
    if path.stat().st_size > _MOST_BYTES:
        raise TooLargeError(f"{_MOST_BYTES:,} bytes")
    # Two threads in `catch_warnings` at once would each put back the other's filters.
    with PROCESS_LOCK, path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=package)  # of styles and extensions, not of values
        try:
            with zipfile.ZipFile(file) as archive:
                _require_small(archive, most_cells * _XML_BYTES_PER_CELL)
            return read(library, path, _Allowance(most_cells))
        except (TooLargeError, _SaveAgainError):
            raise
        except Exception as error:  # a damaged file can make a reader raise anything
            raise ValueError(
                f"Cannot read the file as {path.suffix}. It is damaged, has a password, or is "
                "another kind of file that was renamed. Open it in a spreadsheet, and save it as "
                ".xlsx or .ods with no password."
            ) from error


def _require_small(archive: zipfile.ZipFile, most_bytes: int) -> None:
    parts = [part for part in archive.infolist() if not part.filename.startswith(_PICTURES)]
    if sum(part.file_size for part in parts) > most_bytes:
        raise TooLargeError(f"{most_bytes:,} bytes when unpacked")


class _Allowance:
    """Counts the cells of all a file's sheets, and refuses the file once they are too many."""

    def __init__(self, most_cells: int) -> None:
        self._most_cells = most_cells
        self._n_cells = 0

    def spend(self, n_cells: int) -> None:
        self._n_cells += n_cells
        if self._n_cells > self._most_cells:
            raise TooLargeError(f"{self._most_cells:,} cells")


def _read_xlsx(openpyxl: ModuleType, path: Path, allowance: _Allowance) -> list[Grid]:
    with path.open("rb") as file:
        # openpyxl gives a cell's value or its formula, and never both.
        values = openpyxl.load_workbook(file, read_only=True, keep_links=False, data_only=True)
        formulas = openpyxl.load_workbook(file, read_only=True, keep_links=False)
        if not values.worksheets:
            raise _SaveAgainError(
                "The workbook has no sheet that can be read, as in the format Strict Open XML. "
                "Save it as an ordinary .xlsx file."
            )
        pairs = zip(values.worksheets, formulas.worksheets, strict=True)
        shown = [pair for pair in pairs if pair[0].sheet_state == "visible"]
        results: dict[str, Cell] = {}
        grids = [list(_xlsx_rows(*pair, results, allowance)) for pair in shown]

        # A program that works out no formula stores 0 for each, and asks for a full calculation.
        # openpyxl reports that request of any file that does not deny it.
        settings = zipfile.ZipFile(file).read("xl/workbook.xml")
        if b'fullCalcOnLoad="1"' in settings and set(results.values()) == {0}:
            raise _uncalculated(f"in {next(iter(results))}")
        return grids


def _xlsx_rows(
    values: Any, formulas: Any, results: dict[str, Cell], allowance: _Allowance
) -> Iterator[list[Cell]]:
    """Give the rows as far as they are filled. Formatting alone may reach to the sheet's end."""
    values.reset_dimensions()  # the size that a sheet states is often wrong
    formulas.reset_dimensions()
    n_given = 0
    for n, (cells, sources) in enumerate(zip(values.rows, formulas.rows, strict=True)):
        if n == _EXCEL_ROWS:
            raise TooLargeError(f"{_EXCEL_ROWS:,} rows")
        if not cells:
            continue
        allowance.spend(len(cells))
        row = [_xlsx_value(cell, source, results) for cell, source in zip(cells, sources)]
        if any(value is not None for value in row):
            allowance.spend(n - n_given)
            yield from ([] for _ in range(n_given, n))
            yield row
            n_given = n + 1


def _xlsx_value(cell: Any, source: Any, results: dict[str, Cell]) -> Cell:
    """Give a cell's value, and note it in `results` if it is a formula's."""
    if source.data_type == "f":
        if cell.value is None and cell.data_type == "n":  # an empty text is a value
            raise _uncalculated(f"in {source.coordinate}")
        results[source.coordinate] = cell.value
    return cell.value


def _read_ods(odfdo: ModuleType, path: Path, allowance: _Allowance) -> list[Grid]:
    document = odfdo.Document(path)
    tables = enumerate(document.body.tables)
    shown = [table for n, table in tables if not table.style or document.get_table_displayed(n)]
    return [_ods_rows(table, allowance) for table in shown]


def _ods_rows(table: Any, allowance: _Allowance) -> Grid:
    """Read each stored row and cell once, as `traverse` would copy it for each of its repeats."""
    rows = []
    for row in table.get_elements("descendant::table:table-row"):  # in groups too
        cells = row.get_elements("table:table-cell | table:covered-table-cell")
        values = [(_ods_value(cell), cell.repeated or 1) for cell in cells]
        rows.append((_repeated(values, None, allowance), row.repeated or 1))
        allowance.spend(len(rows[-1][0]) * (rows[-1][1] - 1))
    return _repeated(rows, [], allowance)


def _repeated(runs: list[tuple[Any, int]], empty: object, allowance: _Allowance) -> list[Any]:
    """Lay out items with their counts. Formatting alone may reach to the sheet's end."""
    while runs and runs[-1][0] == empty:
        runs.pop()
    allowance.spend(sum(count for _, count in runs))
    return [item for item, count in runs for _ in range(count)]


def _ods_value(cell: Any) -> Cell:
    value = cell.value
    if value is None and cell.formula and not cell.get_elements("text:p"):
        raise _uncalculated(repr(cell.formula.removeprefix("of:")[:40]))
    if value == "":  # an error such as #REF! has only the text that is shown
        return "".join(paragraph.inner_text for paragraph in cell.get_elements("text:p"))
    return value


_READERS = {".xlsx": ("openpyxl", _read_xlsx), ".ods": ("odfdo", _read_ods)}
