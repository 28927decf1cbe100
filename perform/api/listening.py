"""Continues music in its own style."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

from perform.api.arguments import given_or_new
from perform.api.choosing import tastiest
from perform.api.reading import Music, read
from perform.api.writing import Destination, checked_format, write
from perform.errors import PerformError
from perform.files.paths import output_path, user_path
from perform.files.style import add_phrases, read_phrases, try_adding
from perform.files.taste import read_taste
from perform.models.answering import Constraint
from perform.models.continuator import Continuator, Manner
from perform.models.lines import phrases_of
from perform.models.taste.taste import Taste
from perform.models.transcription.hearing import Hearing
from perform.music.beat import Exact, to_beats, to_ticks
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.playing import PlayedNote
from perform.music.score import FigureNote, Heading, Note, Passage, Voice, events_of
from perform.music.work import Work
from perform.progress import Progress

MOST_NOTES, MOST_BARS = 100_000, 10_000
_RULE = "continuator"
_FREE_TIME_STEPS = 1008  # a beat: finer than a millisecond at common tempos


class Continuation(NamedTuple):
    """The new notes, the constraints that were given up, and the files that were passed over."""

    notes: list[Note]
    seed: int
    relaxed: tuple[Constraint, ...]
    warnings: list[str]


def load_style(style: str | Path | None = None, manner: Manner | None = None) -> Continuator:
    """A continuator that has `style` as its long-term memory, or else knows nothing yet."""
    continuator = Continuator(manner)
    if style is not None:
        continuator.learn(*read_phrases(user_path(style)), lasting=True)
    return continuator


def save_style(continuator: Continuator, out: str | Path, inputs: Iterable[Path] = ()) -> None:
    """Add all that a continuator knows to a ``.style`` file, which may be a new one."""
    add_phrases(output_path(out, ".style"), continuator.phrases, inputs)


def continue_music(
    music: Music,
    out: Destination | None = None,
    *,
    notes: int | None = None,
    bars: int | None = None,
    style: str | Path | None = None,
    taste: str | Path | None = None,
    seed: int | None = None,
    part: str | None = None,
    hearing: Hearing | None = None,
    manner: Manner | None = None,
    style_out: str | Path | None = None,
    progress: Progress | None = None,
) -> Continuation:
    """Learn all of `music` and carry on from its end. `out` gets only the new notes.

    They are `notes` notes in the player's own timing, or `bars` bars on the beat, or else about
    as many notes as the last phrase has. A `taste` picks among several continuations.
    """
    if notes is not None and bars is not None:
        raise PerformError("give a number of notes or of bars, not both")
    for name, count, most in (("notes", notes, MOST_NOTES), ("bars", bars, MOST_BARS)):
        if count is not None and not 1 <= count <= most:
            raise PerformError(f"a continuation has from 1 to {most:,} {name}, not {count}")
    # Reading can take minutes, so a wrong name is refused first.
    if isinstance(out, str | Path):
        checked_format(Path(out))
    if style_out is not None:
        try_adding(output_path(style_out, ".style"))

    continuator = load_style(style, manner)
    liking = read_taste(user_path(taste)) if taste else Taste()
    reading = read(music, part=part, progress=progress, hearing=hearing)
    heard = [(work, phrases) for work in reading.works if (phrases := phrases_of(work))]
    if not heard:
        raise PerformError(f"{reading.files[-1]}: there are no notes to continue")
    last, last_phrases = heard.pop()
    continuator.learn(*(phrase for _, phrases in heard for phrase in phrases))
    continuator.learn(*last_phrases)  # on its own, so that it sets the key and the pace
    heading = _heading(last, last_phrases[-1].notes[-1].channel == DRUM_CHANNEL)
    seed = given_or_new(seed)
    if bars is None:
        played, relaxed = tastiest(partial(continuator.answer, notes=notes), seed, liking, last.key)
        new = in_beats(played, last.tempo)
        end = to_ticks(max(note.beat + note.length for note in new))
    else:
        end = bars * last.meter.bar
        on_beats = partial(
            continuator.answer_on_beats, beats=to_beats(end), tempo=float(last.tempo)
        )
        new, relaxed = tastiest(on_beats, seed, liking, last.key)

    inputs = [*reading.files, *(user_path(each) for each in (style, taste) if each)]
    if style_out is not None:
        save_style(continuator, style_out)
    if out is not None:
        reading.warnings.extend(
            write(out, heading, [Passage(events_of(new, _RULE), (), end)], inputs)
        )
    source = *heading.voices[0][:2], _RULE
    written = [
        Note(Fraction(beat), Fraction(length), pitch, velocity, *source)
        for beat, length, pitch, velocity, _ in new
    ]
    return Continuation(written, seed, relaxed, reading.warnings)


def _heading(work: Work, drums: bool) -> Heading:
    voice = Voice("drums", DRUM_CHANNEL) if drums else Voice("lead", 1, work.parts[0].program)
    return Heading(f"{work.title}, continued", (voice,), work.tempo, work.meter, work.key)


def in_beats(notes: Iterable[PlayedNote], tempo: Exact | float) -> tuple[FigureNote, ...]:
    def beats(seconds: float, fewest_steps: int) -> Fraction:
        steps = round(seconds * tempo / 60 * _FREE_TIME_STEPS)
        return Fraction(max(steps, fewest_steps), _FREE_TIME_STEPS)

    return tuple(
        FigureNote(beats(note.start, 0), beats(note.length, 1), note.pitch, note.velocity)
        for note in notes
    )
