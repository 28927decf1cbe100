"""A probabilistic context-free grammar that predicts pitches."""
