"""Taste: a ranking of violable melodic constraints, as in Optimality Theory.

`shape`, `constraints`, `taste` and `marks` run during play, so they import nothing heavy.
"""
