"""Four-part harmony, learned from chorales."""
