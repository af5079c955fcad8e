"""What `trace=True` records of each visit, and its arithmetic in words. Read `step` first.

step         `Step`, and its form in a pickle
data         a step's numbers
context      what the steps of one call have in common
arithmetic   `Step.explain`
old_steps    steps as earlier releases pickled them
"""
