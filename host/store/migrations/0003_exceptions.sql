-- What people have allowed with `wardpost allow`. `id` is that of the decision, `binding` the keyed hash of the calls that
-- it is for, and `body` the whole exception as JSON. A single-use one has `ends`, and the `run_owner` whose runs may use it.
CREATE TABLE exceptions (
    id        TEXT PRIMARY KEY,
    agent     TEXT NOT NULL,
    binding   TEXT NOT NULL,
    run_owner TEXT,
    ends      BIGINT,
    is_spent  BOOLEAN NOT NULL DEFAULT FALSE,
    body      TEXT NOT NULL
);
CREATE INDEX exceptions_by_binding ON exceptions (binding);
