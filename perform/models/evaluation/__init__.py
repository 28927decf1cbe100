"""Evaluates models on melodies that they have not learned: folds, classifiers and tests."""
