"""Published models of melody, to compare ours with."""
