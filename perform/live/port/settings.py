"""The program, controllers and parameters that a voice has set, to be sent again."""

from perform.live.port.midi_bytes import (
    ALL_SOUND_OFF,
    CONTROLLER,
    PROGRAM,
    RESET_CONTROLLERS,
    subject,
)

_RPN, _NRPN = (101, 100), (99, 98)  # the controllers that choose a parameter, high half first
_DATA_ENTRY, _DATA_STEPS = (6, 38), (96, 97)


class ChannelSettings:
    """The latest message for each setting, in the order they were sent.

    A data entry belongs to the registered or non-registered parameter that was chosen before it.
    """

    def __init__(self) -> None:
        self.program: bytes | None = None
        self._plain: dict[bytes, bytes] = {}
        self._choosers: dict[int, bytes] = {}
        self._chosen: tuple[bytes, ...] = ()
        self._parameters: dict[tuple[bytes, ...], dict[bytes, bytes]] = {}

    def remember(self, message: bytes) -> None:
        kind, number = message[0] & 0xF0, message[1]
        if kind == PROGRAM:
            self.program = message
        elif kind != CONTROLLER or (number >= ALL_SOUND_OFF and number != RESET_CONTROLLERS):
            return
        elif number in _RPN or number in _NRPN:
            self._choosers[number] = message
            pair = _RPN if number in _RPN else _NRPN
            self._chosen = tuple(self._choosers[half] for half in pair if half in self._choosers)
            return
        elif number == RESET_CONTROLLERS:
            self._choosers, self._chosen = {}, ()
        elif self._chosen and number in _DATA_ENTRY:
            _put_last(self._parameters.setdefault(self._chosen, {}), message)
            return
        elif self._chosen and number in _DATA_STEPS:
            return  # an instrument that kept its value would take the step twice
        _put_last(self._plain, message)

    def messages(self) -> list[bytes]:
        """Return what sets it all again, and leaves the same parameter chosen."""
        messages = list(self._plain.values())
        for chosen, entries in self._parameters.items():
            messages += [*chosen, *entries.values()]
        # The other kind's choice is kept too, as a later message may change only half of it.
        others = [each for each in self._choosers.values() if each not in self._chosen]
        return [*messages, *others, *self._chosen]


def _put_last(settings: dict[bytes, bytes], message: bytes) -> None:
    settings.pop(subject(message), None)
    settings[subject(message)] = message
