"""Models of a style: each gives a distribution over the next note of a melody."""
