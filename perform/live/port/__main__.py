"""Runs the port process: ``python -m perform.live.port``, as `client.PortProcess` starts it."""

import os
import sys
import traceback

from perform.live.port.process import serve
from perform.sound.quiet import quiet_stderr

status = 0
try:
    # ALSA and JACK write to standard error whatever they are asked.
    with os.fdopen(os.dup(2), "wb") as errors, quiet_stderr():
        serve(errors)
except Exception:
    traceback.print_exc()
    status = 1
sys.stderr.flush()
# All is sent and closed. A driver's thread that calls into a dying interpreter would crash it.
os._exit(status)
