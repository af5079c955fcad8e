"""Pictures of a neuron and its training. They need the `plot` extra (Matplotlib).

They follow the active Matplotlib style, tell classes apart by shape as well as colour, and never
call `show`.
"""

from ._animation import animate
from ._boundary import boundary
from ._curves import activations, loss, mistakes
from ._diagram import neuron

__all__ = ["activations", "animate", "boundary", "loss", "mistakes", "neuron"]
