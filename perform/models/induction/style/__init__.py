"""Stochastic grammars of a style: one to read and play, and one to predict with."""

from perform.models.induction.style.learning import style_grammar

__all__ = ["style_grammar"]
