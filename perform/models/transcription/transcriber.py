"""Turns the samples of a recording into a work."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from perform.errors import PerformError
from perform.models.analysis.keys import key_of_notes
from perform.models.transcription.hearing import PRESETS, Hearing
from perform.models.transcription.notes import (
    in_tune,
    into_scale,
    join_tones,
    loud_level,
    rhythm_of,
)
from perform.models.transcription.spectra import FRAMES_A_SECOND, HOP, RATE, FloatArray, chunks
from perform.models.transcription.tones import SteadyPitch, tones_in
from perform.music.key import MusicalKey
from perform.music.notes import Meter, Note, PlayedNote, Voice
from perform.music.work import Work

_SILENCE = 10 ** (-75 / 20)  # a few steps of 16-bit sound
_BRIEFEST = 0.1  # seconds of sound
_FORTE = 100
_VOICE = "melody"


def transcribe(blocks: Iterable[FloatArray], hearing: Hearing, title: str) -> Work:
    """Transcribe one melody from mono samples at `RATE`, never holding all of them at once."""
    played, key = _played(_notes(blocks, hearing), hearing)
    tempo, beats, lengths = rhythm_of(played)
    notes = tuple(
        Note(beat, length, note.pitch, note.velocity, _VOICE, 1, "")
        for note, beat, length in zip(played, beats, lengths, strict=True)
    )
    voice = Voice(_VOICE, 1, PRESETS[hearing.preset].program)
    work = Work(title, (voice,), notes, played, key, Meter(), tempo)
    return replace(work, recording=work.messages())


def _notes(blocks: Iterable[FloatArray], hearing: Hearing) -> list[SteadyPitch]:
    tones: list[SteadyPitch] = []
    peak = seconds = 0.0
    for chunk in chunks(blocks):
        seconds = chunk.first / FRAMES_A_SECOND + len(chunk.samples) / RATE
        # The median is the level of no sound, which a cheap recorder may not put at 0.
        samples = chunk.samples - np.median(chunk.samples[::7])
        here = float(np.abs(samples[HOP:-HOP]).max(initial=0))  # the resampler rings at the ends
        if here > _SILENCE:
            tones += tones_in(chunk._replace(samples=samples), PRESETS[hearing.preset])
        peak = max(peak, here)
    heard = join_tones(tones)
    shortest = round(hearing.shortest_note * FRAMES_A_SECOND, 6)
    if notes := [note for note in heard if note.frames >= shortest]:
        return notes
    if seconds < _BRIEFEST:
        raise PerformError(f"the recording is too short to hold a note: {1000 * seconds:.0f} ms")
    if peak <= _SILENCE:
        raise PerformError("the recording is silent: check the microphone and its level")
    if heard:
        raise PerformError(
            f"every note is shorter than the minimum of {1000 * hearing.shortest_note:g} ms: "
            "lower --min-note"
        )
    raise PerformError("the recording is noise with no steady pitch, so it has no notes")


def _played(
    notes: Sequence[SteadyPitch], hearing: Hearing
) -> tuple[tuple[PlayedNote, ...], MusicalKey]:
    key, loud = hearing.given_key(), loud_level(notes)
    pitches = in_tune(notes, key)
    played = tuple(
        PlayedNote(
            note.start / FRAMES_A_SECOND,
            note.frames / FRAMES_A_SECOND,
            round(pitch),
            min(127, round(_FORTE * 10 ** ((note.level - loud) / 40))),  # General MIDI's curve
        )
        for note, pitch in zip(notes, pitches.tolist(), strict=True)
    )
    key = key or key_of_notes(played)
    if hearing.snap:
        snapped = zip(played, into_scale(pitches, key).tolist(), strict=True)
        played = tuple(note._replace(pitch=pitch) for note, pitch in snapped)
    return played, key
