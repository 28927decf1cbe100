"""Runs the models for a piece, in the same way on stage and offline."""
