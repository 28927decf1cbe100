"""Perform: a generative composition and live-performance instrument."""
