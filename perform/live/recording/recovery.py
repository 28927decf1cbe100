"""Completes the journal of a conductor that has died, from its port process's last reports."""

from perform.files.take.lines import TakeRow, beat_text
from perform.files.take.state import phrase_row
from perform.live.port import protocol
from perform.live.port.history import LastReports
from perform.live.recording.journal import Journal
from perform.live.recording.player_rows import PlayerRows
from perform.models.analysis.listener import phrases_in
from perform.music.notes import LearnedPhrase


def add_last_reports(journal: Journal, last: LastReports | None, now: float) -> None:
    """Add what was sent and played after the dead conductor's last entry, and end its run."""
    last, checkpoint = last or LastReports((), (), None, now), journal.checkpoint
    notes = {note.id: note for note in last.notes}
    rows: list[TakeRow] = []
    player, unphrased = PlayerRows(rows.append), []
    beats, reached = checkpoint.beats, checkpoint.beats.beat
    for number, report in last.reports:
        if isinstance(report, protocol.BeatMap):
            player.follow(report)
            if number >= checkpoint.port_reports:
                beats, reached = report, max(reached, beats.beat_at(report.time))
        elif isinstance(report, protocol.InputMessage):
            player.hear(report, last.thru)
            if report.time > checkpoint.phrased_until:
                unphrased.append((report.time, report.message))
        else:
            rows.append(["notes", [_fields(notes[key]) for key in report.struck if key in notes]])
            rows.append(["cut", [[key, beat_text(beat)] for key, beat in report.cut]])
        if number < checkpoint.port_reports:
            rows.clear()  # the journal has these, but the keys that they leave down still count
    reached = max(reached, beats.beat_at(last.time))
    player.release_all(reached, last.time)
    for phrase in phrases_in(unphrased):
        learned = LearnedPhrase(phrase, phrase.notes[0].start, beats.tempo)
        rows.append(phrase_row(learned))
    journal.add_rows([*(row for row in rows if row[-1] != []), ["end", beat_text(reached)]])


def _fields(note: protocol.QueuedNote) -> TakeRow:
    when = (beat_text(note.start), beat_text(note.end - note.start))
    return [note.id, *when, note.pitch, note.velocity, note.voice, ""]
