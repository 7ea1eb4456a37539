"""Texts as dense vectors, in which those of like meaning lie near each other."""
