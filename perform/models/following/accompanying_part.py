"""Chooses the rhythm and pitches of a bass line, chords or a counter-melody, a slot at a time."""

from collections.abc import Callable, Iterable
from itertools import combinations, pairwise
from math import inf
from random import Random
from typing import NamedTuple

from perform.models.following.bar_slots import BarSlot
from perform.models.following.implied_harmony import DiatonicScale, clashes
from perform.models.following.player_state import PlayerState
from perform.music.beat import TICKS_PER_BEAT, Ticks, divided, float_beats
from perform.music.harmony import RootedChord
from perform.music.notes import FigureNote, Role


class _Range(NamedTuple):
    """The MIDI pitches that a role may play, and the one that it likes to be near."""

    lowest: int
    home: int
    highest: int


_RANGES = {"bass": _Range(28, 40, 55), "chords": _Range(48, 60, 88), "counter": _Range(50, 67, 91)}
_LOUDNESS = {"bass": 0.95, "chords": 0.75, "counter": 0.85}  # of the player's
_CLEARANCE = 3  # semitones between the player's register and ours
_ROOM = 9  # a range so wide holds two tones of any triad
_LONGEST_NOTE = 2.0  # seconds

# Rhythms in eighth notes, calm ones first, by the length of the group from one strong beat to the
# next. `x` starts a note, `-` holds it and `.` rests. The groups of a bar take the words in turn.
_BASS_RHYTHMS = {
    3: ("x--", "x--", "x-- x-x"),
    4: ("x---", "x--x x---", "x-x-"),
    6: ("x-----", "x---x-", "x-x-x-"),
}
_CHORD_RHYTHMS = {
    3: ("x-- ...", "..x", "x-. ..x", "x-x x.."),
    4: ("x--- ....", "x--x ....", "..x.", "x-.x ..x."),
    6: ("x---..", "..x-..", "..x.x.", "x-.x-."),
}


class SlotContext(NamedTuple):
    """A slot that is to be played, with its harmony and the state of the performance."""

    offset: Ticks  # from its beat
    slot: BarSlot
    chord: RootedChord
    lasts: Ticks  # until the next chord, or else to the end of the group
    following: RootedChord | None
    scale: DiatonicScale
    is_by_ear: bool  # the chord is implied by the player, not named by the band
    is_cadence: bool  # by ear, the player's last note is the tonic
    now: float
    beat_seconds: float
    seconds_left: float  # for which to go on, if the player plays no more
    is_ending: bool


