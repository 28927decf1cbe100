"""The process that plays the built-in synth through the computer's audio output."""
