"""Makes melodies of the continuator's phrases, which have no beats, bars or key."""

from collections.abc import Sequence
from fractions import Fraction

from perform.models.analysis.keys import key_of_notes
from perform.models.analysis.melody import Melody
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Meter, Note, Phrase, PlayedNote, Voice
from perform.music.work import Work

_VOICE = Voice("phrase", 1)
_TEMPO = 120
_TICKS = 960
_MOST_PHRASES, _MOST_NOTES = 5_000, 50_000  # they are learned at each opening, while someone waits
_NEIGHBOURS = 2  # a phrase is too short to tell its key, so those around it have a say


def melodies_of_phrases(phrases: Sequence[Phrase]) -> list[Melody]:
    """Return the top line of each phrase but for drums. Past a limit, the oldest are left out."""
    phrases, room = phrases[-_MOST_PHRASES:], _MOST_NOTES
    pitched = [[note for note in notes if note.channel != DRUM_CHANNEL] for notes, _ in phrases]
    melodies = []
    for index in reversed(range(len(phrases))):
        if notes := pitched[index][:room]:
            nearby = pitched[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
            context = [note for each in nearby for note in each]
            melodies.append(Melody.of(_work(notes, phrases[index].tempo or _TEMPO, context)))
            room -= len(melodies[-1])
    return [melody for melody in reversed(melodies) if melody]


def _work(played: Sequence[PlayedNote], tempo: float, context: Sequence[PlayedNote]) -> Work:
    def beats(seconds: float, fewest_ticks: int) -> Fraction:
        return Fraction(max(round(seconds * tempo / 60 * _TICKS), fewest_ticks), _TICKS)

    notes = tuple(
        Note(beats(start, 0), beats(length, 1), pitch, velocity, _VOICE.name, channel, "")
        for start, length, pitch, velocity, channel in played
    )
    key = key_of_notes(context)
    return Work(_VOICE.name, (_VOICE,), notes, tuple(played), key, Meter(), round(tempo))
