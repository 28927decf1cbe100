"""Continues music in its own style."""

from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

from perform.derive.chance import given_or_new
from perform.errors import PerformError
from perform.files.learned.style import try_adding
from perform.files.learned.taste import read_taste
from perform.files.paths import output_path, user_path
from perform.files.read.music import Music, read
from perform.files.write.export import Destination, write
from perform.files.write.formats import checked_format
from perform.models.analysis.melody import phrases_of
from perform.models.continuator.answer import AnswerConstraint, Manner
from perform.models.taste.taste import Taste
from perform.models.transcription.hearing import Hearing
from perform.music.bars import BarGrid
from perform.music.beat import to_beats, to_ticks
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Heading, Note, Passage, Voice, events_of
from perform.music.work import Work
from perform.progress import Progress
from perform.runners.continuator import best_by_taste, in_beats, load_style, save_style

MOST_NOTES, MOST_BARS = 100_000, 10_000
_RULE = "continuator"


class Continuation(NamedTuple):
    """The notes that carry on from some music, as `continue_music` returns them.

    It has the new notes, the constraints that were given up, and the files that were passed over.
    """

    notes: list[Note]
    seed: int
    relaxed: tuple[AnswerConstraint, ...]
    warnings: list[str]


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
    chosen_taste = read_taste(user_path(taste)) if taste else Taste()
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
        played, relaxed = best_by_taste(
            partial(continuator.answer, notes=notes), seed, chosen_taste, last.key
        )
        new = in_beats(played, last.tempo)
        end = to_ticks(max(note.beat + note.length for note in new))
    else:
        end = BarGrid.played(heading).barline(bars)
        on_beats = partial(
            continuator.answer_on_beats,
            beats=to_beats(end),
            tempo=float(last.tempo),
            meter=last.meter,
        )
        new, relaxed = best_by_taste(on_beats, seed, chosen_taste, last.key)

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
