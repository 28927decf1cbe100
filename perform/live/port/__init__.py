"""The port process: it owns the MIDI ports, the map from beats to time, and every note-off.

`client.PortProcess` starts it, `wire` lists what it is told and what it reports, and
`core.Core` is all of its behaviour with time and ports injected.
"""
