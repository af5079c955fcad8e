"""The quick path of `learn_one` and `predict_one`, without the tables that would cost more.

It takes only plain records, and leaves all others, and every refusal, to the way of many records.
"""
