BEGIN TRANSACTION;
CREATE TABLE paraph_claims (
	run     TEXT NOT NULL,
	number  BIGINT NOT NULL,
	settled BIGINT NOT NULL,
	result  BLOB,
	PRIMARY KEY (run, number)
);
INSERT INTO "paraph_claims" VALUES('sealed',0,1,X'70616964');
INSERT INTO "paraph_claims" VALUES('sealed',1,0,NULL);
INSERT INTO "paraph_claims" VALUES('waiting',0,1,X'70616964');
INSERT INTO "paraph_claims" VALUES('waiting',1,0,NULL);
CREATE TABLE paraph_entries (
	run          TEXT NOT NULL,
	seq          BIGINT NOT NULL,
	hash         TEXT NOT NULL,
	conversation TEXT,
	record       TEXT NOT NULL,
	salt         BLOB,
	data         BLOB,
	PRIMARY KEY (run, seq)
);
INSERT INTO "paraph_entries" VALUES('erased',0,'7c76762ebd3147b5cd5100a63f94a96b6862eadb0755812b93a20275b924d30f','c','{"run":"erased","seq":0,"time":"2025-01-02T03:04:05.000Z","kind":"call","labels":{"conversation":"c"},"content":"56f313abb6a82c5b3b46082484b6be0dd2dd0fe293e07c09f5baf7ccee07f1f2"}',NULL,NULL);
INSERT INTO "paraph_entries" VALUES('erased',1,'f1aaf80971f9a74c1e70b266c6f1f71c321c27147e241d7553d95d2365d8bcd2',NULL,'{"run":"erased","seq":1,"time":"2025-01-02T03:04:05.000Z","kind":"decision","labels":{"status":"completed"},"prev":"7c76762ebd3147b5cd5100a63f94a96b6862eadb0755812b93a20275b924d30f","content":"4cb3587d6bc807f66fd1bd5c07aa9c309166be2f4dabc665b12d6e9770486679","key":"SHA256:Y2Ov2WfLetasVPQ8uKf36uPfUtF/NDIFT/s4Nkz5fnY","sig":"LJVHZ4GPRJEBTJux0m57NKGRmBj0I0V/xNpwcyp7d06s/5man4ypL68wiwkdNURrEmbi7KBpiALC7l3s6CQUAQ=="}',NULL,NULL);
INSERT INTO "paraph_entries" VALUES('erased',2,'54f523e65f99eb75da57a624a04ade1190c85229bfb5b2fa8cdcd1936a584aa2',NULL,'{"run":"erased","seq":2,"time":"2025-01-02T03:04:05.000Z","kind":"seal","labels":{"status":"completed"},"prev":"f1aaf80971f9a74c1e70b266c6f1f71c321c27147e241d7553d95d2365d8bcd2","content":"700196f7218f8f0ced93b63bbd965e58bf3ea75f893d528e780e398aec116ede","key":"SHA256:Y2Ov2WfLetasVPQ8uKf36uPfUtF/NDIFT/s4Nkz5fnY","sig":"sLzkwYJXo1EJcG1yNA/m4MVJXWPVAwJDhhMf/ZuDOpHYrdXXCeLRk+iBzjrWEubOphpFFHoBJE7I2NLZUQ+jDQ=="}',NULL,NULL);
INSERT INTO "paraph_entries" VALUES('erased',3,'cdb1537f10e621cfd147d3df5114c70892bc58c2b1629ab2b762d9eb43edfa1c',NULL,'{"run":"erased","seq":3,"time":"2025-01-02T03:04:05.000Z","kind":"erased","labels":{"by":"sam"},"prev":"54f523e65f99eb75da57a624a04ade1190c85229bfb5b2fa8cdcd1936a584aa2","content":"56f313abb6a82c5b3b46082484b6be0dd2dd0fe293e07c09f5baf7ccee07f1f2","key":"SHA256:Y2Ov2WfLetasVPQ8uKf36uPfUtF/NDIFT/s4Nkz5fnY","sig":"AwQfuVHLenK7Qt8FkyO0fWPxWjs01zAWI8WCItWP3hpGPkhDYAZ2zgDT/GQlstSpzxGFQ0lCdFuLIYvPnxHlBQ=="}',NULL,NULL);
INSERT INTO "paraph_entries" VALUES('sealed',0,'1be4832d0b40f8a0d2dc1cb383fa48de4157cd980d9adffae315fd69ba22f374','c','{"run":"sealed","seq":0,"time":"2025-01-02T03:04:05.000Z","kind":"call","labels":{"conversation":"c"},"content":"56f313abb6a82c5b3b46082484b6be0dd2dd0fe293e07c09f5baf7ccee07f1f2"}',X'73616C74',X'7B226F72646572223A393030373139393235343734303939337D');
INSERT INTO "paraph_entries" VALUES('sealed',1,'4d2c2a6f5dec4f801d71fb330e550e3be7df3884869849288dd3b5028eb4082d',NULL,'{"run":"sealed","seq":1,"time":"2025-01-02T03:04:05.000Z","kind":"decision","labels":{"status":"completed"},"prev":"1be4832d0b40f8a0d2dc1cb383fa48de4157cd980d9adffae315fd69ba22f374","content":"4cb3587d6bc807f66fd1bd5c07aa9c309166be2f4dabc665b12d6e9770486679","key":"SHA256:Y2Ov2WfLetasVPQ8uKf36uPfUtF/NDIFT/s4Nkz5fnY","sig":"+X2rXMw05jJHjlp4T4N5Jwcfaa0dlGkybF5Rtv5tAI2vhV+/JlyXGM8Y03zxohr2abpvCRMbu27YzbtFy0D+Cw=="}',X'3030303030303030303030303030303030303030303030303030303030303031',X'7B7D');
INSERT INTO "paraph_entries" VALUES('sealed',2,'fc09b2dc664486952c4e1478beda27a6062b4de37e02006d3bde1ecb327f4bac',NULL,'{"run":"sealed","seq":2,"time":"2025-01-02T03:04:05.000Z","kind":"seal","labels":{"status":"completed"},"prev":"4d2c2a6f5dec4f801d71fb330e550e3be7df3884869849288dd3b5028eb4082d","content":"700196f7218f8f0ced93b63bbd965e58bf3ea75f893d528e780e398aec116ede","key":"SHA256:Y2Ov2WfLetasVPQ8uKf36uPfUtF/NDIFT/s4Nkz5fnY","sig":"ejw6WYovWq7/+MfAFYuU8YyH/Ov9syaTR6H2wVH6m1osWZLnd4o4nE/C54LwGISzklTYMP+9/FH7OIGFIXTkDg=="}',X'3030303030303030303030303030303030303030303030303030303030303032',X'7B22737461747573223A22636F6D706C65746564227D');
INSERT INTO "paraph_entries" VALUES('waiting',0,'aa624c81a66888a386502d608ac3d81af5f7a01de6c1b1e530bfa78a9ef2e28d','c','{"run":"waiting","seq":0,"time":"2025-01-02T03:04:05.000Z","kind":"call","labels":{"conversation":"c"},"content":"56f313abb6a82c5b3b46082484b6be0dd2dd0fe293e07c09f5baf7ccee07f1f2"}',X'73616C74',X'7B226F72646572223A393030373139393235343734303939337D');
INSERT INTO "paraph_entries" VALUES('waiting',1,'c0a451bedf72c4455706ac948919f9b97654ae8313ce5e14c05cb0bd971e7a45',NULL,'{"run":"waiting","seq":1,"time":"2025-01-02T03:04:05.000Z","kind":"decision","labels":{"status":"completed"},"prev":"aa624c81a66888a386502d608ac3d81af5f7a01de6c1b1e530bfa78a9ef2e28d","content":"4cb3587d6bc807f66fd1bd5c07aa9c309166be2f4dabc665b12d6e9770486679","key":"SHA256:Y2Ov2WfLetasVPQ8uKf36uPfUtF/NDIFT/s4Nkz5fnY","sig":"uzY4xYLdJgv+9qKZu6dmVCyAFzc6Z49mjlCIDKcweTpIHTgOpOJ8lcqwQHgqOw2mdTJ6uP0ySN39KYgfqXSnCw=="}',X'3030303030303030303030303030303030303030303030303030303030303031',X'7B7D');
CREATE TABLE paraph_log (size BIGINT NOT NULL);
INSERT INTO "paraph_log" VALUES(2);
CREATE TABLE paraph_log_hashes (place BIGINT NOT NULL PRIMARY KEY, hash BLOB NOT NULL);
INSERT INTO "paraph_log_hashes" VALUES(0,X'182A43593237E04BDDC4FD8F7E1B6FA8795A9C1C683A33BE92597CE0562C5BC5');
INSERT INTO "paraph_log_hashes" VALUES(1,X'6DADF2303E457AED6ABD33CF3F761430E2A05BBDB3C4E2CC65E161F50195BDCC');
INSERT INTO "paraph_log_hashes" VALUES(2,X'BA60BDB0BD15435C7AE061FE8CCDC09C84C7ED7D5B62D12537D5271B7D08E740');
CREATE TABLE paraph_requests (
	id     TEXT NOT NULL PRIMARY KEY,
	run    TEXT NOT NULL,
	opened BIGINT NOT NULL,
	closed BIGINT NOT NULL,
	data   BLOB
);
INSERT INTO "paraph_requests" VALUES('erased.1','erased',1735787045000,1,NULL);
INSERT INTO "paraph_requests" VALUES('sealed.1','sealed',1735787045000,1,NULL);
INSERT INTO "paraph_requests" VALUES('waiting.1','waiting',1735787045000,0,X'7B7D');
CREATE TABLE paraph_runs (
	id          TEXT NOT NULL PRIMARY KEY,
	graph       TEXT NOT NULL,
	started_by  TEXT NOT NULL,
	owner       TEXT NOT NULL,
	status      TEXT NOT NULL,
	started     BIGINT NOT NULL,
	updated     BIGINT NOT NULL,
	wrapped_key BLOB,
	input       TEXT NOT NULL,
	next_seq    BIGINT NOT NULL DEFAULT 0,
	last_hash   TEXT NOT NULL DEFAULT '',
	erased      BIGINT NOT NULL DEFAULT 0,
	log_index   BIGINT
);
INSERT INTO "paraph_runs" VALUES('erased','refund','','','completed',1735787045000,1735787045000,NULL,'',4,'cdb1537f10e621cfd147d3df5114c70892bc58c2b1629ab2b762d9eb43edfa1c',1,0);
INSERT INTO "paraph_runs" VALUES('sealed','refund','','','completed',1735787045000,1735787045000,X'6B6579206F66207365616C6564','',3,'fc09b2dc664486952c4e1478beda27a6062b4de37e02006d3bde1ecb327f4bac',0,1);
INSERT INTO "paraph_runs" VALUES('waiting','refund','','','waiting',1735787045000,1735787045000,X'6B6579206F662077616974696E67','',2,'c0a451bedf72c4455706ac948919f9b97654ae8313ce5e14c05cb0bd971e7a45',0,NULL);
CREATE TABLE paraph_schema (version BIGINT NOT NULL);
INSERT INTO "paraph_schema" VALUES(1);
CREATE TABLE paraph_settings (name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "paraph_settings" VALUES('origin','paraph/cwyvisrfxjrwipln7ptjawet47');
CREATE TABLE paraph_values (
	run    TEXT NOT NULL,
	name   TEXT NOT NULL,
	kind   TEXT NOT NULL,
	digest TEXT NOT NULL,
	box    BLOB,
	PRIMARY KEY (run, name)
);
INSERT INTO "paraph_values" VALUES('sealed','[EMAIL_0a1b2c3d]','EMAIL','digest',X'626F78');
INSERT INTO "paraph_values" VALUES('waiting','[EMAIL_0a1b2c3d]','EMAIL','digest',X'626F78');
CREATE INDEX paraph_runs_started ON paraph_runs (started, id);
CREATE INDEX paraph_runs_status ON paraph_runs (status, started, id);
CREATE INDEX paraph_runs_open ON paraph_runs (started, id) WHERE log_index IS NULL;
CREATE INDEX paraph_entries_conversation ON paraph_entries (run, conversation, seq) WHERE conversation IS NOT NULL;
CREATE INDEX paraph_requests_open ON paraph_requests (opened, id) WHERE closed = 0;
CREATE INDEX paraph_requests_run ON paraph_requests (run, opened, id) WHERE closed = 0;
CREATE INDEX paraph_values_kind ON paraph_values (run, kind) WHERE kind <> '';
COMMIT;
