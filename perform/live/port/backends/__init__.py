"""The MIDI systems that ports are opened through."""
