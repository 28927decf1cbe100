"""MIDI messages to samples, for files and the speaker alike."""
