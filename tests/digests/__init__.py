"""Digests of what Perform writes, to show that a change leaves it alone."""
