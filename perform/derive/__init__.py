"""A grammar, a seed and a timeline to a lazy stream of events."""
