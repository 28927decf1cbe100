"""Text to a checked grammar, with source positions."""
