"""Patches: the TOML files that wire a grammar to ports and controllers."""
