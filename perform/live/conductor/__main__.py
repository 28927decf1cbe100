"""Runs the conductor's process, as the client starts it."""

import os

from perform.live.conductor.process import serve

serve()
os._exit(0)  # a thread that is stuck on a disk would keep us from leaving
