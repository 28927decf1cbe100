"""The state of the whole performance: shown on a screen, written to the journal, and restored."""
