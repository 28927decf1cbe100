"""Readers and writers of every kind of file: music, patches, takes, models and pictures."""
