"""Assigns channels for a MIDI file, which has no ports to keep voices apart."""

from dataclasses import replace

from perform.files.patch.schema import Patch, VoicePatch
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Heading


def without_ports(heading: Heading, patch: Patch) -> Heading:
    """Move each voice that shares its channel with another port to a free one, if any is left."""
    taken = {DRUM_CHANNEL, *(voice.channel for voice in heading.voices)}
    free = (channel for channel in range(1, 17) if channel not in taken)
    given: dict[tuple[str | None, int], int] = {}
    voices = []
    for voice in heading.voices:
        channel = voice.channel
        place = patch.voices.get(voice.name, VoicePatch()).port or patch.output, channel
        if place not in given:
            is_shared = channel in given.values() and channel != DRUM_CHANNEL
            given[place] = next(free, channel) if is_shared else channel
        voices.append(voice._replace(channel=given[place]))
    return replace(heading, voices=tuple(voices))
