"""`fit`. Read `loop` first.

start         the first weights
stopping      when the epochs end
evaluation    trying weights on records without learning
tracing       the engine of `trace=True`
calibration   the last shift of a self-tuned bias, so that probabilities add up
"""
