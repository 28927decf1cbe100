"""The benchmark of exact grammars, and the lossless code that it measures them with."""
