"""`open_vocabulary=True`: the way from records to named features. Read `cells`, then `encoder`.

cells            the features of one cell, which depend on nothing else
reader           those features as one model reads them, for a cell or a whole record
names            the features' names, each with its column
kinds            flags, measurements and zeros, and the features `has(k)` and `k=0`
cell_table       many records, with each distinct cell listed once
dicts            such a table from dicts and other named records
frames           such a table from a data frame, column by column
frame_columns    what that asks of pandas, polars and Arrow
table_features   the features of such a table
learning         the names that it adds to a model
encoder          the way in for a table
one_record       the way in for a single dict
dates            the warning about dates whose order is unsure
"""
