"""Music from outside the grammar, such as ``$heard`` and `improvise`, and `changes` for it."""

from itertools import islice
from typing import Any, NamedTuple, Protocol

from perform.derive.chance import ChoiceKey, nth, salt_of, within
from perform.derive.compiler.literals import fixed_motif
from perform.derive.library import Library, StyleFile
from perform.derive.operators.chords import chords_ahead
from perform.derive.operators.held import held_motif
from perform.derive.players.structure import MotifPlayer, nothing
from perform.derive.requests import Improvisation, ModelRequests
from perform.derive.runtime.context import Binding, Context
from perform.derive.runtime.emit import emit
from perform.derive.runtime.line import Line, Locals, Player
from perform.derive.runtime.motif import Motif
from perform.derive.runtime.tone import MARKS, Traits
from perform.derive.timeline import Controls, Heard
from perform.derive.trace import Site
from perform.language.syntax import HELD
from perform.music.beat import Exact, Ticks, divided, exact, to_beats
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.notes import Figure, FigureNote, PitchClasses

_BEATS_AT_A_TIME = 16
_NOTES_REMEMBERED = 48
LONGEST_ANSWER = 256  # beats
_MOST_CHORDS = 256


def improviser(
    requests: ModelRequests,
    sound: MotifPlayer,
    site: Site,
    salt: int,
    style: StyleFile,
    beats: Exact,
) -> Player:
    """Make the player for `improvise`, which asks the model for a few bars at a time."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        # In a turn of its own, so that the asking is not charged to a line that has many sides.
        return line.pause(go_on, context, within(place, salt), 0, beats)

    def go_on(line: Line, context: Context, place: ChoiceKey, count: int, left: Exact) -> bool:
        setting = requests.setting(line, context, context.shape.key)
        bar = to_beats(setting.meter.bar)
        length = exact(min(left, max(1, _BEATS_AT_A_TIME // bar) * bar - setting.in_bar))
        so_far = line.improvised[1] if line.improvised[0] == style.path else ()
        seed = nth(place, count)
        ticket = salt_of(seed, length, setting, style)
        request = Improvisation(seed, length, setting, style, so_far)
        parts = requests.ask(line, site, request, ticket, line.time + context.ticks(length))
        if parts is None and not requests.gives_up(line, site):
            return line.stall(go_on, context, place, count, left)
        notes = parts[0] if parts else ()
        line.improvised = style.path, _moved_back((*so_far, *notes)[-_NOTES_REMEMBERED:], length)
        motif = fixed_motif(Figure(notes, length), context.shape.key, site)
        waits = sound(line, context, motif, line.cursor)
        return (
            line.pause(go_on, context, place, count + 1, left - length) if left > length else waits
        )

    return play if beats > 0 else nothing


def _moved_back(notes: tuple[FigureNote, ...], beats: Exact) -> tuple[FigureNote, ...]:
    return tuple(note._replace(beat=note.beat - beats) for note in notes)


class Question(NamedTuple):
    """A request for so many beats in a key, on chords given as a beat and its pitch classes."""

    beats: Exact
    key: MusicalKey
    chords: tuple[tuple[Exact, PitchClasses | None], ...] = ()


class Models(Protocol):
    """The interface by which a derivation asks the continuator for an answer."""

    def answer(self, question: Question, at: Ticks) -> Figure | None:
        """Return a reply to sound `at`, or `None` to be asked again while other lines go on."""


class Learned:
    """The maker of players for bindings and for music from outside the grammar."""

    def __init__(
        self,
        controls: Controls,
        library: Library,
        models: Models | None,
        requests: ModelRequests,
        sound: MotifPlayer,
    ) -> None:
        self.controls = controls
        self.library = library
        self.requests = requests
        self._models = models
        self.sound = sound
        self._heard = Memo[tuple[int, MusicalKey, Site], Binding](self._bind_heard, most=16)
        self._held = Memo[tuple[str, MusicalKey, Site], Binding](self._bind_held, most=256)

    def _bind_held(self, asked: tuple[str, MusicalKey, Site]) -> Binding:
        chord, key, site = asked
        return Binding(held_motif(chord, key, self.controls.transposition, site), 0)

    def _bind_heard(self, asked: tuple[int, MusicalKey, Site]) -> Binding:
        count, key, site = asked
        heard: Heard = self.controls.heard[count]
        return Binding(self._as_played(heard.figure, key, site), heard.began)

    def _as_played(self, figure: Figure, key: MusicalKey, site: Site) -> Motif:
        """Return the player's or the continuator's notes, which a transposition must not move."""
        return fixed_motif(figure, key, site, -self.controls.transposition)

    def binding(self, line: Line, context: Context, name: str, site: Site) -> Binding:
        """Return what ``$name`` stands for. Only ``$heard`` and ``$held`` can be unbound."""
        if bound := context.bindings.get(name):
            return bound
        controls, key = self.controls, context.shape.key
        if name == HELD:
            return self._held[controls.held_at(line.now), key, site]
        return self._heard[controls.heard_by(line.now), key, site]

    def recall(self, name: str, site: Site) -> Player:
        """Make the player for ``$name``."""

        def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
            motif = self.binding(line, context, name, site).motif
            return self.sound(line, context, motif, line.cursor)

        return play

    def changes(self, name: str, site: Site) -> Player:
        """Make the player for `changes`. It is a tone, so that operators and bindings keep it."""

        def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
            motif, bound_at = self.binding(line, context, name, site)
            mark = MARKS[Traits("chart", chart=(motif, line.time - bound_at))]
            emit(line, context, [(0, 0, 0, mark, site)], True, line.time, 0)
            return False

        return play

    def item(self, word: str, site: Site, salt: int, *arguments: Any) -> Player:
        """Make the player for `improvise`, `answer` or `motif`."""
        if word == "improvise":
            file, beats = arguments
            style = self.library.styles[file]
            return improviser(self.requests, self.sound, site, salt, style, beats)
        if word == "answer":
            return self._answer(site, salt, *arguments)
        return self._motif(site, *arguments)

    def _motif(self, site: Site, file: str) -> Player:
        in_key = Memo[MusicalKey, Motif](
            lambda key: fixed_motif(self.library.motifs[file], key, site)
        )
        return lambda line, context, local, place: self.sound(
            line, context, in_key[context.shape.key], line.cursor
        )

    def _answer(self, site: Site, salt: int, beats: Exact, chords: str | None = None) -> Player:
        controls, of_length = self.controls, salt_of(str(beats))

        def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
            phrases, key = controls.heard_by(line.now), context.shape.key
            sounding = key.transposed(controls.transposition)
            question = Question(min(beats, LONGEST_ANSWER), sounding, harmony(line, context))
            ticket = nth(within(within(place, salt), of_length), phrases)
            reply = controls.replies.get(ticket)
            if reply is None and self._models:
                reply = self._models.answer(question, line.now)
                if not phrases:
                    reply = None  # it was asked only so that it can have the next one ready
                elif reply is None:
                    return line.stall(play, context, local, place)
                else:
                    controls.log_reply(line.now, ticket, reply)
            motif = self._as_played(Figure(reply.notes if reply else (), beats), key, site)
            return self.sound(line, context, motif, line.cursor)

        def harmony(line: Line, context: Context) -> tuple[tuple[Exact, PitchClasses | None], ...]:
            if chords is None:
                return ()
            bound, length = self.binding(line, context, chords, site), context.ticks(beats)
            ahead = islice(chords_ahead(bound, context.shape.key, line.time, length), _MOST_CHORDS)
            shift = controls.transposition
            return tuple(
                (
                    divided(offset, context.shape.unit),
                    tones and frozenset((tone + shift) % 12 for tone in tones),
                )
                for offset, tones in ahead
            )

        return play if beats > 0 else nothing
