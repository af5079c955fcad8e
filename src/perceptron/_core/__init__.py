"""What a visit needs. Read `visit`, then `weights`.

visit          what happens to one record
multiclass     the same, for the neurons of a `MultiClass`
options        the parameters, as a visit takes them
record         a record, and the sums over its entries
weights        the weights, and the functions that move them
layer          all that a row of neurons holds
estimate       one record's z, for prediction
standardize    a stream's record, taken into the statistics and scaled
scaler         those statistics, and the way back to the user's units
views          the same numbers, in the form that Python reads fastest

Numba compiles `visit` and `standardize`, so they and what they call keep to numbers, arrays and
named tuples.
"""
