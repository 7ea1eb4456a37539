"""Text to terms, in any script and with no segmenter."""
