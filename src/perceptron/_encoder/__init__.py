"""`open_vocabulary=True`: the way from raw records to the model's columns.

A *cell* is a raw value under a key. A table's cells are numbered three times. Take two rows, and a
model whose vocabulary is {"city=oslo": 0, "age": 1, "has(age)": 2}:

    {"age": 31, "city": "Oslo"}
    {"age": 58, "city": "New York"}

    cell id                   local feature        model column
    0  age, any number        0  age               1
    1  city, "Oslo"           1  city=oslo         0
    2  city, "New York"       2  city=new york     none yet
                              3  city:new          none yet
                              4  city:york         none yet

A *cell id* stands for a distinct cell, so that each is read only once. A *local feature* is a name
that those cells give. Its *model column* comes from the vocabulary, and learning adds those that
it lacks. The result is a sparse table, whose first row has 31 in column 1, and 1 in column 0.
`_scaling` takes it from there, and adds `has(age)`: in `fit` by `measuring.standardize_named`, and
in a stream by `online.observe` and `transform.transform_to_learn`, which an engine calls.

Read `cells`, then `encoder`.

cells            the features of one cell, which depend on nothing else
words            text in one spelling, and its words
amounts          numbers as people write them
dates            dates and times as people write them
limits           how large a record may be, and its inner dicts
key_types        which keys hold text, dates or codes
reader           those features as one model reads them, for a cell or a whole record
vocabulary       the features' names, each with its column
encoder          the way in for a table, through the next seven
from_dicts       cell ids for dicts and other named records
from_frame       cell ids for a data frame, column by column
frame_columns    what that asks of pandas, polars and Arrow
cell_table       the records, as cell ids
typing_keys      the types that its keys turn out to have
local_features   the records, as local features
learning         the records, as model columns, with the names that they add
one_record       the way in for a single dict, which needs no numbering
"""
