"""Whether any line separates two classes.

`search` looks for a line or for rows that conflict, `proof` checks a conflict despite rounding, and
`verdict` puts the result into words.
"""
