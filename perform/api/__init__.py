"""The public functions, a file for each group. `perform/__init__.py` exports them."""
