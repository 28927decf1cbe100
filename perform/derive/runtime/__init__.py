"""What compiled items run on: lines, their scheduler, and the tones that they emit."""
