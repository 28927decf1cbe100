"""``python jack_keyboard.py NAME``: the JACK port NAME:out, played from standard input.

Each line is a JSON list of [seconds from now, bytes], which are sent on their exact frames.
"""

import json
import sys
from collections import deque

import jack


def main(name):
    client = jack.Client(name, no_start_server=True, use_exact_name=True)
    port = client.midi_outports.register("out")
    waiting = deque()

    def process(frames):
        port.clear_buffer()
        offset = 0
        while waiting and waiting[0][0] < client.last_frame_time + frames:
            frame, message = waiting.popleft()
            offset = max(offset, frame - client.last_frame_time)
            port.write_midi_event(offset, message)

    client.set_process_callback(process)
    with client:
        print("ready", flush=True)
        for line in sys.stdin:
            batch = json.loads(line)
            now = client.frame_time + client.blocksize
            waiting.extend([(now + round(s * client.samplerate), bytes(m)) for s, m in batch])


if __name__ == "__main__":
    main(sys.argv[1])
