"""What is too much for one request."""

LARGEST_BODY = 64_000_000  # Bytes. The longest text fits, even with every character escaped.
LARGEST_BATCH = 10_000  # Texts or documents.
LONGEST_EXPLAINED = 200_000  # Characters.
LARGEST_PAGE = 1000  # Rows of a list.
EXCERPT = 2000  # Characters of a text in a list.
