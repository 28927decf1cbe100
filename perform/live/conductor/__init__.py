"""The conductor: it derives the music a moment ahead, and obeys the performer."""
