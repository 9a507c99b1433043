PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE runs (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    repo     TEXT NOT NULL,
    source   TEXT NOT NULL,
    title    TEXT NOT NULL,
    target   TEXT NOT NULL,
    branch   TEXT NOT NULL,
    base     TEXT NOT NULL,
    tip      TEXT NOT NULL,
    landed   TEXT NOT NULL,
    landing  TEXT NOT NULL,
    red      BLOB NOT NULL,
    hold     TEXT NOT NULL,
    state    TEXT NOT NULL,
    config   TEXT NOT NULL,
    created  INTEGER NOT NULL,
    ended    INTEGER NOT NULL
);
INSERT INTO runs VALUES(1,'20261225-123631-uvlc','@ROOT@/repo/.git','@ROOT@/finished.md','Finished','main','ralph/20261225-123631-uvlc/all','0345992cd34833167178006b3fe938ff2f33a65d','73d5f222155cdca3885d374138e79654cc480958','73d5f222155cdca3885d374138e79654cc480958','',X'','','finished','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798202191100,1798202191391);
INSERT INTO runs VALUES(2,'20261225-123631-i7vx','@ROOT@/repo/.git','@ROOT@/failed.md','Failed','main','ralph/20261225-123631-i7vx/all','73d5f222155cdca3885d374138e79654cc480958','14862dcb04834189de1a13be7cd0067cc2e74a9f','14862dcb04834189de1a13be7cd0067cc2e74a9f','',X'','','failed','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":1,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798202191421,1798202191595);
INSERT INTO runs VALUES(3,'20261225-123631-n3o5','@ROOT@/repo/.git','@ROOT@/waiting.md','Waiting','main','ralph/20261225-123631-n3o5/all','14862dcb04834189de1a13be7cd0067cc2e74a9f','14862dcb04834189de1a13be7cd0067cc2e74a9f','14862dcb04834189de1a13be7cd0067cc2e74a9f','',X'','','waiting','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798202191627,1798202191693);
INSERT INTO runs VALUES(4,'20261225-123631-2x2k','@ROOT@/repo/.git','@ROOT@/unlanded.md','Unlanded','main','ralph/20261225-123631-2x2k/all','14862dcb04834189de1a13be7cd0067cc2e74a9f','00733c96aed8c25e35c1878b42d8a834376f5b00','14862dcb04834189de1a13be7cd0067cc2e74a9f','',X'','','finished','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main","no_land":true}',1798202191722,1798202191827);
INSERT INTO runs VALUES(5,'20261225-123631-jf5rzvp3','@ROOT@/repo/.git','','','main','ralph/20261225-123631-jf5rzvp3/all','14862dcb04834189de1a13be7cd0067cc2e74a9f','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','',X'','','finished','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798202191889,1798202192015);
INSERT INTO runs VALUES(6,'20261225-123632-3svm3tmq','@ROOT@/repo/.git','','','main','ralph/20261225-123632-3svm3tmq/all','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','',X'','','waiting','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798202192027,1798202192089);
INSERT INTO runs VALUES(7,'20261225-123632-4665','@ROOT@/repo/.git','@ROOT@/killed.md','Killed','main','ralph/20261225-123632-4665/all','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','f892cf0827971bacfc2c6fd92274a96a40017e7a','f892cf0827971bacfc2c6fd92274a96a40017e7a','',X'','','running','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":1,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798202192122,0);
CREATE TABLE plans (
    run  TEXT PRIMARY KEY REFERENCES runs (id),
    plan TEXT NOT NULL
);
INSERT INTO plans VALUES('20261225-123631-uvlc','{"format":"ralph","title":"Finished","steps":[{"id":"1.1","title":"Left.","group":"All at once","line":3,"accept":["test -e left"],"run":"sh work.sh left; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done"},{"id":"1.2","title":"Middle.","group":"All at once","line":4,"run":"sh work.sh middle; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done"},{"id":"1.3","title":"Right.","group":"All at once","line":5,"paths":["right"],"run":"sh work.sh right; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done"},{"id":"2.1","title":"Write the notes.","group":"Then","line":7,"after":["1.1","1.2","1.3"],"accept_files":["notes"]}]}');
INSERT INTO plans VALUES('20261225-123631-i7vx','{"format":"ralph","title":"Failed","steps":[{"id":"1.1","title":"Good.","group":"Failed","line":2,"accept":["test -e good"],"run":"sh work.sh good"},{"id":"1.2","title":"Bad.","group":"Failed","line":3,"after":["1.1"],"accept":["test -e \"$SCRATCH/mended\""],"run":"echo bad \u003ebad"},{"id":"1.3","title":"Later.","group":"Failed","line":4,"after":["1.2"],"accept":["test -e later"],"run":"sh work.sh later"}]}');
INSERT INTO plans VALUES('20261225-123631-n3o5','{"format":"ralph","title":"Waiting","steps":[{"id":"1.1","title":"Paint the door.","group":"Waiting","line":2,"accept":["grep blue door"]},{"id":"1.2","title":"Sign.","group":"Waiting","line":3,"after":["1.1"],"accept":["test -e signed"],"run":"sh work.sh signed","approval":true}]}');
INSERT INTO plans VALUES('20261225-123631-2x2k','{"format":"ralph","title":"Unlanded","steps":[{"id":"1.1","title":"Ready.","group":"Unlanded","line":2,"accept":["test -e ready"],"run":"sh work.sh ready"}]}');
INSERT INTO plans VALUES('20261225-123631-jf5rzvp3','{"format":"ralph","steps":[{"id":"1.1","title":"Serve.","line":1,"accept":["test -e served"],"run":"sh work.sh served"}]}');
INSERT INTO plans VALUES('20261225-123632-3svm3tmq','{"format":"ralph","steps":[{"id":"1.1","title":"Paint the wall.","line":1,"accept":["grep green wall"]}]}');
INSERT INTO plans VALUES('20261225-123632-4665','{"format":"ralph","title":"Killed","steps":[{"id":"1.1","title":"First.","group":"Killed","line":2,"accept":["test -e first"],"run":"sh work.sh first"},{"id":"1.2","title":"Slow.","group":"Killed","line":3,"after":["1.1"],"accept":["test -e slow"],"run":"test -e \"$SCRATCH/go\" || echo half \u003ehalf; touch \"$SCRATCH/started\"; until [ -e \"$SCRATCH/go\" ]; do sleep 0.02; done; sh work.sh slow"}]}');
CREATE TABLE tasks (
    run      TEXT NOT NULL REFERENCES runs (id),
    position INTEGER NOT NULL,
    id       TEXT NOT NULL,
    title    TEXT NOT NULL,
    heading  TEXT NOT NULL,
    state    TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    phase    TEXT NOT NULL,
    verified INTEGER NOT NULL,
    attempt  INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    base     TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    branch   TEXT NOT NULL,
    merged   TEXT NOT NULL,
    files    BLOB NOT NULL,
    reason   TEXT NOT NULL,
    question TEXT NOT NULL,
    notes    TEXT NOT NULL,
    started  INTEGER NOT NULL,
    ended    INTEGER NOT NULL,
    PRIMARY KEY (run, position),
    UNIQUE (run, id)
);
INSERT INTO tasks VALUES('20261225-123631-uvlc',0,'1.1','Left.','All at once','completed','landed','',1,1,1,'0345992cd34833167178006b3fe938ff2f33a65d','fdfd8d6de3e884118d094492d8828f9ede0e00db','ralph/20261225-123631-uvlc/1.1-try-1','f999d8ff20b1bb84847aa0a2e387f94f0b25a27a',X'6c65667400','','','{"work":{"base":"0345992cd34833167178006b3fe938ff2f33a65d","snapshot":"fdfd8d6de3e884118d094492d8828f9ede0e00db"},"slot":1,"submitted":{"ran":"sh work.sh left; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done","output":"made left\n"}}',1798202191171,1798202191274);
INSERT INTO tasks VALUES('20261225-123631-uvlc',1,'1.2','Middle.','All at once','completed','landed','',1,1,1,'0345992cd34833167178006b3fe938ff2f33a65d','88ca4fc967bee991a895f6b4bdd021f0f9cc96a9','ralph/20261225-123631-uvlc/1.2-try-1','6b22ece29d592aae565e23dc74f9fdf8251a4830',X'6d6964646c6500','','','{"work":{"base":"0345992cd34833167178006b3fe938ff2f33a65d","snapshot":"88ca4fc967bee991a895f6b4bdd021f0f9cc96a9"},"slot":3,"submitted":{"ran":"sh work.sh middle; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done","output":"made middle\n"}}',1798202191172,1798202191274);
INSERT INTO tasks VALUES('20261225-123631-uvlc',2,'1.3','Right.','All at once','completed','landed','',1,1,1,'0345992cd34833167178006b3fe938ff2f33a65d','a48fe2a8949426b403513529e7ad20f07fe9acdd','ralph/20261225-123631-uvlc/1.3-try-1','667980c73b866b1cbfa196b0aad3ae07248b7121',X'726967687400','','','{"work":{"base":"0345992cd34833167178006b3fe938ff2f33a65d","snapshot":"a48fe2a8949426b403513529e7ad20f07fe9acdd"},"slot":2,"submitted":{"ran":"sh work.sh right; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done","output":"made right\n"}}',1798202191173,1798202191274);
INSERT INTO tasks VALUES('20261225-123631-uvlc',3,'2.1','Write the notes.','Then','completed','landed','',1,1,1,'667980c73b866b1cbfa196b0aad3ae07248b7121','bc72012f45fd08f5cdfc0cd4016135b7b87fece1','ralph/20261225-123631-uvlc/2.1-try-1','73d5f222155cdca3885d374138e79654cc480958',X'6e6f74657300','','','{"work":{"base":"667980c73b866b1cbfa196b0aad3ae07248b7121","snapshot":"bc72012f45fd08f5cdfc0cd4016135b7b87fece1"},"provider":"agent","slot":3,"submitted":{"ran":"agent","output":"made notes\n"}}',1798202191294,1798202191351);
INSERT INTO tasks VALUES('20261225-123631-i7vx',0,'1.1','Good.','Failed','completed','landed','',1,1,1,'73d5f222155cdca3885d374138e79654cc480958','fc1257ecaf052655733f3102b54b4d31bca17caa','ralph/20261225-123631-i7vx/1.1-try-1','14862dcb04834189de1a13be7cd0067cc2e74a9f',X'676f6f6400','','','{"work":{"base":"73d5f222155cdca3885d374138e79654cc480958","snapshot":"fc1257ecaf052655733f3102b54b4d31bca17caa"},"slot":1,"submitted":{"ran":"sh work.sh good","output":"made good\n"}}',1798202191502,1798202191536);
INSERT INTO tasks VALUES('20261225-123631-i7vx',1,'1.2','Bad.','Failed','failed','failed','',0,1,1,'14862dcb04834189de1a13be7cd0067cc2e74a9f','197240d9eef56d92c7edaa7ad5a9c896fa992455','ralph/20261225-123631-i7vx/1.2-try-1','',X'62616400','the check `test -e "$SCRATCH/mended"` exited 1','','{"failures":1,"solo":true,"work":{"base":"14862dcb04834189de1a13be7cd0067cc2e74a9f","snapshot":"197240d9eef56d92c7edaa7ad5a9c896fa992455"},"feedback":"the check `test -e \"$SCRATCH/mended\"` exited 1","slot":2,"submitted":{"ran":"echo bad \u003ebad"}}',1798202191539,1798202191590);
INSERT INTO tasks VALUES('20261225-123631-i7vx',2,'1.3','Later.','Failed','canceled','skipped','',0,0,0,'','','','',X'','it depends on 1.2, which failed','','{}',0,1798202191590);
INSERT INTO tasks VALUES('20261225-123631-n3o5',0,'1.1','Paint the door.','Waiting','input-required','waiting','',0,1,1,'14862dcb04834189de1a13be7cd0067cc2e74a9f','dd46bfbb1d107809dc8289eb4956c0619e57453b','ralph/20261225-123631-n3o5/1.1-try-1','',X'','it asks: Which colour?','Which colour?','{"solo":true,"work":{"base":"14862dcb04834189de1a13be7cd0067cc2e74a9f","snapshot":"dd46bfbb1d107809dc8289eb4956c0619e57453b"},"feedback":"You asked a question, and it has been answered.","provider":"agent","slot":1,"submitted":{"ran":"agent","output":"RALPH_QUESTION: Which colour?\n","question":"Which colour?"}}',1798202191677,0);
INSERT INTO tasks VALUES('20261225-123631-n3o5',1,'1.2','Sign.','Waiting','submitted','pending','',0,0,0,'','','','',X'','','','{}',0,0);
INSERT INTO tasks VALUES('20261225-123631-2x2k',0,'1.1','Ready.','Unlanded','completed','ready','',1,1,1,'14862dcb04834189de1a13be7cd0067cc2e74a9f','45776c6d67073e69feb0855f54333911fdc1eb48','ralph/20261225-123631-2x2k/1.1-try-1','00733c96aed8c25e35c1878b42d8a834376f5b00',X'726561647900','','','{"work":{"base":"14862dcb04834189de1a13be7cd0067cc2e74a9f","snapshot":"45776c6d67073e69feb0855f54333911fdc1eb48"},"slot":1,"submitted":{"ran":"sh work.sh ready","output":"made ready\n"}}',1798202191783,1798202191823);
INSERT INTO tasks VALUES('20261225-123631-jf5rzvp3',0,'1.1','Serve.','','completed','landed','',1,1,1,'14862dcb04834189de1a13be7cd0067cc2e74a9f','be268703aac4da1c22b431d3f7daeb3dc12f8c33','ralph/20261225-123631-jf5rzvp3/1.1-try-1','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1',X'73657276656400','','','{"work":{"base":"14862dcb04834189de1a13be7cd0067cc2e74a9f","snapshot":"be268703aac4da1c22b431d3f7daeb3dc12f8c33"},"slot":1,"submitted":{"ran":"sh work.sh served","output":"made served\n"}}',1798202191958,1798202191990);
INSERT INTO tasks VALUES('20261225-123632-3svm3tmq',0,'1.1','Paint the wall.','','input-required','waiting','',0,1,1,'4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','313fe74f97a2248d74b40e8a050bfbce4ac7ba0f','ralph/20261225-123632-3svm3tmq/1.1-try-1','',X'','it asks: Which colour?','Which colour?','{"solo":true,"work":{"base":"4fc617d52918932b7bb2f2ccfebf42faa53ae3f1","snapshot":"313fe74f97a2248d74b40e8a050bfbce4ac7ba0f"},"feedback":"You asked a question, and it has been answered.","provider":"agent","slot":1,"submitted":{"ran":"agent","output":"RALPH_QUESTION: Which colour?\n","question":"Which colour?"}}',1798202192072,0);
INSERT INTO tasks VALUES('20261225-123632-4665',0,'1.1','First.','Killed','completed','landed','',1,1,1,'4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','eebd23024059c6b4e0985e62ad1e9572178ef16a','ralph/20261225-123632-4665/1.1-try-1','f892cf0827971bacfc2c6fd92274a96a40017e7a',X'666972737400','','','{"work":{"base":"4fc617d52918932b7bb2f2ccfebf42faa53ae3f1","snapshot":"eebd23024059c6b4e0985e62ad1e9572178ef16a"},"slot":1,"submitted":{"ran":"sh work.sh first","output":"made first\n"}}',1798202192184,1798202192230);
INSERT INTO tasks VALUES('20261225-123632-4665',1,'1.2','Slow.','Killed','working','pending','working',0,1,1,'f892cf0827971bacfc2c6fd92274a96a40017e7a','','','',X'','','','{}',1798202192234,0);
CREATE TABLE attempts (
    run      TEXT NOT NULL REFERENCES runs (id),
    task     TEXT NOT NULL,
    number   INTEGER NOT NULL,
    worker   TEXT NOT NULL,
    base     TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    branch   TEXT NOT NULL,
    reason   TEXT NOT NULL,
    started  INTEGER NOT NULL,
    ended    INTEGER NOT NULL,
    PRIMARY KEY (run, task, number)
);
INSERT INTO attempts VALUES('20261225-123631-uvlc','1.1',1,'run','0345992cd34833167178006b3fe938ff2f33a65d','fdfd8d6de3e884118d094492d8828f9ede0e00db','ralph/20261225-123631-uvlc/1.1-try-1','',1798202191171,1798202191254);
INSERT INTO attempts VALUES('20261225-123631-uvlc','1.2',1,'run','0345992cd34833167178006b3fe938ff2f33a65d','88ca4fc967bee991a895f6b4bdd021f0f9cc96a9','ralph/20261225-123631-uvlc/1.2-try-1','',1798202191172,1798202191251);
INSERT INTO attempts VALUES('20261225-123631-uvlc','1.3',1,'run','0345992cd34833167178006b3fe938ff2f33a65d','a48fe2a8949426b403513529e7ad20f07fe9acdd','ralph/20261225-123631-uvlc/1.3-try-1','',1798202191173,1798202191246);
INSERT INTO attempts VALUES('20261225-123631-uvlc','2.1',1,'agent','667980c73b866b1cbfa196b0aad3ae07248b7121','bc72012f45fd08f5cdfc0cd4016135b7b87fece1','ralph/20261225-123631-uvlc/2.1-try-1','',1798202191294,1798202191336);
INSERT INTO attempts VALUES('20261225-123631-i7vx','1.1',1,'run','73d5f222155cdca3885d374138e79654cc480958','fc1257ecaf052655733f3102b54b4d31bca17caa','ralph/20261225-123631-i7vx/1.1-try-1','',1798202191502,1798202191522);
INSERT INTO attempts VALUES('20261225-123631-i7vx','1.2',1,'run','14862dcb04834189de1a13be7cd0067cc2e74a9f','197240d9eef56d92c7edaa7ad5a9c896fa992455','ralph/20261225-123631-i7vx/1.2-try-1','the check `test -e "$SCRATCH/mended"` exited 1',1798202191539,1798202191587);
INSERT INTO attempts VALUES('20261225-123631-n3o5','1.1',1,'agent','14862dcb04834189de1a13be7cd0067cc2e74a9f','dd46bfbb1d107809dc8289eb4956c0619e57453b','ralph/20261225-123631-n3o5/1.1-try-1','it asks: Which colour?',1798202191677,1798202191690);
INSERT INTO attempts VALUES('20261225-123631-2x2k','1.1',1,'run','14862dcb04834189de1a13be7cd0067cc2e74a9f','45776c6d67073e69feb0855f54333911fdc1eb48','ralph/20261225-123631-2x2k/1.1-try-1','',1798202191783,1798202191808);
INSERT INTO attempts VALUES('20261225-123631-jf5rzvp3','1.1',1,'run','14862dcb04834189de1a13be7cd0067cc2e74a9f','be268703aac4da1c22b431d3f7daeb3dc12f8c33','ralph/20261225-123631-jf5rzvp3/1.1-try-1','',1798202191958,1798202191977);
INSERT INTO attempts VALUES('20261225-123632-3svm3tmq','1.1',1,'agent','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','313fe74f97a2248d74b40e8a050bfbce4ac7ba0f','ralph/20261225-123632-3svm3tmq/1.1-try-1','it asks: Which colour?',1798202192072,1798202192085);
INSERT INTO attempts VALUES('20261225-123632-4665','1.1',1,'run','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1','eebd23024059c6b4e0985e62ad1e9572178ef16a','ralph/20261225-123632-4665/1.1-try-1','',1798202192184,1798202192212);
INSERT INTO attempts VALUES('20261225-123632-4665','1.2',1,'run','f892cf0827971bacfc2c6fd92274a96a40017e7a','','','',1798202192234,0);
CREATE TABLE checks (
    seq       INTEGER PRIMARY KEY,
    run       TEXT NOT NULL,
    task      TEXT NOT NULL,
    attempt   INTEGER NOT NULL,
    stage     TEXT NOT NULL,
    command   TEXT NOT NULL,
    checked   TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    timed_out INTEGER NOT NULL,
    reused    INTEGER NOT NULL,
    output    TEXT NOT NULL,
    started   INTEGER NOT NULL,
    ended     INTEGER NOT NULL
);
INSERT INTO checks VALUES(1,'20261225-123631-uvlc','',0,'base','test -e deps/lib','0345992cd34833167178006b3fe938ff2f33a65d',0,0,0,'',1798202191148,1798202191151);
INSERT INTO checks VALUES(2,'20261225-123631-uvlc','',0,'base','test -e .env','0345992cd34833167178006b3fe938ff2f33a65d',0,0,0,'',1798202191151,1798202191153);
INSERT INTO checks VALUES(3,'20261225-123631-uvlc','1.3',1,'step','test -e deps/lib','a48fe2a8949426b403513529e7ad20f07fe9acdd',0,0,0,'',1798202191253,1798202191256);
INSERT INTO checks VALUES(4,'20261225-123631-uvlc','1.3',1,'step','test -e .env','a48fe2a8949426b403513529e7ad20f07fe9acdd',0,0,0,'',1798202191256,1798202191259);
INSERT INTO checks VALUES(5,'20261225-123631-uvlc','1.2',1,'step','test -e deps/lib','88ca4fc967bee991a895f6b4bdd021f0f9cc96a9',0,0,0,'',1798202191254,1798202191256);
INSERT INTO checks VALUES(6,'20261225-123631-uvlc','1.2',1,'step','test -e .env','88ca4fc967bee991a895f6b4bdd021f0f9cc96a9',0,0,0,'',1798202191256,1798202191259);
INSERT INTO checks VALUES(7,'20261225-123631-uvlc','1.1',1,'step','test -e left','fdfd8d6de3e884118d094492d8828f9ede0e00db',0,0,0,'',1798202191259,1798202191262);
INSERT INTO checks VALUES(8,'20261225-123631-uvlc','1.1',1,'step','test -e deps/lib','fdfd8d6de3e884118d094492d8828f9ede0e00db',0,0,0,'',1798202191262,1798202191265);
INSERT INTO checks VALUES(9,'20261225-123631-uvlc','1.1',1,'step','test -e .env','fdfd8d6de3e884118d094492d8828f9ede0e00db',0,0,0,'',1798202191265,1798202191267);
INSERT INTO checks VALUES(10,'20261225-123631-uvlc','',0,'merge','test -e deps/lib','667980c73b866b1cbfa196b0aad3ae07248b7121',0,0,0,'',1798202191279,1798202191284);
INSERT INTO checks VALUES(11,'20261225-123631-uvlc','',0,'merge','test -e .env','667980c73b866b1cbfa196b0aad3ae07248b7121',0,0,0,'',1798202191284,1798202191287);
INSERT INTO checks VALUES(12,'20261225-123631-uvlc','1.1',1,'merge','test -e left','667980c73b866b1cbfa196b0aad3ae07248b7121',0,0,0,'',1798202191288,1798202191290);
INSERT INTO checks VALUES(13,'20261225-123631-uvlc','2.1',1,'step','accept-file: notes','bc72012f45fd08f5cdfc0cd4016135b7b87fece1',0,0,0,'',1798202191340,1798202191340);
INSERT INTO checks VALUES(14,'20261225-123631-uvlc','2.1',1,'step','test -e deps/lib','bc72012f45fd08f5cdfc0cd4016135b7b87fece1',0,0,0,'',1798202191340,1798202191344);
INSERT INTO checks VALUES(15,'20261225-123631-uvlc','2.1',1,'step','test -e .env','bc72012f45fd08f5cdfc0cd4016135b7b87fece1',0,0,0,'',1798202191344,1798202191347);
INSERT INTO checks VALUES(16,'20261225-123631-uvlc','2.1',1,'merge','accept-file: notes','73d5f222155cdca3885d374138e79654cc480958',0,0,0,'',1798202191354,1798202191354);
INSERT INTO checks VALUES(17,'20261225-123631-i7vx','',0,'base','test -e deps/lib','73d5f222155cdca3885d374138e79654cc480958',0,0,0,'',1798202191449,1798202191467);
INSERT INTO checks VALUES(18,'20261225-123631-i7vx','',0,'base','test -e .env','73d5f222155cdca3885d374138e79654cc480958',0,0,0,'',1798202191468,1798202191472);
INSERT INTO checks VALUES(19,'20261225-123631-i7vx','1.1',1,'step','test -e good','fc1257ecaf052655733f3102b54b4d31bca17caa',0,0,0,'',1798202191522,1798202191525);
INSERT INTO checks VALUES(20,'20261225-123631-i7vx','1.1',1,'step','test -e deps/lib','fc1257ecaf052655733f3102b54b4d31bca17caa',0,0,0,'',1798202191528,1798202191529);
INSERT INTO checks VALUES(21,'20261225-123631-i7vx','1.1',1,'step','test -e .env','fc1257ecaf052655733f3102b54b4d31bca17caa',0,0,0,'',1798202191529,1798202191533);
INSERT INTO checks VALUES(22,'20261225-123631-i7vx','1.2',1,'step','test -e "$SCRATCH/mended"','197240d9eef56d92c7edaa7ad5a9c896fa992455',1,0,0,'',1798202191588,1798202191590);
INSERT INTO checks VALUES(23,'20261225-123631-n3o5','',0,'base','test -e deps/lib','14862dcb04834189de1a13be7cd0067cc2e74a9f',0,0,0,'',1798202191652,1798202191662);
INSERT INTO checks VALUES(24,'20261225-123631-n3o5','',0,'base','test -e .env','14862dcb04834189de1a13be7cd0067cc2e74a9f',0,0,0,'',1798202191662,1798202191664);
INSERT INTO checks VALUES(25,'20261225-123631-2x2k','',0,'base','test -e deps/lib','14862dcb04834189de1a13be7cd0067cc2e74a9f',0,0,0,'',1798202191750,1798202191761);
INSERT INTO checks VALUES(26,'20261225-123631-2x2k','',0,'base','test -e .env','14862dcb04834189de1a13be7cd0067cc2e74a9f',0,0,0,'',1798202191761,1798202191763);
INSERT INTO checks VALUES(27,'20261225-123631-2x2k','1.1',1,'step','test -e ready','45776c6d67073e69feb0855f54333911fdc1eb48',0,0,0,'',1798202191808,1798202191810);
INSERT INTO checks VALUES(28,'20261225-123631-2x2k','1.1',1,'step','test -e deps/lib','45776c6d67073e69feb0855f54333911fdc1eb48',0,0,0,'',1798202191814,1798202191816);
INSERT INTO checks VALUES(29,'20261225-123631-2x2k','1.1',1,'step','test -e .env','45776c6d67073e69feb0855f54333911fdc1eb48',0,0,0,'',1798202191817,1798202191819);
INSERT INTO checks VALUES(30,'20261225-123631-jf5rzvp3','',0,'base','test -e deps/lib','14862dcb04834189de1a13be7cd0067cc2e74a9f',0,0,0,'',1798202191928,1798202191939);
INSERT INTO checks VALUES(31,'20261225-123631-jf5rzvp3','',0,'base','test -e .env','14862dcb04834189de1a13be7cd0067cc2e74a9f',0,0,0,'',1798202191939,1798202191942);
INSERT INTO checks VALUES(32,'20261225-123631-jf5rzvp3','1.1',1,'step','test -e served','be268703aac4da1c22b431d3f7daeb3dc12f8c33',0,0,0,'',1798202191978,1798202191980);
INSERT INTO checks VALUES(33,'20261225-123631-jf5rzvp3','1.1',1,'step','test -e deps/lib','be268703aac4da1c22b431d3f7daeb3dc12f8c33',0,0,0,'',1798202191984,1798202191986);
INSERT INTO checks VALUES(34,'20261225-123631-jf5rzvp3','1.1',1,'step','test -e .env','be268703aac4da1c22b431d3f7daeb3dc12f8c33',0,0,0,'',1798202191986,1798202191988);
INSERT INTO checks VALUES(35,'20261225-123632-3svm3tmq','',0,'base','test -e deps/lib','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1',0,0,0,'',1798202192054,1798202192058);
INSERT INTO checks VALUES(36,'20261225-123632-3svm3tmq','',0,'base','test -e .env','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1',0,0,0,'',1798202192058,1798202192060);
INSERT INTO checks VALUES(37,'20261225-123632-4665','',0,'base','test -e deps/lib','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1',0,0,0,'',1798202192150,1798202192162);
INSERT INTO checks VALUES(38,'20261225-123632-4665','',0,'base','test -e .env','4fc617d52918932b7bb2f2ccfebf42faa53ae3f1',0,0,0,'',1798202192162,1798202192166);
INSERT INTO checks VALUES(39,'20261225-123632-4665','1.1',1,'step','test -e first','eebd23024059c6b4e0985e62ad1e9572178ef16a',0,0,0,'',1798202192212,1798202192215);
INSERT INTO checks VALUES(40,'20261225-123632-4665','1.1',1,'step','test -e deps/lib','eebd23024059c6b4e0985e62ad1e9572178ef16a',0,0,0,'',1798202192219,1798202192222);
INSERT INTO checks VALUES(41,'20261225-123632-4665','1.1',1,'step','test -e .env','eebd23024059c6b4e0985e62ad1e9572178ef16a',0,0,0,'',1798202192222,1798202192224);
CREATE TABLE a2a_messages (
    seq     INTEGER PRIMARY KEY,
    id      TEXT NOT NULL,
    run     TEXT NOT NULL,
    task    TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    state   TEXT NOT NULL,
    text    TEXT NOT NULL,
    body    TEXT NOT NULL,
    at      INTEGER NOT NULL
);
INSERT INTO a2a_messages VALUES(1,'ee63da27-df84-4cd4-8129-b55877f30ccc','20261225-123631-uvlc','',0,'run','','run 20261225-123631-uvlc: 4 steps on main (0345992c)','',1798202191159);
INSERT INTO a2a_messages VALUES(2,'74f32191-2ac3-4102-8360-2bb8d05912cb','20261225-123631-uvlc','1.1',1,'started','working','started with a command: Left.','',1798202191172);
INSERT INTO a2a_messages VALUES(3,'70791f71-c0b8-40c4-898e-da65afe88f32','20261225-123631-uvlc','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798202191172);
INSERT INTO a2a_messages VALUES(4,'fd79553f-1728-4d79-a53c-5a2787e78295','20261225-123631-uvlc','1.2',1,'started','working','started with a command: Middle.','',1798202191173);
INSERT INTO a2a_messages VALUES(5,'678197af-a502-4dbe-9f35-4f68a1b609be','20261225-123631-uvlc','1.2',1,'receipt','working','Received. An update follows every 3m.','',1798202191173);
INSERT INTO a2a_messages VALUES(6,'52cf452d-90e8-4f37-964e-d125808e92f1','20261225-123631-uvlc','1.3',1,'started','working','started with a command: Right.','',1798202191173);
INSERT INTO a2a_messages VALUES(7,'95191727-3f08-45ca-8542-9273283227f8','20261225-123631-uvlc','1.3',1,'receipt','working','Received. An update follows every 3m.','',1798202191173);
INSERT INTO a2a_messages VALUES(8,'01a2ad33-ed8d-7c78-987d-704950f1c426','20261225-123631-uvlc','1.3',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-ed8d-7c78-987d-704950f1c426","contextId":"20261225-123631-uvlc","parts":[{"data":{"diff":"diff --git a/right b/right\nnew file mode 100644\nindex 0000000..c376d89\n--- /dev/null\n+++ b/right\n@@ -0,0 +1 @@\n+right\n","exit_code":0,"files_changed":["right"],"output":"made right\n","ran":"sh work.sh right; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done"}}],"role":"ROLE_AGENT","taskId":"1.3"}',1798202191246);
INSERT INTO a2a_messages VALUES(9,'01a2ad33-ed92-7d26-94c3-31726b08333c','20261225-123631-uvlc','1.2',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-ed92-7d26-94c3-31726b08333c","contextId":"20261225-123631-uvlc","parts":[{"data":{"diff":"diff --git a/middle b/middle\nnew file mode 100644\nindex 0000000..ea1a2ae\n--- /dev/null\n+++ b/middle\n@@ -0,0 +1 @@\n+middle\n","exit_code":0,"files_changed":["middle"],"output":"made middle\n","ran":"sh work.sh middle; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done"}}],"role":"ROLE_AGENT","taskId":"1.2"}',1798202191251);
INSERT INTO a2a_messages VALUES(10,'01a2ad33-ed96-707e-9f71-2a4f4f14976c','20261225-123631-uvlc','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-ed96-707e-9f71-2a4f4f14976c","contextId":"20261225-123631-uvlc","parts":[{"data":{"diff":"diff --git a/left b/left\nnew file mode 100644\nindex 0000000..45cf141\n--- /dev/null\n+++ b/left\n@@ -0,0 +1 @@\n+left\n","exit_code":0,"files_changed":["left"],"output":"made left\n","ran":"sh work.sh left; until [ -e \"$SCRATCH/left.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/middle.calls\" ]; do sleep 0.02; done; until [ -e \"$SCRATCH/right.calls\" ]; do sleep 0.02; done"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798202191254);
INSERT INTO a2a_messages VALUES(11,'90be2a40-a3de-4b7d-ab5f-e3f45d0eba75','20261225-123631-uvlc','1.3',1,'verified','working','passed 2 checks by itself','',1798202191259);
INSERT INTO a2a_messages VALUES(12,'f374ba75-afb9-40dc-a2be-e4a0e4533854','20261225-123631-uvlc','1.2',1,'verified','working','passed 2 checks by itself','',1798202191260);
INSERT INTO a2a_messages VALUES(13,'de750442-eb4a-4f22-b4cb-2feaed44369d','20261225-123631-uvlc','1.1',1,'verified','working','passed 3 checks by itself','',1798202191268);
INSERT INTO a2a_messages VALUES(14,'06501509-4449-4ff2-8b31-f676b05a0419','20261225-123631-uvlc','',0,'merge','','checking 3 steps merged, as 667980c7','',1798202191274);
INSERT INTO a2a_messages VALUES(15,'e3365442-5ca9-4d81-b378-73438b77ba80','20261225-123631-uvlc','1.1',1,'completed','completed','complete (verified) as f999d8ff, 1 file','',1798202191293);
INSERT INTO a2a_messages VALUES(16,'3a4222cb-4dd9-4d99-b5e2-edbb6ddc0fef','20261225-123631-uvlc','1.2',1,'completed','completed','complete (verified) as 6b22ece2, 1 file','',1798202191293);
INSERT INTO a2a_messages VALUES(17,'a2776880-2c74-492d-8030-f64cb3a58fed','20261225-123631-uvlc','1.3',1,'completed','completed','complete (verified) as 667980c7, 1 file','',1798202191293);
INSERT INTO a2a_messages VALUES(18,'53b272fb-4ae0-4022-8410-4d5f5eea0399','20261225-123631-uvlc','2.1',1,'started','working','started with agent: Write the notes.','',1798202191294);
INSERT INTO a2a_messages VALUES(19,'1059f237-0299-4426-ae1a-90d5ce18fdf3','20261225-123631-uvlc','2.1',1,'receipt','working','Received. An update follows every 3m.','',1798202191294);
INSERT INTO a2a_messages VALUES(20,'ae28a027-e4bd-41d4-96e1-da7f3f4d6285','20261225-123631-uvlc','',0,'landed','','landed 3 steps on main, now 667980c7','',1798202191315);
INSERT INTO a2a_messages VALUES(21,'01a2ad33-ede8-79cc-b09e-8be3451d5380','20261225-123631-uvlc','2.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-ede8-79cc-b09e-8be3451d5380","contextId":"20261225-123631-uvlc","parts":[{"data":{"diff":"diff --git a/notes b/notes\nnew file mode 100644\nindex 0000000..bfa6551\n--- /dev/null\n+++ b/notes\n@@ -0,0 +1 @@\n+notes\n","exit_code":0,"files_changed":["notes"],"output":"made notes\n","ran":"agent"}}],"role":"ROLE_AGENT","taskId":"2.1"}',1798202191336);
INSERT INTO a2a_messages VALUES(22,'7e612a88-7d7f-4e2d-8c09-1a751c045cb0','20261225-123631-uvlc','2.1',1,'verified','working','passed 3 checks by itself','',1798202191347);
INSERT INTO a2a_messages VALUES(23,'2f1dd715-fed4-4de5-aec3-bb7a2b084984','20261225-123631-uvlc','',0,'merge','','checking 1 step merged, as 73d5f222','',1798202191351);
INSERT INTO a2a_messages VALUES(24,'33124969-b859-4cb6-bd80-6d9870766104','20261225-123631-uvlc','2.1',1,'completed','completed','complete (verified) as 73d5f222, 1 file','',1798202191358);
INSERT INTO a2a_messages VALUES(25,'7ad0b051-97bb-496a-a234-7d60fb784f40','20261225-123631-uvlc','',0,'landed','','landed 1 step on main, now 73d5f222','',1798202191382);
INSERT INTO a2a_messages VALUES(26,'494d369c-ad1f-419b-a0b6-38ca0c82fe9d','20261225-123631-i7vx','',0,'run','','run 20261225-123631-i7vx: 3 steps on main (73d5f222)','',1798202191484);
INSERT INTO a2a_messages VALUES(27,'bd0a1ddc-c33f-4f74-8aee-36e8e588dd4c','20261225-123631-i7vx','1.1',1,'started','working','started with a command: Good.','',1798202191502);
INSERT INTO a2a_messages VALUES(28,'9bf16d03-9ada-47a1-bcbf-9e4a964ba918','20261225-123631-i7vx','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798202191502);
INSERT INTO a2a_messages VALUES(29,'01a2ad33-eea1-7b81-9420-9b1ff56a7e36','20261225-123631-i7vx','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-eea1-7b81-9420-9b1ff56a7e36","contextId":"20261225-123631-i7vx","parts":[{"data":{"diff":"diff --git a/good b/good\nnew file mode 100644\nindex 0000000..12799cc\n--- /dev/null\n+++ b/good\n@@ -0,0 +1 @@\n+good\n","exit_code":0,"files_changed":["good"],"output":"made good\n","ran":"sh work.sh good"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798202191522);
INSERT INTO a2a_messages VALUES(30,'13513694-8701-4981-ae54-6537b66f9233','20261225-123631-i7vx','1.1',1,'verified','working','passed 3 checks by itself','',1798202191533);
INSERT INTO a2a_messages VALUES(31,'c2cb4775-452d-429e-9321-5ce4db5d9602','20261225-123631-i7vx','',0,'merge','','checking 1 step merged, as 14862dcb','',1798202191536);
INSERT INTO a2a_messages VALUES(32,'d6046aa6-4cf0-4c93-ab88-f84cf204f193','20261225-123631-i7vx','1.1',1,'completed','completed','complete (verified) as 14862dcb, 1 file','',1798202191538);
INSERT INTO a2a_messages VALUES(33,'68597faf-b2f8-4263-ab4d-13438e925013','20261225-123631-i7vx','1.2',1,'started','working','started with a command: Bad.','',1798202191539);
INSERT INTO a2a_messages VALUES(34,'a1683720-2b6e-4e17-ad68-4dd4a8b3ffcd','20261225-123631-i7vx','1.2',1,'receipt','working','Received. An update follows every 3m.','',1798202191539);
INSERT INTO a2a_messages VALUES(35,'8c547ea4-b8dd-4a69-8b89-4fc7b30df3ff','20261225-123631-i7vx','',0,'landed','','landed 1 step on main, now 14862dcb','',1798202191569);
INSERT INTO a2a_messages VALUES(36,'01a2ad33-eee3-79e4-a19e-d32975bec9c2','20261225-123631-i7vx','1.2',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-eee3-79e4-a19e-d32975bec9c2","contextId":"20261225-123631-i7vx","parts":[{"data":{"diff":"diff --git a/bad b/bad\nnew file mode 100644\nindex 0000000..67be85f\n--- /dev/null\n+++ b/bad\n@@ -0,0 +1 @@\n+bad\n","exit_code":0,"files_changed":["bad"],"ran":"echo bad \u003ebad"}}],"role":"ROLE_AGENT","taskId":"1.2"}',1798202191587);
INSERT INTO a2a_messages VALUES(37,'d1ddbba6-c066-4436-b980-ec73539e86d4','20261225-123631-i7vx','1.2',1,'failed','failed','failed: the check `test -e "$SCRATCH/mended"` exited 1','',1798202191590);
INSERT INTO a2a_messages VALUES(38,'dbecc6b1-f4bc-4a3c-b248-e2ee0b9774da','20261225-123631-i7vx','1.3',0,'skipped','canceled','skipped: it depends on 1.2, which failed','',1798202191590);
INSERT INTO a2a_messages VALUES(39,'82a5b341-0bc9-4944-8312-42b996fe73c2','20261225-123631-n3o5','',0,'run','','run 20261225-123631-n3o5: 2 steps on main (14862dcb)','',1798202191669);
INSERT INTO a2a_messages VALUES(40,'5d57b158-e412-4df0-be6f-9d91a2067942','20261225-123631-n3o5','1.1',1,'started','working','started with agent: Paint the door.','',1798202191677);
INSERT INTO a2a_messages VALUES(41,'94647212-5749-4951-9d1f-33231f92d5f9','20261225-123631-n3o5','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798202191677);
INSERT INTO a2a_messages VALUES(42,'01a2ad33-ef4a-7374-acae-e2342a0916a1','20261225-123631-n3o5','1.1',1,'evidence','working','the worker ended, with 0 files changed','{"messageId":"01a2ad33-ef4a-7374-acae-e2342a0916a1","contextId":"20261225-123631-n3o5","parts":[{"data":{"exit_code":0,"output":"RALPH_QUESTION: Which colour?\n","ran":"agent"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798202191690);
INSERT INTO a2a_messages VALUES(43,'69657776-85bf-4389-864c-ccc16fc156d7','20261225-123631-n3o5','1.1',1,'question','input-required','asks: Which colour?','',1798202191690);
INSERT INTO a2a_messages VALUES(44,'6c1044f3-5c2c-44bb-b2af-e7cb4d03695b','20261225-123631-2x2k','',0,'run','','run 20261225-123631-2x2k: 1 step on main (14862dcb)','',1798202191774);
INSERT INTO a2a_messages VALUES(45,'45164e3c-8bd7-4672-b7dc-1d870dbdd6fc','20261225-123631-2x2k','1.1',1,'started','working','started with a command: Ready.','',1798202191784);
INSERT INTO a2a_messages VALUES(46,'382e2c62-571b-4a2b-8ca2-5cb43994c80a','20261225-123631-2x2k','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798202191784);
INSERT INTO a2a_messages VALUES(47,'01a2ad33-efbf-7a96-914e-5e9e455f68d0','20261225-123631-2x2k','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-efbf-7a96-914e-5e9e455f68d0","contextId":"20261225-123631-2x2k","parts":[{"data":{"diff":"diff --git a/ready b/ready\nnew file mode 100644\nindex 0000000..395527d\n--- /dev/null\n+++ b/ready\n@@ -0,0 +1 @@\n+ready\n","exit_code":0,"files_changed":["ready"],"output":"made ready\n","ran":"sh work.sh ready"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798202191808);
INSERT INTO a2a_messages VALUES(48,'8bcbb053-237d-4873-8e2a-71e0bb87847a','20261225-123631-2x2k','1.1',1,'verified','working','passed 3 checks by itself','',1798202191819);
INSERT INTO a2a_messages VALUES(49,'3b273d0a-8f29-4eff-8520-54922925fcaf','20261225-123631-2x2k','',0,'merge','','checking 1 step merged, as 00733c96','',1798202191823);
INSERT INTO a2a_messages VALUES(50,'99389453-79a3-469f-a7a7-0bbfd81a98ba','20261225-123631-2x2k','1.1',1,'completed','completed','complete (verified) as 00733c96, 1 file','',1798202191823);
INSERT INTO a2a_messages VALUES(51,'first','a2a:20261225-123631-jf5rzvp3','',0,'caller','submitted','','{"messageId":"first","contextId":"01a2ad33-f00a-78de-8221-c07124241826","parts":[{"text":"Serve. `run: sh work.sh served` `accept: test -e served`"}],"role":"ROLE_USER","taskId":"20261225-123631-jf5rzvp3"}',1798202191884);
INSERT INTO a2a_messages VALUES(52,'29a3b2ce-10e2-4caa-b2b3-fe7037f663bd','a2a:20261225-123631-jf5rzvp3','',0,'receipt','submitted','Received. An update follows every 3m.','',1798202191886);
INSERT INTO a2a_messages VALUES(53,'cb847ab9-3cab-4694-b393-26940575f088','a2a:20261225-123631-jf5rzvp3','',0,'started','working','','',1798202191889);
INSERT INTO a2a_messages VALUES(54,'a387bd94-aa3a-4afe-99f7-3293bc0b2f37','20261225-123631-jf5rzvp3','',0,'run','','run 20261225-123631-jf5rzvp3: 1 step on main (14862dcb)','',1798202191951);
INSERT INTO a2a_messages VALUES(55,'8f05d74c-2d4b-451d-a7ed-86232bff7726','20261225-123631-jf5rzvp3','1.1',1,'started','working','started with a command: Serve.','',1798202191958);
INSERT INTO a2a_messages VALUES(56,'97437ee1-ec28-41c1-b1a3-11e9a477e553','20261225-123631-jf5rzvp3','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798202191959);
INSERT INTO a2a_messages VALUES(57,'01a2ad33-f069-77a2-a6bf-92385d381a08','20261225-123631-jf5rzvp3','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-f069-77a2-a6bf-92385d381a08","contextId":"20261225-123631-jf5rzvp3","parts":[{"data":{"diff":"diff --git a/served b/served\nnew file mode 100644\nindex 0000000..1745986\n--- /dev/null\n+++ b/served\n@@ -0,0 +1 @@\n+served\n","exit_code":0,"files_changed":["served"],"output":"made served\n","ran":"sh work.sh served"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798202191977);
INSERT INTO a2a_messages VALUES(58,'d77253e1-dfa3-4d10-a8ef-29452d563cfd','20261225-123631-jf5rzvp3','1.1',1,'verified','working','passed 3 checks by itself','',1798202191988);
INSERT INTO a2a_messages VALUES(59,'8cfed6e6-819b-483b-ab75-bc887627e568','20261225-123631-jf5rzvp3','',0,'merge','','checking 1 step merged, as 4fc617d5','',1798202191991);
INSERT INTO a2a_messages VALUES(60,'02b52fe0-3224-43be-95bd-43853014bfbf','20261225-123631-jf5rzvp3','1.1',1,'completed','completed','complete (verified) as 4fc617d5, 1 file','',1798202191993);
INSERT INTO a2a_messages VALUES(61,'332a90e8-a7af-480f-961d-8a154ef46d35','20261225-123631-jf5rzvp3','',0,'landed','','landed 1 step on main, now 4fc617d5','',1798202192012);
INSERT INTO a2a_messages VALUES(62,'483ae76a-37cb-46e2-a867-0e51456f2968','a2a:20261225-123631-jf5rzvp3','',0,'reply','completed',replace('Run 20261225-123631-jf5rzvp3 finished: 1 landed.\nThe verified commit is 4fc617d52918932b7bb2f2ccfebf42faa53ae3f1.','\n',char(10)),'',1798202192016);
INSERT INTO a2a_messages VALUES(63,'second','a2a:20261225-123632-3svm3tmq','',0,'caller','submitted','','{"messageId":"second","contextId":"01a2ad33-f093-7dc9-9bf3-927ca6af7e2d","parts":[{"text":"Paint the wall. `accept: grep green wall`"}],"role":"ROLE_USER","taskId":"20261225-123632-3svm3tmq"}',1798202192021);
INSERT INTO a2a_messages VALUES(64,'5f3835cd-68ba-406e-963f-f0ce71814af1','a2a:20261225-123632-3svm3tmq','',0,'receipt','submitted','Received. An update follows every 3m.','',1798202192025);
INSERT INTO a2a_messages VALUES(65,'3b2cf1d5-27c4-49f5-8250-a63e453f79a6','a2a:20261225-123632-3svm3tmq','',0,'started','working','','',1798202192027);
INSERT INTO a2a_messages VALUES(66,'960eabbb-5d17-41e8-bac3-430fe1b8834b','20261225-123632-3svm3tmq','',0,'run','','run 20261225-123632-3svm3tmq: 1 step on main (4fc617d5)','',1798202192064);
INSERT INTO a2a_messages VALUES(67,'817e7df8-61e8-449c-a4f6-9064e58ebc5f','20261225-123632-3svm3tmq','1.1',1,'started','working','started with agent: Paint the wall.','',1798202192072);
INSERT INTO a2a_messages VALUES(68,'4472b890-a4db-4c97-b9eb-034a4d5fa7ff','20261225-123632-3svm3tmq','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798202192073);
INSERT INTO a2a_messages VALUES(69,'01a2ad33-f0d4-7ee2-83ac-af71094b571c','20261225-123632-3svm3tmq','1.1',1,'evidence','working','the worker ended, with 0 files changed','{"messageId":"01a2ad33-f0d4-7ee2-83ac-af71094b571c","contextId":"20261225-123632-3svm3tmq","parts":[{"data":{"exit_code":0,"output":"RALPH_QUESTION: Which colour?\n","ran":"agent"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798202192085);
INSERT INTO a2a_messages VALUES(70,'4e5d4788-10a4-46c1-953d-fd4046de5a85','20261225-123632-3svm3tmq','1.1',1,'question','input-required','asks: Which colour?','',1798202192085);
INSERT INTO a2a_messages VALUES(71,'382f5541-218f-4bad-8e14-62770d36b2ac','a2a:20261225-123632-3svm3tmq','',0,'reply','input-required','Step 1.1 asks: Which colour?','',1798202192090);
INSERT INTO a2a_messages VALUES(72,'d518c952-29aa-4d0d-837b-38ebc64165ef','20261225-123632-4665','',0,'run','','run 20261225-123632-4665: 2 steps on main (4fc617d5)','',1798202192175);
INSERT INTO a2a_messages VALUES(73,'e9f01369-d432-4f4d-8722-4b4e90cdcd85','20261225-123632-4665','1.1',1,'started','working','started with a command: First.','',1798202192185);
INSERT INTO a2a_messages VALUES(74,'abc06094-fbdf-416a-b96c-49ee26ed6369','20261225-123632-4665','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798202192185);
INSERT INTO a2a_messages VALUES(75,'01a2ad33-f153-7e3b-85e8-5145fcbcaa8d','20261225-123632-4665','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ad33-f153-7e3b-85e8-5145fcbcaa8d","contextId":"20261225-123632-4665","parts":[{"data":{"diff":"diff --git a/first b/first\nnew file mode 100644\nindex 0000000..9c59e24\n--- /dev/null\n+++ b/first\n@@ -0,0 +1 @@\n+first\n","exit_code":0,"files_changed":["first"],"output":"made first\n","ran":"sh work.sh first"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798202192212);
INSERT INTO a2a_messages VALUES(76,'41452d04-fd69-42b5-9283-2e9414ad1744','20261225-123632-4665','1.1',1,'verified','working','passed 3 checks by itself','',1798202192225);
INSERT INTO a2a_messages VALUES(77,'edd778bb-0535-4364-98c6-15dd032a5092','20261225-123632-4665','',0,'merge','','checking 1 step merged, as f892cf08','',1798202192230);
INSERT INTO a2a_messages VALUES(78,'e53f6dba-a4a8-4006-a5db-032a5f7d67c8','20261225-123632-4665','1.1',1,'completed','completed','complete (verified) as f892cf08, 1 file','',1798202192233);
INSERT INTO a2a_messages VALUES(79,'5e4c3512-1813-4323-ae7c-7bad273ee0ff','20261225-123632-4665','1.2',1,'started','working','started with a command: Slow.','',1798202192235);
INSERT INTO a2a_messages VALUES(80,'05ba789e-3bdc-4325-8955-474e6f52a0a0','20261225-123632-4665','1.2',1,'receipt','working','Received. An update follows every 3m.','',1798202192235);
INSERT INTO a2a_messages VALUES(81,'d3e0641c-1604-4000-bb51-69db4a3a7d22','20261225-123632-4665','',0,'landed','','landed 1 step on main, now f892cf08','',1798202192264);
CREATE TABLE usage (
    run           TEXT NOT NULL,
    task          TEXT NOT NULL,
    attempt       INTEGER NOT NULL,
    call          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    input_tokens  INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd      REAL,
    PRIMARY KEY (run, task, attempt, call)
);
INSERT INTO usage VALUES('20261225-123631-uvlc','2.1',1,'worker','agent',900,0,40,0.010000000000000000208);
INSERT INTO usage VALUES('20261225-123631-n3o5','1.1',1,'worker','agent',900,0,40,0.010000000000000000208);
INSERT INTO usage VALUES('20261225-123632-3svm3tmq','1.1',1,'worker','agent',900,0,40,0.010000000000000000208);
CREATE TABLE orders (
    seq     INTEGER PRIMARY KEY,
    run     TEXT NOT NULL REFERENCES runs (id),
    verb    TEXT NOT NULL,
    tasks   BLOB NOT NULL,
    text    TEXT NOT NULL,
    done    INTEGER NOT NULL DEFAULT 0,
    refusal TEXT NOT NULL DEFAULT ''
);
CREATE TABLE requests (
    seq       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    repo      TEXT NOT NULL,
    context   TEXT NOT NULL,
    opening   TEXT NOT NULL,
    state     TEXT NOT NULL,
    owner     INTEGER NOT NULL,
    step      TEXT NOT NULL,
    attempt   INTEGER NOT NULL,
    canceling INTEGER NOT NULL,
    updated   INTEGER NOT NULL,
    UNIQUE (repo, opening)
);
INSERT INTO requests VALUES(1,'20261225-123631-jf5rzvp3','@ROOT@/repo/.git','01a2ad33-f00a-78de-8221-c07124241826','first','completed',1,'',0,0,1798202192016);
INSERT INTO requests VALUES(2,'20261225-123632-3svm3tmq','@ROOT@/repo/.git','01a2ad33-f093-7dc9-9bf3-927ca6af7e2d','second','input-required',1,'1.1',1,0,1798202192090);
CREATE TABLE webhooks (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    request TEXT NOT NULL REFERENCES requests (id),
    id      TEXT NOT NULL,
    config  TEXT NOT NULL,
    sent    INTEGER NOT NULL,
    UNIQUE (request, id)
);
CREATE TABLE feeds (
    run    TEXT NOT NULL,
    task   TEXT NOT NULL,
    owner  INTEGER NOT NULL,
    fenced INTEGER NOT NULL,
    PRIMARY KEY (run, task)
) WITHOUT ROWID;
INSERT INTO feeds VALUES('20261225-123631-2x2k','1.1',1,1);
INSERT INTO feeds VALUES('20261225-123631-i7vx','1.1',1,1);
INSERT INTO feeds VALUES('20261225-123631-i7vx','1.2',1,1);
INSERT INTO feeds VALUES('20261225-123631-jf5rzvp3','1.1',1,1);
INSERT INTO feeds VALUES('20261225-123631-n3o5','1.1',1,1);
INSERT INTO feeds VALUES('20261225-123631-uvlc','1.1',1,1);
INSERT INTO feeds VALUES('20261225-123631-uvlc','1.2',1,1);
INSERT INTO feeds VALUES('20261225-123631-uvlc','1.3',1,1);
INSERT INTO feeds VALUES('20261225-123631-uvlc','2.1',1,1);
INSERT INTO feeds VALUES('20261225-123632-3svm3tmq','1.1',1,1);
INSERT INTO feeds VALUES('20261225-123632-4665','1.1',1,1);
INSERT INTO feeds VALUES('20261225-123632-4665','1.2',1,0);
INSERT INTO feeds VALUES('a2a:20261225-123631-jf5rzvp3','',1,1);
INSERT INTO feeds VALUES('a2a:20261225-123632-3svm3tmq','',1,1);
CREATE TABLE slots (
    run  TEXT NOT NULL,
    task TEXT NOT NULL,
    kind TEXT NOT NULL,
    id   TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, task, kind)
) WITHOUT ROWID;
CREATE TABLE pull_requests (
    run    TEXT PRIMARY KEY REFERENCES runs (id),
    branch TEXT NOT NULL,
    pushed TEXT NOT NULL,
    url    TEXT NOT NULL,
    digest TEXT NOT NULL
);
DELETE FROM sqlite_sequence;
CREATE INDEX runs_by_repo ON runs (repo, seq);
CREATE INDEX checks_by_task ON checks (run, task);
CREATE INDEX a2a_messages_by_run ON a2a_messages (run, seq);
CREATE INDEX a2a_messages_by_task ON a2a_messages (run, task, kind);
CREATE INDEX open_orders ON orders (run) WHERE done = 0;
CREATE INDEX requests_by_state ON requests (repo, state);
CREATE VIEW open_feeds AS
SELECT f.run, f.task, f.owner, k.attempt, k.state
FROM feeds f JOIN tasks k ON k.run = f.run AND k.id = f.task AND k.attempt = f.owner
WHERE NOT f.fenced AND k.state = 'working'
UNION ALL
SELECT f.run, f.task, f.owner, 0, r.state
FROM feeds f JOIN requests r ON r.id = substr(f.run, 5) AND r.owner = f.owner
WHERE f.task = '' AND NOT f.fenced AND r.state IN ('submitted', 'working');
COMMIT;
PRAGMA user_version = 3;
PRAGMA journal_mode = wal;
