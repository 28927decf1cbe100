"""Players: the closures that a grammar's items are compiled to.

A player is called as ``play(line, context, local, place)``: the thread of music to play on, what
the operators around it have put in force, its rule's parameters, and the key to its random choices.
It emits tones and moves the line's time on. It returns `False` when it is done. If it has to wait,
it leaves the rest of its work with `Line.pause`, and returns `True`.

`structure` has sequences, ``&``, brackets and bindings; `rules` and `choices` have rules and their
alternatives; `operands` has the item of an operator rule; `repeats` has loops; `lsystem` has
growth; `learned` has music from files and models. `perform.derive` explains the engine's words.
"""
