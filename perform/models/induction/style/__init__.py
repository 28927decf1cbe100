"""Learns a stochastic grammar that plays new music in the style of some works."""

from perform.models.induction.style.learning import style_grammar

__all__ = ["style_grammar"]
