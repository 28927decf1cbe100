"""The port process: it owns the MIDI ports, the map from beats to time, and every note-off.

`client.PortProcess` starts it, `protocol` lists its messages, and `core.Core` is all of its
behaviour. A note goes from `routing` to a `send_queue`, waits there for the time that
`beat_timeline` gives its beat, and leaves through `held_notes` and one of the `backends`.
"""
