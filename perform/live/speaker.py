"""The built-in synth's own process: timed MIDI records in, sound out."""

# How long before it is due a record should be written, to be placed on its exact sample.
LEAD_SECONDS = 0.03
