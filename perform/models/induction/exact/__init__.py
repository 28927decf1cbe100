"""Learns a short grammar that reproduces one piece, note for note."""
