"""Turns notes into MIDI messages, for files and ports alike."""
