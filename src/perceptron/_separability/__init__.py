"""Whether any line separates two classes: the rule or HiGHS proposes, and we verify."""
