"""A package, because one of the benchmark peers installs a `tests` that would hide ours."""
