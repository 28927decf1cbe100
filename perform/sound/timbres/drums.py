"""The General MIDI drum set, keys 35 to 81, laid out as the audience sees it."""

from dataclasses import replace

from perform.sound.sources import SINE, Noise, Wave
from perform.sound.timbre import NEVER, Layer, Timbre
from perform.sound.timbres.noises import BELL, CYMBAL, GONG, HAT, HISS, KNOCK, RATTLE, THUD


def _drum(gain: float, pan: float, *layers: Layer, hertz: float = 1.0) -> Timbre:
    # A drum rings for as long as it will, however short its note.
    placed = (replace(layer, pan=pan + layer.pan) for layer in layers)
    return Timbre(*placed, release=NEVER, gain=gain, hertz=hertz)


def _hit(source: Noise | Wave, level: float, decay: float, **more: float) -> Layer:
    return Layer(source, level, attack=0.0006, decay=decay, **more)


def _kick(hertz: float, decay: float) -> Timbre:
    head = _hit(Wave((1, 0.12, 0.04)), 1, decay, sweep=20, settle=0.018)
    return _drum(1.25, 0, head, _hit(KNOCK, 0.18, 0.006, touch=0.7), hertz=hertz)


def _snare(hertz: float, wires: float, decay: float) -> Timbre:
    head = _hit(SINE, 1, 0.045, sweep=4, settle=0.01)
    overtone = _hit(SINE, 0.45, 0.03, ratio=1.78)
    return _drum(0.9, 0, head, overtone, _hit(RATTLE, wires, decay, touch=0.3), hertz=hertz)


def _skin(hertz: float, decay: float, pan: float, sweep: float = 2, slap: Noise = KNOCK) -> Timbre:
    head = _hit(SINE, 1, decay, sweep=sweep, settle=decay / 4)
    overtone = _hit(SINE, 0.3, decay / 2, ratio=1.59, sweep=sweep, settle=decay / 4)
    return _drum(0.8, pan, head, overtone, _hit(slap, 0.3, 0.012, touch=0.6), hertz=hertz)


def _tom(hertz: float, pan: float) -> Timbre:
    return _skin(hertz, 0.18, pan, sweep=5, slap=THUD)


def _cymbal(gain: float, pan: float, decay: float, body: float) -> Timbre:
    splash, wash = _hit(HISS, 0.7, decay / 4, pan=-0.2), _hit(CYMBAL, 1, decay, pan=0.15)
    return _drum(gain, pan, splash, wash, _hit(GONG, body, decay * 0.7))


def _ride(pan: float, ping: float, decay: float) -> Timbre:
    return _drum(0.25, pan, _hit(BELL, ping, 0.2), _hit(CYMBAL, 0.6, decay), _hit(HAT, 1, 0.04))


def _ringing(gain: float, pan: float, hertz: float, decay: float, *ratios: float) -> Timbre:
    """Wood or metal: a tone, and overtones that are each weaker and shorter than the last."""
    modes = enumerate((1.0, *ratios))
    partials = (_hit(SINE, 0.7**n, decay * 0.75**n, ratio=ratio) for n, ratio in modes)
    return _drum(gain, pan, *partials, hertz=hertz)


def _scrape(gain: float, pan: float, source: Noise, decay: float, strokes: float) -> Timbre:
    ridges = Layer(source, attack=0.005, decay=decay, tremolo=1, tremolo_hertz=strokes)
    return _drum(gain, pan, ridges)


def _whistle(hertz: float, decay: float) -> Timbre:
    pea = Layer(attack=0.01, decay=decay, tremolo=0.5, tremolo_hertz=38)
    return _drum(0.3, 0.3, pea, hertz=hertz)


def _cuica(hertz: float, sweep: float, decay: float) -> Timbre:
    rub = Layer(Wave((1, 0.4, 0.15)), attack=0.015, decay=decay, sweep=sweep, settle=0.06)
    return _drum(0.55, -0.3, rub, hertz=hertz)


_CLAP = (
    _hit(KNOCK, 0.9, 0.005),
    _hit(KNOCK, 0.9, 0.005, delay=0.011),
    _hit(KNOCK, 1, 0.045, delay=0.022),
    _hit(RATTLE, 0.4, 0.04, delay=0.022),
)

