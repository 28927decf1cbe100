"""Pitches, keys, chords, beats and notes."""
