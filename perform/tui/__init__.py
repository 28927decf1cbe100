"""The terminal UI: screens and widgets that draw snapshots, send commands and call `api`."""
