"""What a grammar editor needs, with no user interface: its buffer, checks and completion."""
