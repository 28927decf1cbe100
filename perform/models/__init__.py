"""Notes in, notes out: the listener, the sequence core and the continuator."""
