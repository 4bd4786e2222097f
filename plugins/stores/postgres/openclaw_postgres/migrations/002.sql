-- So that a claim reads only the first job of each session, and the commands.
CREATE INDEX jobs_queued ON jobs (hashtextextended(session_key, 0), seq)
    WHERE state <> 'done' AND NOT immediate;
CREATE INDEX jobs_commands ON jobs (seq) WHERE state <> 'done' AND immediate;
