"""A seed keeps its notes from one version to the next."""

from tests.digests.cases import SEEDS, differences, digest, outputs, read_table, rows


def test_a_seed_keeps_its_notes():
    lasting = [row for row in rows() if row.table == SEEDS]
    made = {name: digest(output) for name, output in outputs(lasting)}
    changed = differences(read_table(SEEDS), made)
    assert not changed, (
        f"these rows of {SEEDS.name} differ: {', '.join(changed)}. A row changes only with a line "
        "in CHANGELOG.md; then run python -m tests.digests --write --only NAME"
    )
