-- The chains that were pruned whole and have no row in `chains` any more, as ranges of their numbers. Ranges that touch are
-- joined, so there is at most one more of them than there are chains. Any other gap in the numbers is a fault.
CREATE TABLE pruned_chains (
    first_number BIGINT PRIMARY KEY,
    last_number  BIGINT NOT NULL
);

-- How many records those chains had.
ALTER TABLE chain_counter ADD COLUMN pruned_records BIGINT NOT NULL DEFAULT 0;
