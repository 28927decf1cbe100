"""Pictures, as PNG or SVG. Import these late: matplotlib is slow to load."""
