"""Turns the samples of a recording into a work."""

import os
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from math import log2
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.errors import PerformError
from perform.models.tonality import key_of_notes
from perform.models.transcription.hearing import PRESETS, Hearing
from perform.music.playing import PlayedNote
from perform.music.score import Meter, Note, Voice
from perform.music.work import Work

RATE = 16_000
Samples: TypeAlias = NDArray[np.float32]


def transcribe(blocks: Iterable[Samples], hearing: Hearing, title: str) -> Work:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from swift_f0 import SwiftF0, segment_notes

    samples = np.concatenate(list(blocks))
    played = tuple(
        PlayedNote(
            note.start, note.end - note.start, round(69 + 12 * log2(note.pitch_hz / 440)), 80
        )
        for note in segment_notes(SwiftF0(threads=1).detect(samples, RATE))
        if note.end - note.start >= hearing.shortest_note
    )
    if not played:
        raise PerformError("no notes were heard: it is silence or noise")
    notes = tuple(
        Note(
            Fraction(round(8 * (note.start - played[0].start)), 4),
            Fraction(max(1, round(8 * note.length)), 4),
            *(note.pitch, note.velocity, "melody", 1, ""),
        )
        for note in played
    )
    voice = Voice("melody", 1, PRESETS[hearing.preset].program)
    work = Work(title, (voice,), notes, played, key_of_notes(played), Meter(), 120)
    return replace(work, recording=work.messages())
