"""How often the port process reports the notes that it has sent."""

BATCH_SECONDS = 0.05
"""The least time between two routine `Played` reports."""
