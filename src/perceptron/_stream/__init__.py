"""`partial_fit` and `learn_one`. A stream is one epoch, however it is cut.

A call costs its records, not the model's width, so it changes the model in place. A `Backup` of
what it can touch puts the model back if the call is refused or interrupted.

resume        whether a model can go on under the present parameters
chunks        `partial_fit`, and any single record that needs a closer look
records       `learn_one`, by the fast path
classes       new labels, for `open_classes`
backup        what a call can change, and the way back
convergence   whether a stream stands as converged
"""
