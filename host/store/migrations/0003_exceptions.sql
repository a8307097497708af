-- What people have allowed with `wardpost allow`. `id` is that of the decision, `call` and `file` are keyed hashes to find it
-- by, and `body` is the whole exception as JSON. A single-use one has `ends`, and the `run_owner` whose runs may use it.
CREATE TABLE exceptions (
    id        TEXT PRIMARY KEY,
    agent     TEXT NOT NULL,
    call      TEXT NOT NULL,
    file      TEXT,
    run_owner TEXT,
    ends      BIGINT,
    is_spent  BOOLEAN NOT NULL DEFAULT FALSE,
    body      TEXT NOT NULL
);
CREATE INDEX exceptions_by_call ON exceptions (call);
CREATE INDEX exceptions_by_file ON exceptions (file);
