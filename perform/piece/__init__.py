"""A piece: a grammar loaded with its patch and its files, and what a performer can do to it."""
