"""How much likelier each sound of an onset is on each kind of step than on any step.

Made by benchmarks/partner/fit_accents.py from the Groove MIDI Dataset (Gillick et al., 2019,
CC BY 4.0) and POP909 (Wang et al., 2020, MIT licence, (c) 2020 Music X Lab).
"""

# A row for each `PlayedOnset.sound`. The columns: downbeat, strong beat, weak beat, eighth,
# sixteenth, triplet.
ACCENTS = (
    (0.37, 0.53, 0.60, 1.49, 1.52, 1.21),
    (0.67, 0.86, 1.34, 0.94, 1.09, 0.88),
    (0.58, 0.88, 2.25, 0.65, 0.15, 0.93),
    (0.90, 1.25, 1.45, 0.84, 0.36, 1.06),
    (2.38, 2.20, 0.62, 0.40, 0.59, 0.97),
    (2.80, 2.19, 0.70, 0.31, 0.35, 0.48),
    (1.85, 0.70, 0.87, 0.93, 0.15, 2.69),
    (2.92, 1.65, 1.03, 0.23, 0.37, 0.59),
    (0.45, 0.63, 0.37, 0.98, 1.58, 1.00),
    (1.18, 1.51, 1.16, 1.51, 0.50, 0.73),
    (0.15, 0.27, 0.21, 0.56, 1.80, 1.73),
    (0.27, 0.38, 2.27, 1.27, 0.60, 0.77),
    (1.36, 1.62, 0.50, 0.74, 0.80, 1.86),
    (3.66, 2.28, 0.84, 1.02, 0.28, 0.50),
    (1.94, 1.98, 1.71, 0.18, 0.66, 1.16),
    (1.70, 1.78, 3.45, 0.44, 0.17, 0.09),
)
