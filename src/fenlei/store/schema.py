"""The stored format. A change to it needs a new version and a migration."""

APPLICATION_ID = int.from_bytes(b"fnli")
FORMAT_VERSION = 1

SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

-- One row, a JSON object. `rows` defines every checksum.
CREATE TABLE settings (json TEXT NOT NULL, checksum INTEGER NOT NULL);

-- A row is one version of a document. It stays after its removal, for processes
-- that have yet to replay that, and is deleted at the next fit.
CREATE TABLE documents (
    key        INTEGER PRIMARY KEY,
    removed_at INTEGER,           -- a log position
    id         TEXT NOT NULL,
    digest     BLOB NOT NULL,     -- the first 16 bytes of the text's SHA-256
    labels     TEXT NOT NULL,     -- a sorted JSON array
    weight     REAL NOT NULL,
    batch      TEXT,
    time       REAL NOT NULL,     -- when it was written, in seconds since 1970
    checksum   INTEGER NOT NULL,
    text       BLOB NOT NULL      -- UTF-8
);
CREATE UNIQUE INDEX by_id ON documents (id) WHERE removed_at IS NULL;
CREATE INDEX by_digest ON documents (digest) WHERE removed_at IS NULL;
CREATE INDEX by_removal ON documents (removed_at) WHERE removed_at IS NOT NULL;

-- The latest documents that `keep_last` or `max_age` removed, so that an old file imported again leaves them out.
CREATE TABLE retired (
    position INTEGER PRIMARY KEY,
    mark     INTEGER NOT NULL UNIQUE  -- a hash of the id and the text's digest
);

-- A row is one transaction.
CREATE TABLE log (
    position  INTEGER PRIMARY KEY,
    token     INTEGER NOT NULL,   -- random, to tell this history from that of a copy
    size      INTEGER NOT NULL,   -- documents after it
    changes   INTEGER NOT NULL,   -- documents changed so far
    floor     INTEGER NOT NULL,   -- a fit made before this position is obsolete
    first_key INTEGER NOT NULL,   -- it added the keys from first_key up to, but not, next_key
    next_key  INTEGER NOT NULL,
    checksum  INTEGER NOT NULL
);
"""
