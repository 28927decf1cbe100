"""``python -m perform.live.port``, as `client.PortProcess` starts it."""

import os
import sys
import traceback

from perform.live.port.process import serve
from perform.sound.quiet import quiet_stderr

status = 0
try:
    with quiet_stderr():  # ALSA and JACK write there whatever they are asked
        serve()
except Exception:
    traceback.print_exc()
    status = 1
sys.stderr.flush()
# All is sent and closed. A driver's thread that calls into a dying interpreter would crash it.
os._exit(status)
