"""What many of the public functions do with their arguments, before any long work."""
