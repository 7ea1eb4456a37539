"""The command line: parse, call, print. Commands import what is heavy only when they run."""
