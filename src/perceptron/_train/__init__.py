"""Training. Read `visit` (one record), `weights` (the update) and `loop` (`fit`), in that order.

multiclass     the visits of `MultiClass`
stream         `partial_fit` and `learn_one`
settings       the parameters, checked
training_set   the records, their labels and their weights
layer, model   the neurons' state, and all that a trained estimator holds
start          the first weights
scaling        `standardize`
stopping       when a run ends, and which weights it keeps
evaluation     trying weights on records without learning
diagnostics    whether `fit` warns, and in which words; `probe` gives it evidence
vectors        a record, and its products with the weights
"""
