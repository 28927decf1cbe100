"""Writes notes as JSON lines, with exact fractions as strings."""

import json
from collections.abc import Iterable
from typing import BinaryIO

from perform.music.beat import TICKS_PER_BEAT, Ticks, to_beats
from perform.music.memo import Memo
from perform.music.notes import Heading, Passage

_PARTS_OF_A_BEAT = Memo[Ticks, tuple[int, int]](lambda ticks: to_beats(ticks).as_integer_ratio())


def _beats(ticks: Ticks) -> str:
    whole, part = divmod(ticks, TICKS_PER_BEAT)
    numerator, denominator = _PARTS_OF_A_BEAT[part]
    return f"{whole * denominator + numerator}/{denominator}" if part else str(whole)


def write_jsonl(file: BinaryIO, heading: Heading, passages: Iterable[Passage]) -> None:
    """Write one line of JSON for each note."""
    voices = [
        f'"voice": {json.dumps(voice.name)}, "channel": {voice.channel}' for voice in heading.voices
    ]
    lengths, rules = Memo(_beats), Memo(json.dumps)
    for passage in passages:
        lines = [
            f'{{"beat": "{_beats(start)}", "length": "{lengths[length]}", "pitch": {pitch}, '
            f'"velocity": {velocity}, {voices[voice]}, "rule": {rules[origin.rule]}}}\n'
            for start, voice, pitch, length, velocity, origin, _ in passage.events
        ]
        file.write("".join(lines).encode())
