-- What `rollback` returns to. {bytes} is the engine's type for binary data.

-- The latest accepted generations of each configuration. `files` is a JSON object: path to hash, or to null.
CREATE TABLE generations (
    id            {serial},
    configuration TEXT NOT NULL,
    time          BIGINT NOT NULL,
    files         TEXT NOT NULL
);

-- Their contents, in pieces, so that saving a large feed never holds the write lock for long.
CREATE TABLE file_pieces (
    sha256   TEXT NOT NULL,
    number   BIGINT NOT NULL,
    time     BIGINT NOT NULL,
    contents {bytes} NOT NULL,
    PRIMARY KEY (sha256, number)
);

-- While a configuration's files are as `files` says, its gateways serve its latest generation instead of them.
CREATE TABLE rollbacks (
    configuration TEXT PRIMARY KEY,
    files         TEXT NOT NULL
);
