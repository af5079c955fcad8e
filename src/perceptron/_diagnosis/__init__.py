"""Is the model that `fit` trained any good? Read `verdict` first.

verdict      the stop reason, and the model that the user gets
warning      whether `fit` warns, and in which words
probe        evidence: how the model compares with a constant answer, and with a better line
wild_cells   evidence: a cell that has cost the model a feature
"""
