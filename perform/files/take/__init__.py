"""Takes: the logs of performances."""
