"""Commands, and where they come from: MIDI controllers and OSC."""
