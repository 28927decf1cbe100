"""What the screens show. It needs no Textual, so the music can start before that is loaded."""
