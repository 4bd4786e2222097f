-- A store of format 1, with a reset, a summary, a parked and a crashed turn, and unsent parts.
BEGIN TRANSACTION;
CREATE TABLE calls (
    job_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    approval_id TEXT UNIQUE,
    body TEXT NOT NULL,
    PRIMARY KEY (job_id, call_id)
) STRICT;
INSERT INTO "calls" VALUES('parked','call1','a1b2c3d4','{"call":{"type":"tool_call","id":"call1","name":"pay","arguments":{"amount":7}},"state":"asked","approval":{"id":"a1b2c3d4","turn_id":"parked","session_key":"parked","call":{"type":"tool_call","id":"call1","name":"pay","arguments":{"amount":7}},"ask":{"reason":"it costs money","detail":"","binding":"","expires_in":1800.0},"expires_at":1800001800.0,"answered_by":""},"decided_by":"approvals"}');
INSERT INTO "calls" VALUES('crashed','call1',NULL,'{"call":{"type":"tool_call","id":"call1","name":"pay","arguments":{"amount":8}},"state":"started","decided_by":"core"}');
CREATE TABLE entries (
    session_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session_id, number)
) STRICT;
INSERT INTO "entries" VALUES('1f77335a-1f37-481f-b07b-3c3eaea484ad',1,'{"content":[{"type":"text","text":"Long ago"}],"role":"user","number":1,"at":0.0,"turn_id":"","notes":[],"is_error":false,"replaces":0}');
INSERT INTO "entries" VALUES('f5ef51fb-a266-48ad-b982-d01539d84f34',1,'{"content":[{"type":"text","text":"hello"},{"type":"image","media_type":"image/png","data":"AAAA"}],"role":"user","number":1,"at":1800000000.0,"turn_id":"done","sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"notes":["noon"],"is_error":false,"replaces":0}');
INSERT INTO "entries" VALUES('f5ef51fb-a266-48ad-b982-d01539d84f34',2,'{"content":[{"type":"text","text":"They said hello."}],"role":"summary","number":2,"at":0.0,"turn_id":"","notes":[],"is_error":false,"replaces":1}');
INSERT INTO "entries" VALUES('f5ef51fb-a266-48ad-b982-d01539d84f34',3,'{"content":[{"type":"thinking","text":"hm","signature":"sig","redacted":false},{"type":"text","text":"Köln 🦞"}],"role":"assistant","number":3,"at":1800000000.0,"turn_id":"done","notes":[],"model":"test/main","usage":{"input":9,"output":0,"cache_read":0,"cache_write":0,"cost":0.25},"is_error":false,"replaces":0}');
INSERT INTO "entries" VALUES('58087f0d-57d2-435d-af3c-3327db549dc6',1,'{"content":[{"type":"text","text":"pay"}],"role":"user","number":1,"at":0.0,"turn_id":"parked","notes":[],"is_error":false,"replaces":0}');
INSERT INTO "entries" VALUES('58087f0d-57d2-435d-af3c-3327db549dc6',2,'{"content":[{"type":"tool_call","id":"call1","name":"pay","arguments":{"amount":7}}],"role":"assistant","number":2,"at":0.0,"turn_id":"parked","notes":[],"is_error":false,"replaces":0}');
INSERT INTO "entries" VALUES('21b076ce-4fd5-4288-8292-21abb54eebf4',1,'{"content":[{"type":"text","text":"pay"}],"role":"user","number":1,"at":0.0,"turn_id":"crashed","notes":[],"is_error":false,"replaces":0}');
INSERT INTO "entries" VALUES('21b076ce-4fd5-4288-8292-21abb54eebf4',2,'{"content":[{"type":"tool_call","id":"call1","name":"pay","arguments":{"amount":8}}],"role":"assistant","number":2,"at":0.0,"turn_id":"crashed","notes":[],"is_error":false,"replaces":0}');
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,   -- cursors must never see a number twice
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    message_key TEXT,
    turn_id TEXT,
    agent TEXT,
    session_key TEXT,
    session_id TEXT,
    entry_number INTEGER,
    data TEXT NOT NULL
) STRICT;
INSERT INTO "events" VALUES(1,1800000000.0,'entry.appended',NULL,NULL,'main','talk','1f77335a-1f37-481f-b07b-3c3eaea484ad',1,'{}');
INSERT INTO "events" VALUES(2,1800000000.0,'session.reset',NULL,NULL,'main','talk','f5ef51fb-a266-48ad-b982-d01539d84f34',NULL,'{"previous_id":"1f77335a-1f37-481f-b07b-3c3eaea484ad"}');
INSERT INTO "events" VALUES(3,1800000000.0,'part.dead',NULL,NULL,NULL,NULL,NULL,NULL,'{"error":"blocked","part_id":"lost","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread":null,"thread_kind":"thread","space":null,"title":""}}');
INSERT INTO "events" VALUES(4,1800000000.0,'message.received','["test", "default", "chat", "done"]',NULL,NULL,NULL,NULL,NULL,'{"message":{"id":"done","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread":null,"thread_kind":"thread","space":null,"title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"text":"text of done","attachments":[],"sent_at":null,"reply_to":null,"quoted":"","reaction":"","album":null,"mentioned":false,"vouched":false,"untrusted":"","options":{"agent":null,"session":null,"model":null,"thinking":null,"verbose":null,"timeout":null,"queue":null,"instructions":"","deliver":true,"deliver_to":null},"metadata":{}},"admission":{"status":"accepted","reason":"","turn_ids":["done"]},"trace":[]}');
INSERT INTO "events" VALUES(5,1800000000.0,'entry.appended','["test", "default", "chat", "done"]','done','main','talk','f5ef51fb-a266-48ad-b982-d01539d84f34',1,'{}');
INSERT INTO "events" VALUES(6,1800000000.0,'entry.appended','["test", "default", "chat", "done"]','done','main','talk','f5ef51fb-a266-48ad-b982-d01539d84f34',2,'{}');
INSERT INTO "events" VALUES(7,1800000000.0,'entry.appended','["test", "default", "chat", "done"]','done','main','talk','f5ef51fb-a266-48ad-b982-d01539d84f34',3,'{}');
INSERT INTO "events" VALUES(8,1800000000.0,'turn.finished','["test", "default", "chat", "done"]','done','main','talk','f5ef51fb-a266-48ad-b982-d01539d84f34',NULL,'{"status":"answered","model":"test/main","trace":[],"usage":{"input":9,"output":0,"cache_read":0,"cache_write":0,"cost":0.25}}');
INSERT INTO "events" VALUES(9,1800000000.0,'part.sent','["test", "default", "chat", "done"]','done',NULL,'talk',NULL,NULL,'{"message_id":"1","part_id":"first","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread":null,"thread_kind":"thread","space":null,"title":""}}');
INSERT INTO "events" VALUES(10,1800000000.0,'message.received','["test", "default", "chat", "parked"]',NULL,NULL,NULL,NULL,NULL,'{"message":{"id":"parked","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread":null,"thread_kind":"thread","space":null,"title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"text":"text of parked","attachments":[],"sent_at":null,"reply_to":null,"quoted":"","reaction":"","album":null,"mentioned":false,"vouched":false,"untrusted":"","options":{"agent":null,"session":null,"model":null,"thinking":null,"verbose":null,"timeout":null,"queue":null,"instructions":"","deliver":true,"deliver_to":null},"metadata":{}},"admission":{"status":"accepted","reason":"","turn_ids":["parked"]},"trace":[]}');
INSERT INTO "events" VALUES(11,1800000000.0,'entry.appended','["test", "default", "chat", "parked"]','parked','main','parked','58087f0d-57d2-435d-af3c-3327db549dc6',1,'{}');
INSERT INTO "events" VALUES(12,1800000000.0,'entry.appended','["test", "default", "chat", "parked"]','parked','main','parked','58087f0d-57d2-435d-af3c-3327db549dc6',2,'{}');
INSERT INTO "events" VALUES(13,1800000000.0,'approval.requested','["test", "default", "chat", "parked"]','parked','main','parked','58087f0d-57d2-435d-af3c-3327db549dc6',NULL,'{"approval":{"id":"a1b2c3d4","turn_id":"parked","session_key":"parked","call":{"type":"tool_call","id":"call1","name":"pay","arguments":{"amount":7},"malformed":null,"signature":null},"ask":{"reason":"it costs money","detail":"","binding":"","expires_in":1800.0},"expires_at":1800001800.0,"allowed":null,"answered_by":""},"chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread":null,"thread_kind":"thread","space":null,"title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"trace":[]}');
INSERT INTO "events" VALUES(14,1800000000.0,'message.received','["test", "default", "chat", "crashed"]',NULL,NULL,NULL,NULL,NULL,'{"message":{"id":"crashed","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread":null,"thread_kind":"thread","space":null,"title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"text":"text of crashed","attachments":[],"sent_at":null,"reply_to":null,"quoted":"","reaction":"","album":null,"mentioned":false,"vouched":false,"untrusted":"","options":{"agent":null,"session":null,"model":null,"thinking":null,"verbose":null,"timeout":null,"queue":null,"instructions":"","deliver":true,"deliver_to":null},"metadata":{}},"admission":{"status":"accepted","reason":"","turn_ids":["crashed"]},"trace":[]}');
INSERT INTO "events" VALUES(15,1800000000.0,'entry.appended','["test", "default", "chat", "crashed"]','crashed','main','crashed','21b076ce-4fd5-4288-8292-21abb54eebf4',1,'{}');
INSERT INTO "events" VALUES(16,1800000000.0,'entry.appended','["test", "default", "chat", "crashed"]','crashed','main','crashed','21b076ce-4fd5-4288-8292-21abb54eebf4',2,'{}');
INSERT INTO "events" VALUES(17,1800000000.0,'tool.started','["test", "default", "chat", "crashed"]','crashed','main','crashed','21b076ce-4fd5-4288-8292-21abb54eebf4',NULL,'{"call":{"type":"tool_call","id":"call1","name":"pay","arguments":{"amount":8},"malformed":null,"signature":null},"decided_by":"core","sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"approved_by":null}');
INSERT INTO "events" VALUES(18,1800000000.0,'message.received','["test", "default", "chat", "waiting"]',NULL,NULL,NULL,NULL,NULL,'{"message":{"id":"waiting","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread":null,"thread_kind":"thread","space":null,"title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"text":"text of waiting","attachments":[],"sent_at":null,"reply_to":null,"quoted":"","reaction":"","album":null,"mentioned":false,"vouched":false,"untrusted":"","options":{"agent":null,"session":null,"model":null,"thinking":null,"verbose":null,"timeout":null,"queue":null,"instructions":"","deliver":true,"deliver_to":null},"metadata":{}},"admission":{"status":"accepted","reason":"","turn_ids":["waiting"]},"trace":[]}');
CREATE TABLE jobs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    message_key TEXT NOT NULL,
    agent TEXT NOT NULL,
    session_key TEXT NOT NULL,
    session_id TEXT,              -- fixed by the first claim
    immediate INTEGER NOT NULL,
    voice TEXT,                   -- jobs with the same one may share a turn
    state TEXT NOT NULL CHECK (state IN ('waiting', 'running', 'parked', 'joined', 'done')),
    created_at REAL NOT NULL,
    due_at REAL NOT NULL,
    worker TEXT NOT NULL,
    token INTEGER NOT NULL DEFAULT 0,
    crashes INTEGER NOT NULL DEFAULT 0,
    begun INTEGER NOT NULL DEFAULT 0,
    stopped INTEGER NOT NULL DEFAULT 0,
    joined_to TEXT,
    usage TEXT NOT NULL DEFAULT '{}',
    body TEXT,                    -- until it is done
    outcome TEXT
) STRICT;
INSERT INTO "jobs" VALUES(1,'done','["test", "default", "chat", "done"]','main','talk','f5ef51fb-a266-48ad-b982-d01539d84f34',0,'["[\"test\", \"default\", \"chat\"]",null,"ann","owner"]','done',1800000000.0,1800000000.0,'11179-4c740b4bbd63',1,0,1,0,NULL,'{"input":9,"output":0,"cache_read":0,"cache_write":0,"cost":0.25}',NULL,'{"status":"answered","reply":{"text":"done","attachments":[],"buttons":[],"silent":false,"is_error":false},"session_key":"talk","session_id":"f5ef51fb-a266-48ad-b982-d01539d84f34","model":"test/main","usage":{"input":9,"output":0,"cache_read":0,"cache_write":0,"cost":0.25},"stop_reason":"stop"}');
INSERT INTO "jobs" VALUES(2,'parked','["test", "default", "chat", "parked"]','main','parked','58087f0d-57d2-435d-af3c-3327db549dc6',0,'["[\"test\", \"default\", \"chat\"]",null,"ann","owner"]','parked',1800000000.0,1800001800.0,'11179-4c740b4bbd63',1,0,1,0,NULL,'{"input":0,"output":0,"cache_read":0,"cache_write":0}','{"id":"parked","message":{"id":"parked","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"text":"text of parked","attachments":[],"quoted":"","reaction":"","mentioned":false,"vouched":false,"untrusted":"","options":{"instructions":"","deliver":true},"metadata":{}},"route":{"agent":"main","session_key":"parked","queue":"followup","delay":0.0}}',NULL);
INSERT INTO "jobs" VALUES(3,'crashed','["test", "default", "chat", "crashed"]','main','crashed','21b076ce-4fd5-4288-8292-21abb54eebf4',0,'["[\"test\", \"default\", \"chat\"]",null,"ann","owner"]','running',1800000000.0,1800000000.0,'11179-4c740b4bbd63',1,0,1,0,NULL,'{"input":0,"output":0,"cache_read":0,"cache_write":0}','{"id":"crashed","message":{"id":"crashed","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"text":"text of crashed","attachments":[],"quoted":"","reaction":"","mentioned":false,"vouched":false,"untrusted":"","options":{"instructions":"","deliver":true},"metadata":{}},"route":{"agent":"main","session_key":"crashed","queue":"followup","delay":0.0}}',NULL);
INSERT INTO "jobs" VALUES(4,'waiting','["test", "default", "chat", "waiting"]','main','talk',NULL,0,'["[\"test\", \"default\", \"chat\"]",null,"ann","owner"]','waiting',1800000000.0,1800000000.0,'11179-4c740b4bbd63',0,0,0,0,NULL,'{}','{"id":"waiting","message":{"id":"waiting","chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"sender":{"id":"ann","name":"Ann","username":"","is_bot":false,"groups":[],"role":"owner"},"text":"text of waiting","attachments":[],"quoted":"","reaction":"","mentioned":false,"vouched":false,"untrusted":"","options":{"instructions":"","deliver":true},"metadata":{}},"route":{"agent":"main","session_key":"talk","queue":"followup","delay":0.0}}',NULL);
CREATE TABLE messages (
    key TEXT PRIMARY KEY,
    received_at REAL NOT NULL,
    admission TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO "messages" VALUES('["test", "default", "chat", "crashed"]',1800000000.0,'{"status":"accepted","reason":"","turn_ids":["crashed"]}');
INSERT INTO "messages" VALUES('["test", "default", "chat", "done"]',1800000000.0,'{"status":"accepted","reason":"","turn_ids":["done"]}');
INSERT INTO "messages" VALUES('["test", "default", "chat", "parked"]',1800000000.0,'{"status":"accepted","reason":"","turn_ids":["parked"]}');
INSERT INTO "messages" VALUES('["test", "default", "chat", "waiting"]',1800000000.0,'{"status":"accepted","reason":"","turn_ids":["waiting"]}');
CREATE TABLE parts (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    channel TEXT NOT NULL,
    chat_key TEXT NOT NULL,
    message_key TEXT,
    session_key TEXT,
    state TEXT NOT NULL CHECK (state IN ('unsent', 'sending', 'sent', 'dead')),
    created_at REAL NOT NULL,
    due_at REAL NOT NULL DEFAULT 0,
    worker TEXT,
    error TEXT NOT NULL DEFAULT '',
    body TEXT                     -- until it is sent
) STRICT;
INSERT INTO "parts" VALUES(1,'lost','test','["test", "default", "chat"]',NULL,NULL,'dead',1800000000.0,0.0,'11179-4c740b4bbd63','blocked','{"text":"text of lost","attachments":[],"buttons":[],"silent":false,"is_error":false,"chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"id":"lost","markup":"markdown","turn_id":"","created_at":1800000000.0,"attempts":1,"possible_repeat":false}');
INSERT INTO "parts" VALUES(2,'first','test','["test", "default", "chat"]','["test", "default", "chat", "done"]','talk','sent',1800000000.0,0.0,'11179-4c740b4bbd63','',NULL);
INSERT INTO "parts" VALUES(3,'second','test','["test", "default", "chat"]','["test", "default", "chat", "done"]','talk','sending',1800000000.0,0.0,'11179-4c740b4bbd63','','{"text":"text of second","attachments":[],"buttons":[],"silent":false,"is_error":false,"chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"id":"second","markup":"markdown","turn_id":"done","created_at":1800000000.0,"attempts":0,"possible_repeat":false}');
INSERT INTO "parts" VALUES(4,'third','test','["test", "default", "chat"]','["test", "default", "chat", "done"]','talk','unsent',1800000000.0,0.0,'11179-4c740b4bbd63','','{"text":"text of third","attachments":[],"buttons":[],"silent":false,"is_error":false,"chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"id":"third","markup":"markdown","turn_id":"done","created_at":1800000000.0,"attempts":0,"possible_repeat":false}');
CREATE TABLE records (
    namespace TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (namespace, key)
) STRICT, WITHOUT ROWID;
INSERT INTO "records" VALUES('notes','ann','{"likes":["tea"]}');
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    key TEXT NOT NULL,
    current INTEGER NOT NULL,
    agent TEXT NOT NULL,
    updated_at REAL NOT NULL,
    summary INTEGER NOT NULL DEFAULT 0,   -- the number of its latest summary entry
    body TEXT NOT NULL
) STRICT;
INSERT INTO "sessions" VALUES('1f77335a-1f37-481f-b07b-3c3eaea484ad','talk',0,'main',1800000000.0,0,'{"key":"talk","id":"1f77335a-1f37-481f-b07b-3c3eaea484ad","agent":"main","created_at":1800000000.0,"updated_at":1800000000.0,"entries":1,"usage":{"input":0,"output":0,"cache_read":0,"cache_write":0},"settings":{"model":"test/main"}}');
INSERT INTO "sessions" VALUES('f5ef51fb-a266-48ad-b982-d01539d84f34','talk',1,'main',1800000000.0,2,'{"key":"talk","id":"f5ef51fb-a266-48ad-b982-d01539d84f34","agent":"main","created_at":1800000000.0,"updated_at":1800000000.0,"entries":3,"usage":{"input":9,"output":0,"cache_read":0,"cache_write":0,"cost":0.25},"chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"settings":{"model":"test/main"}}');
INSERT INTO "sessions" VALUES('58087f0d-57d2-435d-af3c-3327db549dc6','parked',1,'main',1800000000.0,0,'{"key":"parked","id":"58087f0d-57d2-435d-af3c-3327db549dc6","agent":"main","created_at":1800000000.0,"updated_at":1800000000.0,"entries":2,"usage":{"input":0,"output":0,"cache_read":0,"cache_write":0},"chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"settings":{}}');
INSERT INTO "sessions" VALUES('21b076ce-4fd5-4288-8292-21abb54eebf4','crashed',1,'main',1800000000.0,0,'{"key":"crashed","id":"21b076ce-4fd5-4288-8292-21abb54eebf4","agent":"main","created_at":1800000000.0,"updated_at":1800000000.0,"entries":2,"usage":{"input":0,"output":0,"cache_read":0,"cache_write":0},"chat":{"channel":"test","id":"chat","account":"default","kind":"direct","thread_kind":"thread","title":""},"settings":{}}');
CREATE INDEX jobs_open ON jobs (session_key, immediate, seq, state) WHERE state != 'done';
CREATE INDEX sessions_by_key ON sessions (key, current);
CREATE INDEX sessions_by_activity ON sessions (updated_at) WHERE current;
CREATE INDEX parts_open ON parts (chat_key, seq) WHERE state IN ('unsent', 'sending');
CREATE INDEX parts_dead ON parts (seq) WHERE state = 'dead';
CREATE INDEX events_by_message ON events (message_key) WHERE message_key IS NOT NULL;
CREATE INDEX events_by_kind ON events (kind);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',18);
COMMIT;
PRAGMA user_version = 1;
