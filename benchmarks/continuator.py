"""The continuator's speed beside a dictionary of contexts, and its listener beside a fixed wait.

    python benchmarks/continuator.py [--performances FOLDER] [--music MUSIC ...]

Speed is CPU time. The material is a random walk and each MUSIC, grown to size by repeating it in
other keys with one note in ten moved. An answer has 30 notes, carries on from a phrase just
learned, and ends on a phrase's last note. The baseline meets the ending by trying again; it knows
only pitches, in one key, and has no copy limit. An answer on the beat fills four bars of changes.

No one has marked the phrases of the performances, so a phrase counts as over when no key is down
for a stated time. To end it in any shorter silence is to cut in. The fixed wait is the listener's
mean wait at those true ends, on the same recording.
"""

import argparse
import gc
import tracemalloc
from collections import defaultdict
from functools import partial
from itertools import count
from random import Random
from statistics import fmean, median
from time import process_time

import perform
from perform.models.analysis.listener import Listener
from perform.models.analysis.melody import phrases_of
from perform.models.continuator.continuator import Continuator
from perform.music.harmony import HarmonySpan, with_likely_root
from perform.music.key import C_MAJOR
from perform.music.notes import Phrase, PlayedNote

ANSWER_NOTES, ANSWERS, ORDER, MOST_TRIES = 30, 40, 4, 1000
CALL_NOTES = 64
CHANGES = [
    HarmonySpan(4 * bar, C_MAJOR, with_likely_root(frozenset(tones)))
    for bar, tones in enumerate([(9, 0, 4), (2, 5, 9, 0), (7, 11, 2, 5), (0, 4, 7)])
]


class DictionaryOfContexts:
    def __init__(self):
        self.following = defaultdict(list)

    def learn(self, *phrases):
        for phrase in phrases:
            pitches = self.last = tuple(note.pitch for note in phrase.notes)
            for index, note in enumerate(phrase.notes):
                entry = note, index == len(pitches) - 1
                for order in range(min(index, ORDER) + 1):
                    self.following[pitches[index - order : index]].append(entry)

    def answer(self, seed, notes):
        random = Random(seed)
        for _ in range(MOST_TRIES):
            played = self.last[-ORDER:]
            for _ in range(notes):
                context = played[-ORDER:]
                while context not in self.following:
                    context = context[1:]
                note, ends = random.choice(self.following[context])
                played += (note.pitch,)
            if ends:
                break
        return played[-notes:]


def random_walk(random):
    phrases = []
    for _ in range(5000):
        notes, time, pitch = [], 0.0, random.randrange(55, 80)
        for _ in range(random.randrange(8, 33)):
            pitch = min(96, max(36, pitch + random.choice((-5, -3, -2, -2, -1, 1, 2, 2, 3, 5))))
            gap = random.choice((0.125, 0.25, 0.5)) * random.uniform(0.9, 1.1)
            notes.append(PlayedNote(time, gap * 0.9, pitch, random.randrange(50, 110)))
            time += gap
        phrases.append(Phrase(tuple(notes)))
    return phrases


def grown(phrases, notes, random):
    def moved(note, lap):
        slip = random.choice((-2, -1, 1, 2)) if random.random() < 0.1 else 0
        return note._replace(pitch=min(127, max(0, note.pitch + lap % 12 - 6 + slip)))

    for lap in count():
        for phrase in phrases:
            kept = phrase.notes[:notes]
            yield phrase._replace(notes=tuple(moved(n, lap) for n in kept) if lap else kept)
            if (notes := notes - len(kept)) == 0:
                return


def milliseconds(work, *arguments):
    start = process_time()
    result = work(*arguments)
    return 1000 * (process_time() - start), result


