-- Bodies are JSON as text, since jsonb cannot hold U+0000. What platforms name has hash indexes,
-- since a B-tree refuses long values. Where many rows share a value, a B-tree has its hash instead.

CREATE TABLE format (version integer NOT NULL);
INSERT INTO format VALUES (0);

-- Each worker has one under its own id, and one for each thing that it leads.
CREATE TABLE leases (
    name text PRIMARY KEY,
    worker text NOT NULL,
    token text NOT NULL,
    renewed_at timestamptz NOT NULL,
    lasts interval NOT NULL
);

-- While the server was down nobody could renew, so after a start every lease runs in full.
CREATE VIEW living AS
SELECT worker FROM leases
WHERE name = worker AND greatest(renewed_at, pg_postmaster_start_time()) + lasts > clock_timestamp();

-- Each connection's last commit, for when the answer to it is lost.
CREATE TABLE commits (connection text PRIMARY KEY, transaction xid8 NOT NULL, at timestamptz NOT NULL);

-- One row for each session key's hash. Whoever changes a session or its jobs locks it first.
CREATE TABLE locks (id bigint PRIMARY KEY);

CREATE TABLE messages (
    key text NOT NULL,
    received_at float8 NOT NULL,
    admission text NOT NULL,
    EXCLUDE USING hash (key WITH =)
);

CREATE TABLE jobs (
    seq bigserial PRIMARY KEY,
    id text NOT NULL UNIQUE,
    message_key text NOT NULL,
    agent text NOT NULL,
    session_key text NOT NULL,
    session_id text,
    immediate boolean NOT NULL,
    voice text,
    state text NOT NULL DEFAULT 'waiting'
        CHECK (state IN ('waiting', 'running', 'parked', 'joined', 'done')),
    created_at float8 NOT NULL,
    due_at float8 NOT NULL,
    worker text NOT NULL,
    token integer NOT NULL DEFAULT 0,
    crashes integer NOT NULL DEFAULT 0,
    begun boolean NOT NULL DEFAULT false,
    stopped boolean NOT NULL DEFAULT false,
    joined_to text,
    usage text NOT NULL DEFAULT '{}',
    body text,
    outcome text
);
CREATE INDEX jobs_open ON jobs (seq) WHERE state <> 'done';
CREATE INDEX jobs_by_message ON jobs USING hash (message_key);
CREATE INDEX jobs_by_session ON jobs (hashtextextended(session_key, 0));
-- So that a claim reads only the first job of each session, and the commands.
CREATE INDEX jobs_queued ON jobs (hashtextextended(session_key, 0), seq)
    WHERE state <> 'done' AND NOT immediate;
CREATE INDEX jobs_commands ON jobs (seq) WHERE state <> 'done' AND immediate;
CREATE VIEW open_jobs AS SELECT * FROM jobs WHERE state <> 'done';

CREATE TABLE calls (
    job_id text NOT NULL,
    call_id text NOT NULL,
    approval_id text UNIQUE,
    body text NOT NULL,
    PRIMARY KEY (job_id, call_id)
);

CREATE TABLE sessions (
    id text PRIMARY KEY,
    key text NOT NULL,
    current boolean NOT NULL DEFAULT true,
    agent text NOT NULL,
    updated_at float8 NOT NULL,
    summary integer NOT NULL DEFAULT 0,
    body text NOT NULL
);
CREATE INDEX sessions_by_key ON sessions USING hash (key);
CREATE INDEX sessions_by_activity ON sessions (updated_at) WHERE current;

CREATE TABLE entries (
    session_id text NOT NULL,
    number integer NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (session_id, number)
);

CREATE TABLE parts (
    seq bigserial PRIMARY KEY,
    id text NOT NULL UNIQUE,
    channel text NOT NULL,
    chat_key text NOT NULL,
    message_key text,
    session_key text,
    state text NOT NULL DEFAULT 'unsent' CHECK (state IN ('unsent', 'sending', 'sent', 'dead')),
    created_at float8 NOT NULL,
    due_at float8 NOT NULL DEFAULT 0,
    worker text,
    error text NOT NULL DEFAULT '',
    body text
);
CREATE INDEX parts_open ON parts (seq) WHERE state IN ('unsent', 'sending');
CREATE INDEX parts_dead ON parts (seq) WHERE state = 'dead';
CREATE INDEX parts_by_session ON parts (hashtextextended(session_key, 0));
CREATE VIEW open_parts AS SELECT * FROM parts WHERE state IN ('unsent', 'sending');

CREATE TABLE events (
    seq bigserial PRIMARY KEY,
    at float8 NOT NULL,
    kind text NOT NULL,
    message_key text,
    turn_id text,
    agent text,
    session_key text,
    session_id text,
    entry_number integer,
    data text NOT NULL
);
CREATE INDEX events_by_message ON events USING hash (message_key);
CREATE INDEX events_by_session ON events (hashtextextended(session_key, 0))
    WHERE session_key IS NOT NULL;
CREATE INDEX events_by_kind ON events (kind, seq);

CREATE TABLE records (
    namespace text NOT NULL,
    key text COLLATE "C" NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (namespace, key)
);
