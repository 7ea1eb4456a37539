"""A model's folder: the database that is the truth, and the caches beside it."""
