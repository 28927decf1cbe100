"""Players: the closures that a grammar's items are compiled to."""
