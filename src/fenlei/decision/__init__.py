"""Scores to answers: probabilities and abstention."""
