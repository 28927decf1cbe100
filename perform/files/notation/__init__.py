"""Turns notes into a score, and writes it as MusicXML. Import this late: music21 is slow to load.

music21 writes each symbol, but the rhythm is worked out here: its `makeNotation` takes longer than
all the rest together, and raises on lengths that it cannot express.
"""
