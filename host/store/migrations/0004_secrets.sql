-- Values that are sealed under the master key and found by name: upstreams' tokens, sign-ins under way and dashboard
-- sessions. `version` changes with the value, and whoever is replacing it holds it until `leased_until`.
CREATE TABLE secrets (
    name         TEXT PRIMARY KEY,
    sealed       {bytes} NOT NULL,
    version      BIGINT NOT NULL,
    ends         BIGINT NOT NULL,
    leased_until BIGINT NOT NULL DEFAULT 0
);
