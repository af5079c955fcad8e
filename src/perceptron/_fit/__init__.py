"""`fit`. Read `loop` first.

epoch         one pass over the records
start         the first weights
passes        how many epochs a self-tuning sigmoid takes
stopping      when the epochs end
evaluation    trying weights on records without learning
tracing       the engine of `trace=True`
calibration   the last shift of a self-tuned bias, so that probabilities add up
progress      the bar of `progress=True`
"""
