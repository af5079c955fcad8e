"""Whether any line separates two classes: HiGHS proposes an answer, and it is then verified."""
