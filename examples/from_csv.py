"""Train on a CSV file whose last column is the label. Needs pandas.

Run it as `python from_csv.py [FILE]`.
"""

import csv
import io
import sys
from pathlib import Path

import pandas as pd

from perceptron import Perceptron

LAYOUT = (
    "The first line must name the columns, with commas, semicolons or tabs between them. Pass "
    "read_csv decimal=',' for decimal commas, skiprows= for title rows, or index_col=0 for a "
    "first column of row numbers."
)


def read_table(path: str | Path) -> pd.DataFrame:
    try:
        # With sep=None, pandas finds the separator in the first line, so that must not be blank.
        text = io.StringIO(Path(path).read_text(encoding="utf-8-sig").lstrip("\n"))
        table = pd.read_csv(text, sep=None, engine="python", skipinitialspace=True)
    except UnicodeDecodeError:
        raise ValueError("It is not UTF-8. Save it as that, or change encoding= here.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise ValueError(f"{str(error).strip()}. {LAYOUT}") from None
    table = table.rename(columns=str.strip)
    # Spreadsheets pad a table with empty rows, and with empty columns that have no name.
    padding = table.columns.str.startswith("Unnamed: ") & table.isna().all()
    table = table.loc[:, ~padding]
    # Given more cells in a row than names, pandas takes the first cells for an index.
    is_shifted = not table.index.equals(pd.RangeIndex(len(table)))
    if is_shifted or table.shape[1] < 2 or table.columns.str.match(r"Unnamed: |-?[\d.]+$").any():
        raise ValueError(f"The columns were read as {list(table.columns)}. {LAYOUT}")
    return table.dropna(how="all").replace(r"\s+$", "", regex=True)


path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("students.csv")
try:
    table = read_table(path)
    hours, results = table.iloc[:, :-1], table.iloc[:, -1]
    model = Perceptron().fit(hours, results)
except (OSError, ValueError) as error:
    sys.exit(f"{path}: {error}")

print("boundary:", model.boundary_)
print("accuracy:", model.score(hours, results))
