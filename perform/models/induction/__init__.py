"""Grammars learned from music."""
