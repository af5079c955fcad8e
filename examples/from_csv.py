"""Train on a CSV file whose last column is the label. Needs pandas.

Run it as `python from_csv.py [FILE]`.
"""

import sys
from pathlib import Path

import pandas as pd

from perceptron import Perceptron

LAYOUT = (
    "The first line must name the columns, with commas between them. Pass read_csv "
    "sep=';' and decimal=',' for semicolons and decimal commas, sep='\\t' for tabs, "
    "skiprows= for title rows, or index_col=0 for a first column of row numbers."
)


def read_table(path: str | Path) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, skipinitialspace=True).rename(columns=str.strip)
    except UnicodeDecodeError:
        raise ValueError("It is not UTF-8. Save it as that, or pass read_csv encoding=.") from None
    except pd.errors.ParserError as error:
        raise ValueError(f"{str(error).strip()}. {LAYOUT}") from None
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
