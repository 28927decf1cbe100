"""A short grammar that gives back one piece, note for note."""
