-- Format 2 of state.db: the proposals and the decision log take a new shape, and the ledger
-- stays. Both gain a column, so a program of format 1 that is still running cannot write to them.

DROP TABLE proposals;
DROP TABLE decisions;

-- `unwritten` is what the proposal's own files still lack: 1 its copy, 2 also its new text.
CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    sequence INTEGER NOT NULL,
    status TEXT NOT NULL,
    unwritten INTEGER NOT NULL,
    data TEXT NOT NULL
);

-- A decision is `intended` until its files are written, then `done` or `undone`. The decisions of
-- one command share a step, and until they are done the first has the proposals that it saves.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,
    state TEXT NOT NULL,
    entry TEXT NOT NULL,
    saves TEXT
);
CREATE INDEX intended_decisions ON decisions (id) WHERE state = 'intended';

-- Rounds that were undone, or with a signature sightings that no longer hold, until the proposals
-- that rest on them have been withdrawn.
CREATE TABLE retractions (session TEXT NOT NULL, round TEXT NOT NULL, signature TEXT);
CREATE INDEX sightings_by_session ON sightings (session);
CREATE INDEX nominations_by_session ON nominations (session);

-- The rounds that proposals quote, so that a session can be checked without reading them all.
CREATE TABLE quoted (session TEXT, round TEXT, PRIMARY KEY (session, round)) WITHOUT ROWID;
