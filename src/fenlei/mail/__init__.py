"""The mail filter. With a server it imports nothing heavy, since it starts anew for each message."""
