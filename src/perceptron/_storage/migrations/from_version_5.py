"""Version 6 has the classes' counts, and knows which keys hold dates.

An older model has neither, so its bias and its dates go on as before.
"""

import numpy as np

from ..fields import Document


def migrated(document: Document) -> Document:
    scaler = document["scaler"]
    if scaler is not None:
        scaler = scaler | {"least_scale": np.zeros(len(scaler["seen"]))}
    neurons = [dict(each) | {"low_count": 0, "high_count": 0} for each in document["neurons"]]
    return document | {"date_keys": [], "scaler": scaler, "neurons": neurons}
