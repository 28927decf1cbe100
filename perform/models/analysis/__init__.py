"""Finds keys, chords, beats, melodies and phrases in notes."""
