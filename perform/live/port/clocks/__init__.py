"""The clocks that map beats to time: our own, MIDI clock and Ableton Link."""
