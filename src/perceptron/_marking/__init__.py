"""`Trace.check`: mark a student's table. Read `marking` first.

answer_file    find the table in a file
answers        read its cells
matching       find the step that each row is about
sheet          judge each cell; `student_work` carries the student's own numbers forward
misreadings    the usual causes of a slip; `wrong_rules` has those of a whole table
own_rate       the rate that a student seems to have used
doubts         answers that need a teacher, and get no score
score          the score; `evidence` tells whether any work was shown
"""
