"""Models that learn from notes, and that make or judge notes."""
