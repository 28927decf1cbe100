"""Keeps what a performance makes: the journal, the take, and the files written at exit."""
