"""Takes from a work what the models learn: its melody, or its phrases."""

from bisect import bisect_right
from itertools import accumulate, groupby

from perform.models.chords import chord_openings
from perform.models.listener import phrases_in
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.playing import Phrase
from perform.music.work import Work

_ROUNDING = 1e-4


def melody_of(work: Work, part: str | None = None) -> Work:
    """The top line of the top part, or of `part`: one note at a time, with no grace notes."""
    work = _without_graces(work.part(part))
    played = work.played
    chord = list(accumulate(chord_openings(note.start for note in played)))
    line: list[int] = []
    for _, members in groupby(range(len(played)), key=chord.__getitem__):
        top = max(members, key=lambda index: played[index].pitch)
        note, held = played[top], played[line[-1]] if line else None
        # A note that lies mostly under a higher one is an inner voice; less overlap is legato.
        middle = note.start + note.length / 2
        if not (held and held.pitch > note.pitch and held.start + held.length > middle):
            line.append(top)
    return work.keeping(line)


def phrases_of(work: Work) -> list[Phrase]:
    """The phrases that the listener hears in a work, cut again after each fermata.

    Drums are left out, unless there is nothing else.
    """
    work = _without_graces(work)
    if pitched := [i for i, note in enumerate(work.notes) if note.channel != DRUM_CHANNEL]:
        work = work.keeping(pitched)
    pauses = sorted(
        played.start + played.length - _ROUNDING
        for note, played in zip(work.notes, work.played, strict=True)
        if work.fermatas and note in work.fermatas
    )
    tempo = float(work.tempo) if work.recording is None else None
    return [
        Phrase(tuple(notes), tempo)
        for phrase in phrases_in(work.messages())
        for _, notes in groupby(phrase.notes, lambda note: bisect_right(pauses, note.start))
    ]


def _without_graces(work: Work) -> Work:
    if work.recording is not None:
        return work
    return work.keeping(i for i, note in enumerate(work.notes) if note.length)
