"""What a visit needs. Read `visit`, then `weights`.

visit          what happens to one record
multiclass     the same, for the neurons of a `MultiClass`
options        the parameters, as a visit takes them
record         a record, and the sums over its entries
weights        the weights, and the functions that move them
prior          the classes' shares, in a self-tuned bias
layer          all that a row of neurons holds
estimate       one record's z, for prediction
views          the same numbers, in the form that Python reads fastest

Numba compiles `visit`, so it and what it calls keep to numbers, arrays and named tuples.
"""
