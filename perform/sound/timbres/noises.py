"""The colours of noise that timbres share. They are few because each is made at start-up."""

from perform.sound.sources import Noise

THUD = Noise(120, 900)
KNOCK = Noise(800, 2200)
BREATH = Noise(900, 3500)
SURF = Noise(200, 3000)
RATTLE = Noise(1500, 8000)
HISS = Noise(6000, 11_000)
HAT = Noise(7000, 12_000, modes=160)
CYMBAL = Noise(3500, 10_000, modes=500)
GONG = Noise(600, 3500, modes=400)
BELL = Noise(2500, 6000, modes=40)
