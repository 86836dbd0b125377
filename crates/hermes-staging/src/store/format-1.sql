-- Format 1 of state.db. Times are milliseconds since the epoch; `data` columns are JSON.

CREATE TABLE settings (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;

-- The ledger. `marks` has a bit for each analysis that is done with the round.
CREATE TABLE rounds (
    key TEXT PRIMARY KEY,
    marks INTEGER NOT NULL,
    time INTEGER,
    host TEXT NOT NULL,
    project TEXT
) WITHOUT ROWID;

-- What a round ran and loaded, for measuring impact.
CREATE TABLE commands (head TEXT, round TEXT, runs INTEGER NOT NULL, PRIMARY KEY (head, round)) WITHOUT ROWID;
CREATE TABLE skill_loads (name TEXT, round TEXT, PRIMARY KEY (name, round)) WITHOUT ROWID;

-- Files and database sessions as they were when last read.
CREATE TABLE sources (name TEXT PRIMARY KEY, data TEXT NOT NULL) WITHOUT ROWID;

-- What the offline analysis saw. `fresh` ones have not been weighed yet.
CREATE TABLE sightings (
    signature TEXT NOT NULL,
    round TEXT NOT NULL,
    session TEXT NOT NULL,
    time INTEGER,
    alone INTEGER NOT NULL,
    fresh INTEGER NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (signature, round)
);
CREATE INDEX fresh_sightings ON sightings (signature) WHERE fresh;

-- Scanned rounds that await extraction, and the turns of their sessions in short.
CREATE TABLE nominations (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, failures INTEGER NOT NULL, data TEXT NOT NULL);
CREATE TABLE turns (session TEXT PRIMARY KEY, data TEXT NOT NULL);

-- `owed` is what the proposal's folder still lacks: 1 its presence or absence, 2 also new text.
CREATE TABLE proposals (id TEXT PRIMARY KEY, status TEXT NOT NULL, owed INTEGER NOT NULL, data TEXT NOT NULL);
CREATE TABLE repeats (proposal TEXT, round TEXT, data TEXT NOT NULL, PRIMARY KEY (proposal, round)) WITHOUT ROWID;

-- The decision log. A decision is `intended` until its files are written, then `done` or `undone`.
-- The decisions of one command share a step.
CREATE TABLE decisions (id INTEGER PRIMARY KEY, step INTEGER NOT NULL, state TEXT NOT NULL, data TEXT NOT NULL);

-- Files and folders that an approval made, which undoing it may therefore remove.
CREATE TABLE created (path TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE runs (id INTEGER PRIMARY KEY, data TEXT NOT NULL);
