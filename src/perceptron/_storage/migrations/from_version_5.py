"""Version 6 has the classes' counts, the types of the keys, and says by which rules text is read.

An older model has no counts and no types, so its bias and its dates go on as before.
"""

import numpy as np

from ..fields import Document

_KEY_LISTS = (
    "text_keys",
    "date_keys",
    "unit_keys",
    "unsure_date_keys",
    "digit_keys",
    "fitted_digit_keys",
)


def migrated(document: Document) -> Document:
    scaler = document["scaler"]
    if scaler is not None:
        scaler = scaler | {"least_scale": np.zeros(len(scaler["seen"]))}
    neurons = [dict(each) | {"low_count": 0, "high_count": 0} for each in document["neurons"]]
    key_types: Document = {name: [] for name in _KEY_LISTS}
    rules = {"text_rules": document.get("text_rules", 5)}  # version 4 has left its own
    return document | key_types | rules | {"scaler": scaler, "neurons": neurons}
