"""Numbers from the MIDI standard that files and ports both use."""

RELEASE_VELOCITY = 64
"""What a keyboard sends if it does not sense how fast a key comes up."""

BANK_SELECT = (0, 32)
"""The two controllers that choose a bank, which takes effect at the next program change."""

PEDALS = (64, 66, 67)
"""The controllers of the sustain, sostenuto and soft pedals."""
