"""`standardize`: train on (x - shift) / scale, and report in the user's units.

A column is scaled in one of four ways:

- A *centred* column gets mean 0 and standard deviation 1, with its zeros counted. The bias takes up
  the shift. Every column of a dense table is centred. So is a numbered sparse one that is non-zero
  in half of the records.
- A *flag* is a named feature whose values have all been 0 or 1. It is left as it is.
- A *measurement* is any other named feature. It is centred and scaled by its non-zero values, and
  stays 0 where it is absent. The feature `has(k)` says that it is there, and takes up the shift.
- Any other column is divided by the root mean square of its non-zero values.

A flag or a measurement that has had a zero in training also has the feature `k=0`. That and
`has(k)` are *derived* from the column of k, which is called their *key*. No record has them itself.

A zero's inputs are multiplied by a *strength*, which is near 1 where zeros are rare, and 0 where
they are the rule. Say that it is 0.9 for age, which has a shift of 40 and a scale of 10:

    record         expanded, in the user's units    inputs, as the rule sees them
    {"age": 55}    has(age) 1, age 55               has(age) 1, age 1.5
    {"age": 0}     has(age) 1, age 0, age=0 1       has(age) 0.9, age 0.9 * -2, age=0 0.9
    {}             nothing                          nothing

The zero's -4 is clipped to -2. A stream gives age itself no input until it has had 8 values, and
`fit` gives none to a `has(k)` that is 1 in every record.

Read `statistics`, then `transform`.

statistics      what is known of each column
transform       one record's inputs
zeros           the inputs of a zero
online          a stream's record, taken into the statistics
measuring       the statistics of a whole table, for `fit`
scaler          `Scaler`, which holds them, and answers the other folders' questions
derived         when a key needs `has(k)` or `k=0`
tables          `transform`, for many records at once
omitted_zeros   when a table's zeros need not be listed
units           the way between trained weights and the user's
snapshot        the scaling of one step of a trace
stored          the statistics as a file has them

No other folder looks into a scaler's arrays. They only pass them on whole, to back them up, to
compile for them or to store them. Numba compiles `statistics`, `transform`, `zeros` and `online`,
so what it calls there keeps to numbers, arrays and named tuples.
"""