class AccompanyingPart:
    """The notes of one role at a time, which keep out of the player's register."""

    def __init__(self, player: PlayerState) -> None:
        self._player = player
        self.role: Role | None = None
        self._bars = 0
        self._energy = 0.0  # from 0 to 1: picks the rhythm, and is held for two bars
        self._random = Random(0)
        self._pitches: tuple[int, ...] = ()  # the last that were played
        self._chord: RootedChord | None = None  # that they were played over
        self._direction = 1
        self._start: Ticks = 0  # of the beat
        self._free_in: Ticks = 0  # from there, when the last note is over

    def take_role(self, role: Role) -> None:
        """Begin a new line, in another role."""
        self.role, self._pitches, self._chord = role, (), None

    def begin_beat(
        self, start: Ticks, seed: int, is_new_bar: bool, now: float, beat_seconds: float
    ) -> None:
        """Go on to a beat. Every other bar, choose a rhythm as busy as the player."""
        self._random.seed(seed)
        self._free_in, self._start = self._free_in - max(0, start - self._start), start
        if is_new_bar and self._bars % 2 == 0:
            busy = self._player.strikes_since(now - 8 * beat_seconds) / 16
            self._energy = min(0.99, max(0.0, busy + self._random.uniform(-0.2, 0.2)))
        self._bars += is_new_bar

    def break_off(self) -> None:
        """Take it that nothing of ours sounds, so that the chord has to be given again."""
        self._free_in, self._chord = 0, None

    def notes_at(self, moment: SlotContext) -> list[FigureNote]:
        """Return the notes that start in a slot, counted from its beat."""
        role, slot = self.role, moment.slot
        assert role is not None
        if moment.offset < self._free_in:
            return []
        slots = self._counter_slots(moment) if role == "counter" else self._rhythm_slots(moment)
        if not slots or not (allowed := self._free_range(_RANGES[role])):
            return []
        longest = min(_LONGEST_NOTE, moment.seconds_left + 0.5) / moment.beat_seconds
        slots = min(slots, max(1, int(longest / float_beats(slot.length))))
        length = min(slots * slot.length, moment.lasts)
        choose = {"bass": self._bass, "chords": self._voicing, "counter": self._counter}[role]
        if not (pitches := choose(moment, allowed, length)):
            return []
        self._pitches, self._chord, self._free_in = pitches, moment.chord, moment.offset + length
        accent = 1.05 if slot.place == 0 else 0.97 if slot.is_pulse else 0.88
        level = self._player.velocity * _LOUDNESS[role] * accent * self._random.uniform(0.96, 1.04)
        start, beats = divided(moment.offset, TICKS_PER_BEAT), divided(length, TICKS_PER_BEAT)
        velocity = min(127, max(1, round(level)))
        return [FigureNote(start, beats, pitch, velocity) for pitch in pitches]

    def _free_range(self, whole: _Range) -> range:
        """Return the part of a role's range, below the player or above, that suits it best."""
        if not (register := self._player.register()):
            return range(whole.lowest, whole.highest + 1)
        below = range(whole.lowest, min(whole.highest, register[0] - _CLEARANCE) + 1)
        above = range(max(whole.lowest, register[1] + _CLEARANCE), whole.highest + 1)
        if self.role == "bass":
            return below
        near = self._pitches[0] if self._pitches else whole.home

        def cost(side: range) -> float:
            away = max(0, side.start - near, near - side.stop)
            return away + 6 * max(0, _ROOM - len(side))

        return min(below, above, key=cost)

    def _rhythm_slots(self, moment: SlotContext) -> int:
        """Return the length in slots of the bass note or chord that starts now, or 0 for none."""
        slot, is_bass = moment.slot, self.role == "bass"
        table = _BASS_RHYTHMS if is_bass else _CHORD_RHYTHMS
        words = table[slot.size][int(self._energy * len(table[slot.size]))].split()
        ahead = words[slot.group % len(words)][slot.place :]
        held = len(ahead) - len(ahead[1:].lstrip("-"))
        # A new chord is not left unplayed: it comes at once, or over a band in this group.
        is_owed = moment.chord != self._chord and (is_bass or moment.is_by_ear or "x" not in ahead)
        leads_on = is_bass and moment.following and not moment.is_ending
        pickup = 1 if slot.size == 3 else 2  # slots for a note that leads to the next root
        is_pickup = leads_on and moment.lasts == pickup * slot.length
        may_enter = slot.is_pulse or (moment.is_by_ear and self._chord is None)
        if not (ahead[0] == "x" or is_pickup or (is_owed and may_enter)):
            return 0
        if leads_on and held * slot.length >= moment.lasts and self._bars % 2 == 0:
            return held - pickup if held > pickup else held
        return held

    def _counter_slots(self, moment: SlotContext) -> int:
        """Return the length in slots of the counter-melody's next note, or 0 for none."""
        slot, now, beat = moment.slot, moment.now, moment.beat_seconds
        left = slot.size - slot.place
        if not self._player.strikes_since(now - 1.2 * beat):
            if slot.place == 0 and self._random.random() < 0.5:
                return self._random.choice((3 if slot.size == 4 else 2, left))
            is_quick = beat > 0.3 and self._random.random() < 0.5
            return 2 if left > 1 and slot.is_pulse and not is_quick else 1
        if slot.place:
            return 0
        if self._player.strikes_since(now - 3 * beat) > 4:
            return left if slot.group == 0 and self._bars % 2 else 0  # so as not to seem dead
        return min(left, 4) if self._bars % 4 else 0

    def _bass(self, moment: SlotContext, allowed: range, length: Ticks) -> tuple[int, ...]:
        chord, slot, held = moment.chord, moment.slot, self._player.keys.held
        home = _RANGES["bass"].home
        last = self._pitches[0] if self._pitches else home

        def effort(pitch: int) -> float:
            return abs(pitch - last) + 0.6 * abs(pitch - home)

        def nearest(tone: int) -> int | None:
            return min((p for p in allowed if p % 12 == tone), key=effort, default=None)

        is_new = not self._chord or self._chord.root != chord.root
        needs_root = is_new or slot.start == 0 or moment.is_ending or moment.is_cadence
        if needs_root and (root := nearest(chord.root)) is not None:
            return (root,)
        goal = (
            nearest(moment.following.root) if moment.following and length == moment.lasts else None
        )
        passing = goal is not None and slot.place > 0
        tones = moment.scale.over(chord) if passing else chord.tones

        def cost(pitch: int) -> float:
            # Toward a new root, a step from it is best; within a chord, its fifth.
            total = 0.3 * effort(pitch) + 5 * (pitch == last) + 6 * clashes(pitch, held)
            if goal is not None:
                total += {0: 4, 1: 0, 2: 0, 5: 2, 7: 2}.get(abs(pitch - goal), 5)
            if not passing:
                total += {7: 0, 0: 0.5}.get(
                    (pitch - chord.root) % 12, 2.5 if slot.place == 0 else 0.7
                )
            elif pitch % 12 not in chord.tones and abs(pitch - (goal or 0)) > 2:
                return inf
            return total + self._random.random()

        return _cheapest([pitch for pitch in allowed if pitch % 12 in tones], cost)

    def _voicing(self, moment: SlotContext, allowed: range, _length: Ticks) -> tuple[int, ...]:
        """Return two or three tones of the chord, as near as may be to the last voicing."""
        chord, held, home = moment.chord, self._player.keys.held, _RANGES["chords"].home
        last = self._pitches or (home,)
        centre = (2 * sum(last) / len(last) + home) / 3
        usable = [p for p in allowed if p % 12 in chord.tones and not clashes(p, held)]
        usable = sorted(sorted(usable, key=lambda pitch: abs(pitch - centre))[:6])
        # The third and seventh say the most about a chord.
        worth = {p: 5 if (p - chord.root) % 12 in (3, 4, 10, 11) else 3 for p in usable}
        moves = {p: min(abs(p - old) for old in last) + 0.2 * abs(p - home) for p in usable}

        def cost(pitches: tuple[int, ...]) -> float:
            said = sum({pitch % 12: worth[pitch] for pitch in pitches}.values())
            tight = sum(b - a < (2 if a > 54 else 3) for a, b in pairwise(pitches))
            wide = max(0, pitches[-1] - pitches[0] - 10)
            moved = 3 * sum(map(moves.__getitem__, pitches)) / len(pitches)
            return moved - 2 * said + 10 * tight + 2 * wide

        return min([*combinations(usable, 3), *combinations(usable, 2)], key=cost, default=())

    def _counter(self, moment: SlotContext, allowed: range, length: Ticks) -> tuple[int, ...]:
        """Return the line's next note: by step if it can, and on a tone that the player leaves."""
        chord, keys = moment.chord, self._player.keys
        home = min(max(_RANGES["counter"].home, allowed[0] + 5), allowed[-1] - 5)
        last = self._pitches[0] if self._pitches else home
        if abs(last - home) > 4:
            self._direction = 1 if last < home else -1
        # A tone outside the chord is short, off the strong beat, and straight after one inside it.
        follows = self._chord and last % 12 in self._chord.tones and moment.offset == self._free_in
        is_light = moment.slot.place > 0 and length <= 2 * moment.slot.length
        may_pass = follows and is_light and not moment.is_ending
        tones = moment.scale.over(chord) if may_pass else chord.tones
        theirs = {pitch % 12 for pitch in keys.held or keys.strike}

        def cost(pitch: int) -> float:
            step = pitch - last
            if pitch % 12 not in chord.tones and abs(step) > 2:
                return inf
            total = (max(2, abs(step)) if step else 9) + 3.5 * (step * self._direction < 0)
            total += 2.5 * (pitch % 12 in theirs) + 0.2 * abs(pitch - home)
            return total + 1.5 * self._random.random()

        near = [p for p in allowed if abs(p - home) < 10 and p % 12 in tones]
        return _cheapest([pitch for pitch in near if not clashes(pitch, keys.held)], cost)


def _cheapest(pitches: Iterable[int], cost: Callable[[int], float]) -> tuple[int, ...]:
    """Return the pitch of least cost alone, or none if every cost is infinite."""
    least, pitch = min(((cost(pitch), pitch) for pitch in pitches), default=(inf, 0))
    return (pitch,) if least < inf else ()
