"""Notes to MIDI messages, for files and ports alike."""
