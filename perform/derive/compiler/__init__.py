"""Compiles a grammar's syntax tree to players."""
