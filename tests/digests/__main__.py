"""Compares what Perform writes with both tables, and prints the rows that differ.

seeds.txt holds everywhere and for good. machine.txt rests on floating point, on libraries or on
wording, so it holds on one machine and is not committed: write it before a refactoring, and
compare after.
"""

import sys
from argparse import ArgumentParser
from pathlib import Path

from tests.digests.cases import MACHINE, SEEDS, differences, digest, outputs, read_table, rows


def main():
    parser = ArgumentParser(prog="python -m tests.digests", description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite the tables")
    parser.add_argument("--only", default="", metavar="TEXT", help="rows with this in their names")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write each output here too")
    options = parser.parse_args()
    if not (chosen := [row for row in rows() if options.only in row.name]):
        parser.error(f"no row has {options.only} in its name")

    made, differing = {}, []
    for name, output in outputs(chosen):
        made[name] = digest(output)
        if options.keep:
            (options.keep / name).parent.mkdir(parents=True, exist_ok=True)
            (options.keep / name).write_bytes(output)
    for table in (SEEDS, MACHINE):
        old = read_table(table)
        new = {name: each for name, each in old.items() if options.only not in name}
        new |= {row.name: made[row.name] for row in chosen if row.table == table}
        differing += [f"{table.name}: {name}" for name in differences(old, new)]
        if options.write:
            table.write_bytes("".join(f"{name} {new[name]}\n" for name in sorted(new)).encode())
    outcome = "rewritten" if options.write else "differ"
    print(*differing, f"{len(differing)} of {len(chosen)} rows {outcome}", sep="\n")
    return 1 if differing and not options.write else 0


if __name__ == "__main__":
    sys.exit(main())