DRUMS: dict[int, Timbre] = {
    35: _kick(48, 0.13),
    36: _kick(56, 0.1),
    37: _drum(0.6, 0, _hit(SINE, 1, 0.015), _hit(KNOCK, 1, 0.012), hertz=480),  # side stick
    38: _snare(185, 0.8, 0.065),
    39: _drum(0.9, -0.1, *_CLAP),
    40: _snare(225, 1.1, 0.055),
    41: _tom(78, -0.45),
    42: _drum(0.3, 0.3, _hit(HAT, 1, 0.022), _hit(RATTLE, 0.2, 0.008)),  # closed hi-hat
    43: _tom(92, -0.3),
    44: _drum(0.22, 0.3, Layer(HAT, attack=0.005, decay=0.03), _hit(KNOCK, 0.2, 0.01)),  # pedal
    45: _tom(110, -0.15),
    46: _drum(0.25, 0.3, _hit(HAT, 1, 0.25), _hit(CYMBAL, 0.4, 0.15)),  # open hi-hat
    47: _tom(131, 0),
    48: _tom(156, 0.15),
    49: _cymbal(0.45, 0.35, 0.65, 0.4),  # crash
    50: _tom(185, 0.3),
    51: _ride(-0.35, 0.5, 0.7),
    52: _cymbal(0.45, -0.45, 0.45, 1.2),  # Chinese
    53: _ringing(0.3, -0.35, 1180, 0.5, 2.13, 2.91, 4.37),  # ride bell
    54: _drum(0.3, -0.25, _hit(HAT, 1, 0.07, tremolo=0.5, tremolo_hertz=45), _hit(BELL, 0.6, 0.06)),
    55: _cymbal(0.35, 0.2, 0.28, 0.15),  # splash
    56: _ringing(0.5, 0.2, 560, 0.08, 1.49, 2.97, 4.45),  # cowbell
    57: _cymbal(0.45, -0.35, 0.8, 0.6),  # second crash
    58: _scrape(0.3, -0.4, BELL, 0.3, 28),  # vibraslap
    59: _ride(0.35, 0.3, 0.85),
    60: _skin(440, 0.04, 0.4),  # bongos
    61: _skin(320, 0.055, 0.4),
    62: _skin(300, 0.025, -0.3),  # congas: muted, open, low
    63: _skin(270, 0.1, -0.3, sweep=1),
    64: _skin(190, 0.12, -0.4, sweep=1),
    65: _skin(390, 0.13, 0.25, slap=BELL),  # timbales
    66: _skin(245, 0.16, 0.25, slap=BELL),
    67: _ringing(0.4, -0.4, 890, 0.11, 2.4, 3.9),  # agogos
    68: _ringing(0.4, -0.4, 660, 0.13, 2.4, 3.9),
    69: _drum(0.25, -0.35, Layer(HISS, attack=0.025, decay=0.04)),  # cabasa
    70: _drum(0.25, 0.45, Layer(HISS, attack=0.005, decay=0.022), _hit(RATTLE, 0.4, 0.015)),
    71: _whistle(2500, 0.06),
    72: _whistle(2200, 0.25),
    73: _scrape(0.35, 0.4, KNOCK, 0.04, 70),  # guiros
    74: _scrape(0.3, 0.4, KNOCK, 0.16, 42),
    75: _ringing(0.5, -0.2, 2450, 0.025),  # claves
    76: _ringing(0.55, 0.35, 1150, 0.025, 2.6),  # wood blocks
    77: _ringing(0.55, 0.35, 820, 0.03, 2.6),
    78: _cuica(700, -5, 0.06),
    79: _cuica(330, 7, 0.13),
    80: _ringing(0.25, -0.45, 4100, 0.04, 1.66, 2.38),  # triangle: muted, open
    81: _ringing(0.18, -0.45, 4100, 0.6, 1.66, 2.38),
}

# Keys that are one instrument played in different ways: striking one stops the others.
_ONE_INSTRUMENT = ((42, 44, 46), (71, 72), (73, 74), (78, 79), (80, 81))
CHOKES = {key: keys for keys in _ONE_INSTRUMENT for key in keys}
