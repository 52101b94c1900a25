-- A version 1 history. Promised for ever: add a new sample for a new version, and leave this one as it is.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE lines (
        log INTEGER NOT NULL REFERENCES records ON DELETE CASCADE, number INTEGER NOT NULL,
        body BLOB NOT NULL, PRIMARY KEY (log, number)) WITHOUT ROWID;
INSERT INTO "lines" VALUES(2,0,CAST('["Error: denied","2026-01-05T10:00:00Z","error","vpc-tf-runner"]' AS BLOB));
CREATE TABLE records (
        id INTEGER PRIMARY KEY, scope TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,
        ref TEXT NOT NULL, time REAL NOT NULL, saved REAL NOT NULL, body BLOB NOT NULL,
        UNIQUE (scope, kind, key));
INSERT INTO "records" VALUES(1,'354829ca8b442b260d6c80d2b5df1416','run','run-1','flux/platform/vpc',1767607200.0,1767607200.0,CAST('{"id":"run-1","ref":["platform","vpc","flux"],"object_uid":"uid-1","started":"2026-01-05T10:00:00Z","ended":null,"outcome":"failed","summary":"","pod":{"namespace":"platform","name":"vpc-tf-runner","uid":"","owner_uid":"","phase":"","created":null,"started":null,"deleting":false,"reason":"","message":"","labels":{},"containers":[{"name":"tf-runner","image":"","state":"","reason":"OOMKilled","message":"","exit_code":137,"restarts":0,"last_reason":"","last_exit_code":null,"memory_limit":"","started":null,"init":false,"run_as_user":null}],"log_container":""},"inputs":{"revision":"","terraform":"","providers":{},"image":"","spec":{}}}' AS BLOB));
INSERT INTO "records" VALUES(2,'354829ca8b442b260d6c80d2b5df1416','log','run-1','',1767607200.0,1767607200.0,CAST('null' AS BLOB));
INSERT INTO "records" VALUES(3,'354829ca8b442b260d6c80d2b5df1416','last-good','flux/platform/vpc/uid-1','flux/platform/vpc',1767607200.0,1767607200.0,CAST('{"revision":"main@sha1:b8e362c","terraform":"","providers":{"hashicorp/aws":"5.1.0"},"image":"","spec":{}}' AS BLOB));
INSERT INTO "records" VALUES(4,'354829ca8b442b260d6c80d2b5df1416','entry','entry-1','flux/platform/vpc',1767607200.0,1767607200.0,CAST('{"id":"entry-1","time":"2026-01-05T10:00:00Z","ref":["platform","vpc","flux"],"origin":"action","what":"suspend","text":"","who":"oncall","warning":false}' AS BLOB));
INSERT INTO "records" VALUES(5,'354829ca8b442b260d6c80d2b5df1416','review','flux/platform/vpc/digest-1','flux/platform/vpc',1767607200.0,1767607200.0,CAST('"+ aws_vpc.main"' AS BLOB));
CREATE INDEX records_by_ref ON records (scope, kind, ref, time);
CREATE INDEX records_by_age ON records (saved);
COMMIT;
