"""Plays in real time, with a client, a conductor and a port process.

`client` starts the `conductor`, which derives notes ahead of time and queues them at the `port`
process, which sends each one when it is due.
"""
