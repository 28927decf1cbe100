"""Runs the speaker process: ``python -m perform.live.speaker``."""

from perform.live.speaker.process import main

main()
