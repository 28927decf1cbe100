"""Readers of music: MIDI, scores and audio."""
