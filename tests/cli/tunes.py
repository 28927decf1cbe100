"""Small MIDI files for commands to read."""

import perform


def write_tunes(folder, tunes):
    """`tunes` has the notes, as a grammar writes them, for each path within `folder`."""
    for name, notes in tunes.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        perform.render(perform.parse(f'title "{path.stem}"\nS -> {notes}'), path, seed=1)
    return folder
