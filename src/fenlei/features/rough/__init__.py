"""Rough sets: the decision table, its reducts and its rules."""
