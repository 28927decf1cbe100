"""A probabilistic chart parser for the grammar language, and the fitting of weights.

    from perform.models.parsing.parser import Parser

    parser = Parser(grammar)  # once; a `PerformError` names anything that it cannot handle
    parser.find(melody).log_probability  # natural; minus infinity if there is no derivation

A melody that does not parse as it stands is tried without its notes' lengths, in the grammar's
key, and from its first bar. To compare grammars, pass ``lengths=False``, so that all are judged
on pitches and starts alike. A parse that takes too many steps raises `BudgetError`.

`translation` turns the grammar into `terms`. `search` and `operator_search` derive them against the
`target` in a `chart`, whose `forest` is summed for probabilities, `tree` and `fitting`. The most
ambiguous grammars are spelled out as a `network` instead, and parsed in a `table` of spans.
"""
