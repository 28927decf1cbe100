"""The instruments of the built-in synth, as data."""
