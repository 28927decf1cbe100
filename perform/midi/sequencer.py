"""Turns passages into timed MIDI messages, for whatever is rendered rather than performed.

A message is one integer, so that sorting puts it in its place: its pulse, then its rank within
the instant (note-offs, changes as they were written, note-ons), then its three bytes.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import itemgetter

from perform.midi.changes import change_message
from perform.midi.keys import CHANNEL, END, PITCH, START, VOICE, KeyTracker
from perform.midi.swing import swung
from perform.music import general_midi as midi
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks
from perform.music.notes import STRAIGHT, Heading, Passage
from perform.music.tempo_map import TempoMap

PULSES_PER_BEAT = 10_080
"""Exact for 128th notes, and for tuplets of 3, 5, 7 and 9."""

TIME_SHIFT = 48
_RANK_SHIFT = 24
_LAST_RANK = 0xFFFFFF << _RANK_SHIFT
_TICKS_PER_PULSE = TICKS_PER_BEAT // PULSES_PER_BEAT
_HALF_PULSE = _TICKS_PER_PULSE // 2
_PULSE = 1 << TIME_SHIFT


def _by_channel_and_pitch(status: int, rest: int) -> list[list[int]]:
    return [
        [(status | channel) << 16 | pitch << 8 | rest for pitch in range(128)]
        for channel in range(16)
    ]


# Packed note-ons and note-offs, which lack only their time and the note-on's velocity.
_ONS = _by_channel_and_pitch(midi.NOTE_ON, _LAST_RANK)
_OFFS = _by_channel_and_pitch(midi.NOTE_OFF, midi.RELEASE_VELOCITY)


def pulse_of(ticks: Ticks) -> int:
    """Return the pulse nearest to a time in ticks."""
    return (ticks + _HALF_PULSE) // _TICKS_PER_PULSE


def message_bytes(message: int) -> bytes:
    """Return the two or three bytes of a packed message."""
    data = (message & 0xFFFFFF).to_bytes(3)
    return data[:2] if data[0] & 0xF0 == midi.PROGRAM else data


class Sequencer:
    """A converter of one piece's passages into packed messages, in time order.

    `tempos` (by pulse) and `end` are complete once `messages` has been run through.
    """

    def __init__(self, heading: Heading) -> None:
        self.tempos: dict[int, Exact] = {0: heading.tempo}
        self.end = 0
        self._channels = [voice.channel - 1 for voice in heading.voices]
        self._shares_channels = max(Counter(self._channels).values()) > 1
        self._keys = KeyTracker[int]()
        self._held: list[list[int]] = []
        self._rank = 0
        self._waiting: list[list[int]] = [
            [] if program is None else [(midi.PROGRAM | channel - 1) << 16 | program << 8]
            for _, channel, program in heading.voices
        ]
        # Each voice's latest program change, as a whole message.
        self._programs = {voice: each[0] for voice, each in enumerate(self._waiting) if each}

    def messages(self, passages: Iterable[Passage]) -> Iterator[list[list[int]]]:
        """Yield batches in time order, each with a sorted list for every voice."""
        for passage in passages:
            self._add_passage(passage)
            self.end = pulse_of(passage.end)
            yield self._flush(pulse_of(passage.end // TICKS_PER_BEAT * TICKS_PER_BEAT))
        yield self._flush(max([self.end, *(stroke[END] for stroke in self._held)]) + 2)

    def _add_passage(self, passage: Passage) -> None:
        events, changes, _, _ = swung(passage)
        channels, waiting = self._channels, self._waiting
        notes = []
        for start, voice, pitch, length, velocity, _, _ in events:
            start += _HALF_PULSE
            on, off = start // _TICKS_PER_PULSE, (start + length) // _TICKS_PER_PULSE
            notes.append([on, off if off > on else on + 1, channels[voice], pitch, velocity, voice])
        if passage.swing != STRAIGHT:
            notes.sort(key=itemgetter(START))
            changes = sorted(changes, key=itemgetter(0))
        strokes = self._keys.press(notes)
        self._held += strokes
        for on, _, channel, pitch, velocity, voice in strokes:
            waiting[voice].append(on * _PULSE + _ONS[channel][pitch] + velocity)
        for change in changes:
            if change.kind == "tempo":
                self.tempos[pulse_of(change.start)] = change.value
                continue
            status, first, second = change_message(change)
            voice, pulse = change.voice, pulse_of(change.start)
            body = (status | channels[voice]) << 16 | first << 8 | second
            message = self._add_change(voice, pulse, body)
            if status == midi.PROGRAM:
                self._programs[voice] = message
            elif (
                status == midi.CONTROLLER and first in midi.BANK_SELECT and voice in self._programs
            ):
                self._repeat_program(voice, pulse)

    def _add_change(self, voice: int, pulse: int, body: int) -> int:
        self._rank = self._rank % 0xFFFFFE + 1
        message = pulse << TIME_SHIFT | self._rank << _RANK_SHIFT | body
        self._waiting[voice].append(message)
        return message

    def _repeat_program(self, voice: int, pulse: int) -> None:
        """Put the voice's program after its bank select, and only there within this instant."""
        latest = self._programs[voice]
        if latest >> TIME_SHIFT == pulse and latest in self._waiting[voice]:
            self._waiting[voice].remove(latest)
        self._programs[voice] = self._add_change(voice, pulse, latest & 0xFFFFFF)

    def _flush(self, before: int) -> list[list[int]]:
        """Remove and return the messages that no later passage can come before or change."""
        waiting, held = self._waiting, self._held
        if self._shares_channels:
            self._separate_voices(before)
        self._held = []
        for stroke in held:
            _, off, channel, pitch, _, voice = stroke
            if off < before:
                waiting[voice].append(off * _PULSE + _OFFS[channel][pitch])
            else:
                self._held.append(stroke)
        ready = []
        for messages in waiting:
            messages.sort()
            count = bisect_left(messages, before - 1 << TIME_SHIFT)
            ready.append(messages[:count])
            del messages[:count]
        return ready

    def _separate_voices(self, before: int) -> None:
        """End a stroke one pulse sooner if an earlier track strikes its key just then.

        Readers merge tracks in order, so the note-off would otherwise follow the note-on.
        """
        struck = {(each[START], each[CHANNEL], each[PITCH]): each[VOICE] for each in self._held}
        for stroke in self._held:
            if stroke[START] + 1 < stroke[END] < before:
                by = struck.get((stroke[END], stroke[CHANNEL], stroke[PITCH]), stroke[VOICE])
                stroke[END] -= by < stroke[VOICE]


def in_seconds(
    heading: Heading, passages: Iterable[Passage]
) -> tuple[list[tuple[float, bytes]], float]:
    """Return every message with its time in seconds, and the seconds that the piece lasts."""
    sequencer = Sequencer(heading)
    merged = sorted(
        message for batch in sequencer.messages(passages) for each in batch for message in each
    )
    paces = [(pulse, 60 / PULSES_PER_BEAT / tempo) for pulse, tempo in sequencer.tempos.items()]
    seconds = TempoMap(0, paces).seconds  # the first tempo is at pulse 0
    timed = [(seconds(message >> TIME_SHIFT), message_bytes(message)) for message in merged]
    return timed, max(seconds(sequencer.end), timed[-1][0] if timed else 0)
