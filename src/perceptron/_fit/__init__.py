"""`fit`. Read `loop` first.

start               the first weights
column_statistics   `standardize`, for all the records at once
stopping            when the epochs end
evaluation          trying weights on records without learning
tracing             the engine of `trace=True`
"""
