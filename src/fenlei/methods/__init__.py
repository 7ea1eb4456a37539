"""The classification methods, each behind `protocol.Method`. They know nothing of files."""
