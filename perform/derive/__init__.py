"""Derives music: a grammar, a seed and a timeline give a lazy stream of notes.

Start at `derivation.Derivation`. It has `compiler` turn each item of the grammar into a player
(from `players` and `operators`), and runs those on `runtime` as far as it is asked.

The words that the engine uses:

- A *player* is a closure that plays one item: ``play(line, context, local, place)``. It returns
  `True` if the line must wait before the item is done.
- A *line* is one thread of the music, with its own time. ``&`` and ``[ ]`` fork new ones.
- The *context* is what the operators around an item have put in force: stretch, key, voice…
- A *tone* is a note inside the engine, as a bare tuple. `runtime.tone.Tone` lists its fields.
- A *motif* is a finished list of tones, with a length.
- A *stage* is an operator's filter, which tones stream through on their way out.
- A *scope* is a set of lines that share a clock and a queue, and the place where their tones go.
- To *draw* an item is to derive it, making its random choices. One that is *drawn apart* runs in
  a scope of its own, so that an operator or a binding gets its tones instead of the output.
- A *place* is a number that stands for one point of the derivation. It decides the choice there.
- A *salt* is a fixed number for one use of a name in the text. Mixed into the place, it makes two
  uses of a rule or an operator choose differently. See `chance`.
- A *step* is the unit of work that `limits` counts, and a *tick* is the unit of time.

`timeline` logs what a performer does, `requests` asks models for notes, `passages` derives a piece
to its end, `size` estimates it first, and `trace` and `explain` tell where each note came from.
"""
