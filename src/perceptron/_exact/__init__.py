"""Pencil-and-paper arithmetic on floats.

In float64, 0.1 + 0.2 - 0.3 is not zero, so a plain loop gets ties wrong. Two things mend that:

- After an update by short decimals, `snap` puts each weight back on the float nearest its decimal.
- A z that is within `error_bound` of a tie is worked out again by `settle`.
"""
