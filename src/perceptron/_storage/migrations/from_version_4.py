"""Version 5 has each column's last value."""

import numpy as np

from ..fields import Document


def migrated(document: Document) -> Document:
    scaler = document["scaler"]
    if scaler is None:
        return document
    return document | {"scaler": scaler | {"last": np.zeros(len(scaler["seen"]))}}
