"""Files of learned models: styles, tastes and the harmonizer's weights."""
