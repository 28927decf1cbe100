"""A child that sends back what it gets, and obeys a few words."""

import sys
from contextlib import suppress
from time import sleep

from perform.live.ipc.child import connect_to_parent
from perform.live.ipc.pipe import PipeClosedError

print("a stray print does no harm, before connecting", end="", flush=True)
parent = connect_to_parent()
print("or after", flush=True)
with suppress(PipeClosedError):
    while True:
        for message in parent.receive(None):
            if message in ("promise", "be busy", "hang"):
                parent.keep_alive(2.0 if message == "promise" else 0.3)
            if message == "be busy":
                with parent.busy():
                    sleep(0.8)
                message = "done"
            sleep(60 if message == "hang" else 0)
            parent.send(sys.stdin.read() if message == "read standard input" else message)
parent.close()
