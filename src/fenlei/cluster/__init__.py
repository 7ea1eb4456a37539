"""Classifying and training over shards on a Dask cluster. Dask places the tasks, and repeats those of a lost worker."""
