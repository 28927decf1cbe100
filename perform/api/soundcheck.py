"""A soundcheck is a piece of its own: each voice of a patch in turn, wired as the patch has it."""

from dataclasses import replace

from perform.api.piece import Piece, parse
from perform.files.patch import Patch
from perform.music.general_midi import DRUM_CHANNEL


def soundcheck_of(piece: Piece) -> Piece:
    lines, turns = ['title "Soundcheck"', "tempo 144"], []
    for name, channel, program in piece.grammar.heading.voices:
        lines.append(
            f"voice {name} channel={channel}"
            + (f" instrument={program + 1}" if program is not None else "")
        )
        notes = "kick hat snare hat" if channel == DRUM_CHANNEL else "1 3 5 8"
        turns.append(f"voice({name}) ({notes})/2 r")
    patch = piece.patch
    wiring = Patch(
        table=patch.table,
        output=patch.output,
        soundfont=patch.soundfont,
        clock_outputs=patch.clock_outputs,
        inputs=(*patch.inputs, *filter(None, [patch.clock_input])),
        voices=patch.voices,
    )
    return replace(parse("\n".join([*lines, "Check -> " + " ".join(turns)])), patch=wiring)