def speed(materials):
    print("| Material | Notes | Model | Learn, ms | Answer, median ms | Worst | Relaxed |")
    print("|---|---|---|---|---|---|---|")
    for name, source in materials.items():
        for size in (100_000, 1_000_000):
            phrases = list(grown(source, size, Random(1)))
            for kind in (Continuator, DictionaryOfContexts):
                gc.collect()
                gc.freeze()  # so that neither pays for collecting the material
                model = kind()
                learning, _ = milliseconds(model.learn, *phrases)
                times, relaxed = [], 0
                for seed, prompt in enumerate(Random(2).choices(source, k=ANSWERS)):
                    model.learn(prompt._replace(notes=prompt.notes[:12]))
                    time, answer = milliseconds(model.answer, seed, ANSWER_NOTES)
                    times.append(time)
                    relaxed += bool(getattr(answer, "relaxed", ()))
                shown = f"{relaxed} of {ANSWERS}" if kind is Continuator else ""
                print(
                    f"| {name} | {size:,} | {kind.__name__} | {learning:.0f} "
                    f"| {median(times):.1f} | {max(times):.1f} | {shown} |"
                )
                gc.unfreeze()


def speed_on_beats(materials):
    print("| Material | Notes | Memory, MB | Four bars, median ms | Worst |\n|---|---|---|---|---|")
    for name, source in materials.items():
        for size in (100_000, 1_000_000):
            phrases, model, times = list(grown(source, size, Random(1))), Continuator(), []
            gc.collect()
            gc.freeze()
            tracemalloc.start()
            model.learn(*phrases)
            megabytes = tracemalloc.get_traced_memory()[0] / 1e6
            tracemalloc.stop()
            for seed, call in enumerate(Random(2).choices(source, k=ANSWERS)):
                model.learn(call._replace(notes=call.notes[:CALL_NOTES]))
                answer = partial(model.answer_on_beats, harmony=CHANGES)
                times.append(milliseconds(answer, seed, 16, 120)[0])
            print(
                f"| {name} | {size:,} | {megabytes:.0f} | {median(times):.1f} | {max(times):.1f} |"
            )
            gc.unfreeze()


def silences(work):
    """Each silence's length, and how long the listener would have waited in it."""
    listener, released, wait = Listener(), None, None
    for time, message in work.messages():
        if released is not None and message[0] & 0xF0 == 0x90 and message[2]:
            yield time - released, wait
            released = None
        was_waiting = listener.deadline is not None
        listener.hear(time, message)
        if listener.deadline is not None:
            released = released if was_waiting else time
            wait = listener.deadline - released
    if released is not None:
        yield float("inf"), wait


def cut_ins(works):
    print("| Performance | Over after, s | Ends | Mean wait, s | Cut-ins | Fixed wait's |", end="")
    print(" Ends missed | Fixed wait's |\n|---|---|---|---|---|---|---|---|")
    for work in works:
        heard = list(silences(work))
        for over in (0.75, 1.0, 1.5):
            ends = [(length, wait) for length, wait in heard if length >= over]
            within = [(length, wait) for length, wait in heard if length < over]
            fixed = fmean(wait for _, wait in ends)
            print(
                f"| {work.title} | {over} | {len(ends)} | {fixed:.2f} "
                f"| {sum(wait <= length for length, wait in within)} "
                f"| {sum(fixed <= length for length, _ in within)} "
                f"| {sum(wait > length for length, wait in ends)} "
                f"| {sum(fixed > length for length, _ in ends)} |"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--performances", metavar="FOLDER", help="MIDI recordings of playing")
    parser.add_argument(
        "--music", nargs="*", default=["corpus:essenFolksong/kinder0", "corpus:bach/bwv25?"]
    )
    arguments = parser.parse_args()
    materials = {"random walk": random_walk(Random(0))}
    for music in filter(None, [arguments.performances, *arguments.music]):
        works = perform.read(music).works
        materials[music] = [phrase for work in works for phrase in phrases_of(work)]
    speed(materials)
    print()
    speed_on_beats(materials)
    if arguments.performances:
        print()
        cut_ins(perform.read(arguments.performances).works)


if __name__ == "__main__":
    main()
