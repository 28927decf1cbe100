"""Writers of music: the table of formats, and the simple ones."""
