"""Follows a live player: the chord under the hand, and the tempo. None of it needs numpy."""
