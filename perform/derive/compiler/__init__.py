"""Compiles a grammar's syntax tree to players: closures that each play one item on a line.

`grammar` compiles the rules, `items` their right-hand sides, and `values` the expressions in them.
`literals` turns notes that are written out into motifs (finished lists of tones) at once, and
`assembly` joins compiled items. `places` gives each use of a name its salt: the number that keeps
its random choices apart from those of every other use. `perform.derive` explains these words.
"""
