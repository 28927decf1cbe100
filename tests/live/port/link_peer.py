"""Play a Link peer to a real port process, and print what that did. See `test_link`."""

import json
import socket
from time import perf_counter, sleep

from perform.live.port import protocol
from perform.live.port.client import PortProcess
from perform.live.port.clocks.link import join_link


def next_report(port, is_wanted):
    give_up = perf_counter() + 15
    while perf_counter() < give_up:
        for report in port.receive(1):
            if is_wanted(report):
                return report
    raise TimeoutError


def main():
    # Never on a real network: no Ethernet or wireless interface may be in sight.
    assert not any(name.startswith(("e", "w")) for _, name in socket.if_nameindex())
    peer = join_link(200)
    peer.quantum = 4
    sleep(1)  # of two sessions, the older prevails
    port = PortProcess()
    port.send(protocol.Wiring({}, clock_source="link"))
    next_report(port, lambda report: isinstance(report, protocol.Notice))
    port.send(protocol.Start())
    ours = next_report(port, lambda report: isinstance(report, protocol.BeatMap) and report.running)
    beats_apart = peer.beat_at(ours.time) - ours.beat
    while not peer.playing:
        sleep(0.01)
    peer.playing = False
    moved = next_report(port, lambda report: isinstance(report, protocol.Moved))
    port.close()
    print(json.dumps({"tempo": ours.tempo, "beats_apart": beats_apart, "move": moved.move}))


if __name__ == "__main__":
    main()
