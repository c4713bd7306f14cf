-- Times are epoch seconds. A "mark" is the number that marks.mark_of makes of an erasure's digest.

CREATE TABLE positions (partition TEXT PRIMARY KEY, next INTEGER NOT NULL);

-- What the queue filters and sorts by, summed from a case's events. It holds no text, so it is quick to scan.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    claim_id TEXT NOT NULL UNIQUE,
    assignee TEXT,
    state TEXT, -- null once its events have moved to another case
    moved_to TEXT,
    lead_event INTEGER, -- the one that the queue shows
    language TEXT,
    reason TEXT,
    events INTEGER,
    posts INTEGER,
    reach REAL,
    growth INTEGER,
    confidence REAL,
    urgency REAL,
    alerted_at REAL, -- event time of its latest new event
    opened_at REAL, -- when its first alert was published
    judged_at REAL
);
CREATE INDEX cases_by_urgency ON cases (state, urgency);
CREATE INDEX cases_by_assignee ON cases (assignee) WHERE assignee IS NOT NULL;
CREATE INDEX cases_by_heir ON cases (moved_to) WHERE moved_to IS NOT NULL;

CREATE TABLE languages (name TEXT PRIMARY KEY);

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL UNIQUE,
    mark INTEGER NOT NULL,
    case_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    state TEXT,
    standing INTEGER NOT NULL,
    has_text INTEGER NOT NULL,
    language TEXT NOT NULL,
    reason TEXT NOT NULL, -- why it first alerted
    is_confirmed INTEGER NOT NULL, -- by its latest record's reason
    posts INTEGER NOT NULL,
    reach REAL NOT NULL,
    growth INTEGER NOT NULL,
    confidence REAL NOT NULL,
    alerted_at REAL NOT NULL,
    opened_at REAL NOT NULL,
    heard TEXT, -- the verdict in its latest record
    heard_at REAL
);
CREATE INDEX events_by_case ON events (case_id);
CREATE INDEX events_by_mark ON events (mark);

-- The only posts' text in the file is that of each event's latest record, which workers keep free of deleted posts.
CREATE TABLE records (event INTEGER PRIMARY KEY, filed BLOB NOT NULL);

-- Every erasure that would touch an event's record.
CREATE TABLE quotes (mark INTEGER, event INTEGER, PRIMARY KEY (mark, event)) WITHOUT ROWID;
CREATE TABLE erasures (mark INTEGER PRIMARY KEY);

-- A row for each event and each note. search.py says how a row's id names its case.
CREATE VIRTUAL TABLE search USING fts5(words, columnsize = 0, tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* So'");

CREATE TABLE unwiped (flag INTEGER PRIMARY KEY); -- has a row while removed text may linger in the file

CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    claim_id TEXT,
    event_mark INTEGER, -- instead, if it was done to one event
    at REAL NOT NULL,
    published_at REAL, -- if it went through the verdicts topic
    action TEXT NOT NULL,
    reviewer TEXT,
    target TEXT, -- the assignee, or the other case of a merge
    note TEXT,
    record_key TEXT UNIQUE -- the console reads back what it sent, and must count it once
);
CREATE INDEX history_by_claim ON history (claim_id) WHERE claim_id IS NOT NULL;
CREATE INDEX history_by_event ON history (event_mark) WHERE event_mark IS NOT NULL;

-- Verdicts that Kafka has yet to acknowledge.
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL, value BLOB NOT NULL);

CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    filters TEXT NOT NULL,
    reviewer TEXT NOT NULL
);
CREATE TABLE watch_visits (watch INTEGER, reviewer TEXT, last_case INTEGER NOT NULL, PRIMARY KEY (watch, reviewer));

CREATE TABLE reviewers (name TEXT PRIMARY KEY, password TEXT); -- with a password's hash, it is an account
CREATE TABLE sessions (token_hash TEXT PRIMARY KEY, reviewer TEXT NOT NULL, expires_at REAL NOT NULL);
