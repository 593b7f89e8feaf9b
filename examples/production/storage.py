"""What the workers and the trainer share: a log and a saved policy, in the working directory."""

import sqlite3

LOG = "log.db"
POLICY = "policy.bandit"

SCHEMA = """
PRAGMA journal_mode = WAL;

CREATE TABLE IF NOT EXISTS decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- SQLite has one writer, so ids are committed in order
    time REAL NOT NULL,
    context TEXT NOT NULL,  -- JSON
    arm TEXT NOT NULL,
    propensity REAL NOT NULL,
    reward REAL,  -- NULL while we wait; written once
    error TEXT  -- why the trainer could not read the context
);
CREATE INDEX IF NOT EXISTS waiting ON decisions (id) WHERE reward IS NULL;

-- It stops at the first decision that still waits. Clicks come sooner than the zeros that stand
-- for no click, so the rewards beyond that point would flatter the arms played last.
CREATE VIEW IF NOT EXISTS settled AS SELECT * FROM decisions
WHERE id < coalesce((SELECT min(id) FROM decisions WHERE reward IS NULL), 9e18);

CREATE VIEW IF NOT EXISTS log AS
SELECT iif(error IS NULL, context, '{}') AS context, arm, propensity, reward
FROM settled ORDER BY id;
"""


def connect() -> sqlite3.Connection:
    """Each statement is a transaction, and is on the disk once it returns."""
    db = sqlite3.connect(LOG, timeout=20, isolation_level=None)
    db.execute("PRAGMA synchronous = FULL")
    return db
