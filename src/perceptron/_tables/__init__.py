"""Steps as a table, in each format. Read `layout`, then `table`.

layout         the columns, and what a step puts in each
table          text, Markdown, HTML and CSV; `latex` and `workbook` have the other formats
instructions   what a worksheet tells the student; `sentence` sets its formulas
"""
