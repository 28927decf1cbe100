"""Who takes part in a performance: the grammar's voices, the continuator and the player."""

from dataclasses import replace

from perform.files.patch.schema import ContinuatorPatch, Mode
from perform.music.general_midi import DRUM_CHANNEL, PROGRAMS
from perform.music.notes import PLAYER, Heading, Voice
from perform.piece.patch_check import ANSWER
from perform.piece.piece import Piece

JAM = f"""title "Jam"
voice {ANSWER}
Piece -> loop r*4
"""
"""The grammar that plays when the continuator is alone."""

_INSTRUMENTS = {ANSWER: PROGRAMS["electric-piano"], PLAYER: PROGRAMS["piano"]}


def continuator_of(piece: Piece) -> ContinuatorPatch:
    """Return the continuator's settings for a piece.

    A patch gives its own. A bare grammar is answered, unless it does its own answering.
    """
    if piece.patch.continuator:
        return piece.patch.continuator
    if piece.patch.table or piece.listens:
        return ContinuatorPatch()
    alone = piece.grammar.source.text == JAM
    return ContinuatorPatch("answer", on_beat=not alone, in_key=not alone)


def with_mode(piece: Piece, mode: Mode | None) -> Piece:
    """Return the piece with its continuator in `mode`, if one is given."""
    if mode is None:
        return piece
    settings = replace(continuator_of(piece), mode=mode)
    return replace(piece, patch=replace(piece.patch, continuator=settings))


def with_guests(piece: Piece, *guests: str) -> Heading:
    """Return the piece's heading, with a voice on a free channel for each guest that has none."""
    voices = list(piece.heading.voices)
    for name in guests:
        if all(voice.name != name for voice in voices):
            taken = {DRUM_CHANNEL, *(voice.channel for voice in voices)}
            channel = next((each for each in range(1, 17) if each not in taken), None)
            guest = Voice(name, channel, _INSTRUMENTS.get(name)) if channel else voices[0]
            voices.append(piece.patched(guest._replace(name=name)))
    return replace(piece.heading, voices=tuple(voices))
