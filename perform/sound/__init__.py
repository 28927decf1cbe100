"""Turns MIDI messages into audio samples, for files and the speaker alike."""
