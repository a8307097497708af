-- The chains that were pruned whole and have no row in `chains` any more, as ranges of their numbers. Ranges that touch are
-- joined, so there is at most one more of them than there are chains. Any other gap in the numbers is a fault.
CREATE TABLE pruned_chains (
    first_number BIGINT PRIMARY KEY,
    last_number  BIGINT NOT NULL
);

-- How many records those chains had.
ALTER TABLE chain_counter ADD COLUMN pruned_records BIGINT NOT NULL DEFAULT 0;

-- A rollback names its target, and outlasts a change to one machine's files. `time` identifies it. `withdrawn` is a JSON
-- array of the `files` that it went back from; the target's `time` and `files` are copied from `generations`.
ALTER TABLE rollbacks RENAME COLUMN files TO withdrawn;
ALTER TABLE rollbacks ADD COLUMN time BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rollbacks ADD COLUMN target_time BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rollbacks ADD COLUMN target_files TEXT NOT NULL DEFAULT '{}';
DELETE FROM rollbacks WHERE configuration NOT IN (SELECT configuration FROM generations);
UPDATE rollbacks SET
    withdrawn = '[' || withdrawn || ']',
    target_time = (SELECT g.time FROM generations g WHERE g.configuration = rollbacks.configuration ORDER BY g.id DESC LIMIT 1),
    target_files = (SELECT g.files FROM generations g WHERE g.configuration = rollbacks.configuration ORDER BY g.id DESC LIMIT 1);

-- Each machine's copy of a configuration. `state` is JSON: the files last seen there, and whether a rollback holds them.
CREATE TABLE replicas (
    configuration TEXT NOT NULL,
    id            TEXT NOT NULL,
    time          BIGINT NOT NULL,
    state         TEXT NOT NULL,
    PRIMARY KEY (configuration, id)
);
