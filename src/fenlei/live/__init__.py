"""Keeps a fit in step with the store: changes, log replay, refits and locks. The only user of `store`."""
