"""The fitted model, and what it says about records. Read `model` first.

model          all that a trained estimator holds, and its answers for a table
predictor      its fast path for one record
shares         `explain_one` and `importances_`
pruning        `prune`
"""
