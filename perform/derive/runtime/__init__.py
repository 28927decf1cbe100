"""What players run on. `perform.derive` explains the engine's words.

Time: a `line` is one thread of the music. Lines that share a clock wait in the queue of a `scope`,
and the `scheduler` runs them in time order. `drawing` derives an item in a scope of its own, for
an operator or a binding to work on.

Notes: a `tone` is one note, and a `motif` is a finished list of them. `emit` sends tones through
their `context` (a transposition, then the operators' filters, called stages) to the output.
"""
