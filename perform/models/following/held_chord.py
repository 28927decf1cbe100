"""Names the chord under a live player's hand."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from perform.models.following.recent_keys import SPREAD, RecentKeys
from perform.models.following.recognized_chord import (
    QUALITIES,
    STEPS,
    RecognizedChord,
    spelled_chord,
    steps_above,
)
from perform.models.following.triad_network import TriadNetwork, shipped_network

_BASS_TOP = 60  # a lone note from middle C up is no bass note
_MARGIN = 0.3  # in log odds, by which a triad must outscore the one in force
_ROLL = 0.12  # seconds between the keys of a rolled chord, at most
_BASS_GAP = 0.4  # seconds; bass notes that come quicker are a figure, not a chord each
_KEY_TRUST = 8.0  # in log odds, for the key's third, while the player keeps to the key
_PLAIN = 0.7  # the share of plain strikes from which a bare bass note is read as a root


class _Decision(NamedTuple):
    chord: RecognizedChord | None = None
    spelled: bool = False  # read from the keys by rule, not guessed by the model
    whole: bool = False  # spelled by three tones or more


class ChordRecognizer:
    """Names the chord that a live player holds, from the MIDI messages so far.

    A chord struck alone is what it spells, and a learned model reads all other playing. `scale`,
    the pitch classes of the key, supplies a third that the hand leaves out; it may be set anew.
    """

    def __init__(self, scale: Collection[int] = (), network: TriadNetwork | None = None) -> None:
        self.scale = scale
        self._network = network or shipped_network()
        self._keys = RecentKeys()
        self._now = self._before = _Decision()  # `_before` stood before the latest strike
        self._spelled_keys: set[int] = set()  # sounding keys of chords that were spelled
        self._rolled: set[int] = set()  # the keys of a roll that led up to the latest strike
        self._key_trust = _KEY_TRUST
        self._plain_share = 1.0  # a running mean: plain strikes are bare roots and whole chords

    def hear(
        self, time: float, message: Sequence[int], beat: float | None = None, bar: float = 4
    ) -> None:
        """Take in a MIDI message of any channel, at a time in seconds.

        `beat` is its place in the band's bar of `bar` beats, from 0, if a band is playing.
        """
        keys = self._keys
        if keys.begins_strike(time, message):
            self._before = self._now
            rolling = 0 < time - keys.struck_at < _ROLL
            self._rolled = (self._rolled & keys.held) | keys.strike if rolling else set()
            if keys.strike:
                self._learn_habits()
            self._spelled_keys = set(keys.sounding) if self._now.spelled else set()
        if keys.hear(time, message, beat, bar):
            self._now = self._by_rule() or _Decision(self._by_model())

    def chord(self) -> RecognizedChord | None:
        """Return the chord in force, or `None` before any is played. Only `hear` changes it."""
        return self._now.chord

    @property
    def settled_at(self) -> float:
        """The time by which all keys of the latest strike are down. Until then, more may come."""
        return self._keys.struck_at + SPREAD

    def _learn_habits(self) -> None:
        """Note whether the strike that is over was plain, and whether it was in the key."""
        bare = _is_bare_root(self._keys)
        self._plain_share += 0.3 * ((bare or self._now.whole) - self._plain_share)
        if bare or all(key % 12 in self.scale for key in self._keys.strike):
            self._key_trust += 0.05 * (_KEY_TRUST - self._key_trust)
        else:
            self._key_trust /= 3

    def _by_rule(self) -> _Decision | None:
        keys, before = self._keys, self._before
        hand = keys.held | keys.strike
        # Keys held below the strike are its bass, unless they are left from a chord before.
        lowest, older = min(keys.strike) == min(hand), steps_above(0, hand - keys.strike)
        tied = before.whole and len(self._spelled_keys) == 1 and max(hand) - min(hand) <= 12
        if tied and (chord := self._alone(hand)):  # one finger stayed down from the last chord
            return _Decision(chord, spelled=True, whole=True)
        if (lowest or before.whole or len(older) > 2) and (chord := self._alone(keys.strike)):
            return _Decision(chord, spelled=True, whole=True)
        # A chord may be rolled, or keep tones of the last one. A held arpeggio spells no sus chord.
        rolled = keys.gap < _ROLL
        deliberate = rolled or (before.whole and keys.sounding.keys() <= hand)
        chord = self._alone(hand | self._rolled) if rolled or max(hand) - min(hand) <= 12 else None
        if chord and (deliberate or "sus" not in chord.quality):
            return _Decision(chord, spelled=True, whole=True)
        if before.whole and before.chord and not lowest and older >= {*before.chord.pitch_classes}:
            return before  # a melody over a chord that is still held
        return self._from_tritone() or self._from_bass()

    def _from_tritone(self) -> _Decision | None:
        """Read a tritone that sounds alone as a dominant chord's third and seventh."""
        low = min(strike := self._keys.strike)
        if steps_above(low, strike) != {0, 6} or self._keys.sounding.keys() - strike:
            return None
        root = max(((low - 4) % 12, (low + 2) % 12), key=self.scale.__contains__)
        return _Decision(RecognizedChord(root, "7", low % 12), spelled=True)

    def _alone(self, pressed: set[int]) -> RecognizedChord | None:
        """Return the chord that keys spell, unless they sound over the bass of something else."""
        low, others = min(pressed), self._keys.sounding.keys() - pressed
        if self._before.whole:
            others -= self._spelled_keys
        close = max(pressed) - low <= 12
        if len(steps_above(0, pressed)) < 3 or any(key < low or not close for key in others):
            return None
        return spelled_chord(pressed, inversions=close)

    def _from_bass(self) -> _Decision | None:
        """Read a bass note struck alone, or with its octave, fifth or seventh, as a root."""
        keys, before = self._keys, self._before
        low = min(keys.strike)
        root, steps = low % 12, steps_above(low, keys.strike) - {7}
        if not _is_bare_root(keys) or self._plain_share < _PLAIN:
            return None
        if before.chord and not before.spelled and len(keys.strike) == 1 and keys.gap < 4:
            return None  # part of a figure
        if keys.sounding.keys() - keys.strike - (set() if before.whole else self._spelled_keys):
            return None
        if any(key < low for key in keys.held):
            return None
        alternating = before.chord and root in before.chord.pitch_classes[:3:2]  # root or fifth
        if alternating and before.whole and len(keys.strike) == 1:
            return before._replace(whole=False)
        # A pianist may be in a key of their own. One who plays only roots relies on the band's.
        scores, trust = self._network.scores(keys.features()), self._key_trust
        third = max((4, 3), key=lambda t: scores[root, t] + trust * ((root + t) % 12 in self.scale))
        quality = "maj7" if 11 in steps else QUALITIES[steps | {third, 7}]
        return _Decision(RecognizedChord(root, quality, root), spelled=True)

    def _by_model(self) -> RecognizedChord | None:
        keys, before = self._keys, self._before.chord
        scores = self._network.scores(keys.features())
        old = (before.root, before.third) if before else None
        if old in scores:
            scores[old] += _MARGIN
        root, third = max(scores, key=scores.__getitem__)
        if before and (root, third) == old:
            return before
        # Only what is struck together colours a triad: the other notes may be passing.
        struck = steps_above(root, keys.strike)
        quality = QUALITIES.get(struck | {0}) if len(struck) > 2 else None
        if quality is None or STEPS[quality][1] != third:
            quality = "m" if third == 3 else ""
        return RecognizedChord(root, quality, root).over(min(keys.strike.union(keys.sounding)))


def _is_bare_root(keys: RecentKeys) -> bool:
    """Return whether the strike is a bass note, with at most its octave, fifth and seventh."""
    low = min(keys.strike)
    steps = steps_above(low, keys.strike) - {7}
    return low < _BASS_TOP and keys.gap >= _BASS_GAP and steps in ({0}, {0, 10}, {0, 11})
