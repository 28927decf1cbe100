"""How much likelier each sound of an onset is on each kind of step than on any step.

Made by benchmarks/partner/fit_accents.py from the Groove MIDI Dataset (Gillick et al., 2019,
CC BY 4.0) and POP909 (Wang et al., 2020, MIT licence, (c) 2020 Music X Lab).
"""

# A row for each `PlayedOnset.sound`, less its PEDAL. The columns: downbeat, strong beat, weak beat,
# eighth, sixteenth, triplet.
ACCENTS = (
    (0.37, 0.53, 0.60, 1.49, 1.52, 1.21),
    (0.67, 0.86, 1.34, 0.94, 1.09, 0.88),
    (0.58, 0.88, 2.25, 0.65, 0.15, 0.93),
    (0.90, 1.25, 1.45, 0.84, 0.36, 1.06),
    (2.38, 2.20, 0.62, 0.40, 0.59, 0.97),
    (2.80, 2.19, 0.70, 0.31, 0.35, 0.48),
    (1.85, 0.70, 0.87, 0.93, 0.15, 2.69),
    (2.92, 1.65, 1.03, 0.23, 0.37, 0.59),
    (0.43, 0.62, 0.39, 1.04, 1.58, 1.00),
    (1.13, 1.46, 1.15, 1.49, 0.50, 0.72),
    (0.14, 0.28, 0.20, 0.56, 1.85, 1.84),
    (0.26, 0.37, 2.22, 1.29, 0.61, 0.76),
    (1.44, 1.50, 0.50, 0.73, 0.81, 1.90),
    (3.52, 2.29, 0.93, 0.92, 0.26, 0.44),
    (1.86, 1.86, 1.66, 0.17, 0.68, 1.22),
    (1.58, 1.74, 3.37, 0.42, 0.17, 0.09),
)
# A further factor for an onset with the hi-hat pedal.
PEDAL_ACCENTS = (1.73, 1.49, 2.12, 1.25, 0.15, 0.33)
