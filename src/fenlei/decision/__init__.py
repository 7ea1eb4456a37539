"""Scores to answers: probabilities, thresholds, hierarchy and abstention."""
