"""Playing in real time."""
