"""Turns text into a checked grammar, with source positions. Start at `parse.parse`.

`scanner`, `statements`, `items` and `expressions` read the text into the tree of `syntax`. `names`
and `flow` check it, `attach` gives each operator its item, and `lint` warns. `operators` is the
table of built-in words. `knobs` and `edits` find and rewrite the values that a performer sets.
"""
