"""Transcribes the notes of a melody from audio."""
