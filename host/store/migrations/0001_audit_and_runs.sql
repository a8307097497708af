-- Times are microseconds since 1970. {serial} is the engine's self-numbering primary key.

-- One row. Chains are numbered from it, so that one removed whole leaves a gap.
CREATE TABLE chain_counter (started BIGINT NOT NULL);
INSERT INTO chain_counter (started) VALUES (0);

-- The head of each process's chain: its last record's number and hash.
CREATE TABLE chains (
    number  BIGINT PRIMARY KEY,
    gateway TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    hash    TEXT NOT NULL
);

-- The body is the record; the columns before it are copies to filter by.
-- There is no index, because each would add a page to every commit.
CREATE TABLE records (
    id      {serial},
    gateway TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    time    BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    agent   TEXT,
    tool    TEXT,
    verdict TEXT,
    reason  TEXT,
    plugin  TEXT,
    call_id TEXT,
    hash    TEXT NOT NULL,
    body    TEXT NOT NULL
);

-- `agent` is set on an agent's own runs, and `current_for` on the latest of them.
CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    agent       TEXT,
    current_for TEXT UNIQUE,
    last_active BIGINT NOT NULL,
    redacted    BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE run_labels (
    run   TEXT NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (run, label)
);
