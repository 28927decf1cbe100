"""Harmonizes melodies in four parts."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from perform.derive.chance import given_or_new
from perform.errors import PerformError
from perform.files.atomic import try_writing
from perform.files.paths import user_path
from perform.files.read.music import Music, read
from perform.files.read.sources import KINDS
from perform.files.write.export import Destination, write
from perform.files.write.formats import checked_format
from perform.models.analysis.melody import melody_of
from perform.models.harmony.chorale import VOICES
from perform.models.harmony.four_parts import in_four_parts
from perform.models.harmony.soprano_grid import LOWEST_MELODY
from perform.models.transcription.hearing import Hearing
from perform.music.beat import to_ticks
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import MusicalKey
from perform.music.notes import Change, Heading, Note, Passage, Voice, events_of
from perform.music.pitch import note_name
from perform.music.work import ScoreBars, Work
from perform.progress import Progress
from perform.runners.harmonizer import default_harmonizer
from perform.wording import check_size

MOST_NOTES, MOST_BEATS = 20_000, 40_000
_RULE = "harmonize"


class FourParts(NamedTuple):
    """The notes of soprano, alto, tenor and bass in time order, and the key they were set in."""

    notes: list[Note]
    key: MusicalKey
    seed: int
    warnings: list[str]


def harmonize(
    music: Music,
    out: Destination | None = None,
    *,
    seed: int | None = None,
    part: str | None = None,
    hearing: Hearing | None = None,
    work: int | None = None,
    progress: Progress | None = None,
) -> FourParts:
    """Add alto, tenor and bass under a melody, which becomes the soprano as it is.

    `work` says which work of several is meant, from 1. `hearing` may give its key.
    """
    if isinstance(out, str | Path):
        checked_format(Path(out))
    reading = read(music, part=part, progress=progress, hearing=hearing)
    works, warnings = reading.works, reading.warnings
    if work is None and len(works) > 1:
        warnings.append(f"only the first of {len(works)} works is harmonized: --work picks another")
    if work is not None and not 1 <= work <= len(works):
        raise PerformError(f"there is no work {work}: the last is number {len(works)}")
    chosen = works[(work or 1) - 1]
    melody = _melody(chosen)
    if min(note.pitch for note in melody.notes) < LOWEST_MELODY:
        warnings.append(
            f"there is no room for three voices under {note_name(LOWEST_MELODY)}, "
            "so they sing above the notes that are lower"
        )
    if isinstance(out, str | Path):
        try_writing(user_path(out), reading.files)  # training may come next

    seed = given_or_new(seed)
    parts = in_four_parts(default_harmonizer(progress), seed, melody, progress)
    heading = _heading(melody)
    if out is not None:
        events = [
            each for voice, notes in enumerate(parts) for each in events_of(notes, _RULE, voice)
        ]
        events.sort(key=lambda event: (event.start, event.voice))
        end = max(event.end for event in events)
        changes = _tempo_changes(melody, reading.files)
        warnings += write(out, heading, [Passage(events, changes, end)], reading.files)
    notes = [
        Note(Fraction(beat), Fraction(length), pitch, velocity, voice.name, voice.channel, _RULE)
        for voice, sung in zip(heading.voices, parts, strict=True)
        for beat, length, pitch, velocity, _ in sung
    ]
    return FourParts(sorted(notes, key=lambda note: note.beat), melody.key, seed, warnings)


def _melody(work: Work) -> Work:
    melody = melody_of(work)
    melody = melody.keeping(
        index
        for index, note in enumerate(melody.notes)
        if note.length and note.channel != DRUM_CHANNEL
    )
    if not melody.notes:
        raise PerformError(f"{work.title} has no melody to harmonize: it has no pitched notes")
    check_size("a melody to harmonize", len(melody.notes), MOST_NOTES, "notes")
    end = max(note.beat + note.length for note in melody.notes)
    check_size("a melody to harmonize", int(end), MOST_BEATS, "beats")
    return melody


def _tempo_changes(melody: Work, files: Iterable[Path]) -> list[Change]:
    """Audio gets none: its beats were fitted to the singer, so each note would have a tempo."""
    if melody.title in {path.stem for path in files if KINDS.get(path.suffix.lower()) == "audio"}:
        return []
    return [Change(to_ticks(beat), 0, "tempo", tempo) for beat, tempo in melody.tempo_changes()]


def _heading(melody: Work) -> Heading:
    program, key, meter = melody.parts[0].program, melody.key, melody.meter
    voices = tuple(Voice(name, channel, program) for channel, name in enumerate(VOICES, 1))
    title, pickup = f"{melody.title}, harmonized", ScoreBars.of(melody).pickup
    return Heading(title, voices, melody.tempo, meter, key, pickup=pickup)
