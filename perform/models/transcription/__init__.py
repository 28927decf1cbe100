"""Hears the notes of a melody in sound."""
