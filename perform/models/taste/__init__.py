"""Taste: a ranking of violable melodic constraints, as in Optimality Theory.

`shape`, `constraints`, `taste` and `marks` run on stage, so they import nothing heavy.
"""
