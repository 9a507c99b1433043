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
, pruned INTEGER NOT NULL DEFAULT 0);
INSERT INTO runs VALUES(1,'20261231-043601-bh5i','@ROOT@/repo/.git','@ROOT@/held.md','Held','main','ralph/20261231-043601-bh5i/all','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','',X'','','waiting','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691761877,1798691762476,0);
INSERT INTO runs VALUES(2,'20261231-043602-rxku','@ROOT@/repo/.git','@ROOT@/doubted.md','Doubted','main','ralph/20261231-043602-rxku/all','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','',X'','','waiting','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"on_doubt":"ask","copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691762742,1798691763358,0);
INSERT INTO runs VALUES(3,'20261231-043603-2uox','@ROOT@/repo/.git','@ROOT@/flagged.md','Flagged','main','ralph/20261231-043603-2uox/all','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','',X'','','waiting','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e README.md"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691763613,1798691763919,0);
INSERT INTO runs VALUES(4,'20261231-043604-q6cm','@ROOT@/repo/.git','@ROOT@/taken.md','Taken','main','ralph/20261231-043604-q6cm/all','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','',X'','','waiting','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":1,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691764105,1798691764937,0);
INSERT INTO runs VALUES(5,'20261231-043605-5gdq','@ROOT@/repo/.git','@ROOT@/undone.md','Undone','main','ralph/20261231-043605-5gdq/all','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','b74ad7c5c9716fb1a95b98eeb75260759c716d07','b74ad7c5c9716fb1a95b98eeb75260759c716d07','',X'','','finished','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691765457,1798691767269,0);
INSERT INTO runs VALUES(6,'20261231-043607-uzto','@ROOT@/repo/.git','@ROOT@/merging.md','Merging','main','ralph/20261231-043607-uzto/all','b74ad7c5c9716fb1a95b98eeb75260759c716d07','b74ad7c5c9716fb1a95b98eeb75260759c716d07','b74ad7c5c9716fb1a95b98eeb75260759c716d07','',X'','','running','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691767476,0,0);
INSERT INTO runs VALUES(7,'20261231-043608-qjdj','@ROOT@/repo/.git','@ROOT@/landing.md','Landing','main','ralph/20261231-043608-qjdj/all','b74ad7c5c9716fb1a95b98eeb75260759c716d07','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83','b74ad7c5c9716fb1a95b98eeb75260759c716d07','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83',X'','','running','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":4,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691768321,0,0);
INSERT INTO runs VALUES(8,'20261231-043609-awqn','@ROOT@/repo/.git','@ROOT@/killed.md','Killed','main','ralph/20261231-043609-awqn/all','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83','24c10a1063794047229936f1a7f8435f25765d99','24c10a1063794047229936f1a7f8435f25765d99','',X'','','running','{"provider":["agent"],"providers":{"agent":{"command":["/bin/sh","@ROOT@/agent.sh"]}},"on_question":"ask","fanout":"auto","fanout_size":8,"gate":["test -e deps/lib","test -e .env"],"merge_gate":["if [ -e \"$SCRATCH/stall\" ] \u0026\u0026 [ -e merging ]; then touch \"$SCRATCH/stalled\"; sleep 600; fi"],"copy":[".env"],"setup":["mkdir -p deps \u0026\u0026 cp deps.txt deps/lib"],"setup_inputs":["deps.txt"],"cache":["deps"],"contain":true,"writable":["@ROOT@/scratch"],"jobs":1,"check_jobs":2,"attempts":3,"timeout":1800000000000,"check_timeout":600000000000,"stall_timeout":900000000000,"rate_limit_wait":1800000000000,"progress_interval":180000000000,"into":"main"}',1798691769593,0,0);
CREATE TABLE plans (
    run  TEXT PRIMARY KEY REFERENCES runs (id),
    plan TEXT NOT NULL
);
INSERT INTO plans VALUES('20261231-043601-bh5i','{"format":"ralph","title":"Held","steps":[{"id":"1.1","title":"Write the draft.","group":"Held","line":2,"accept_files":["draft"],"hold":true},{"id":"1.2","title":"Print it.","group":"Held","line":3,"after":["1.1"],"accept":["test -e draft"],"run":"sh work.sh printed"}]}');
INSERT INTO plans VALUES('20261231-043602-rxku','{"format":"ralph","title":"Doubted","steps":[{"id":"1.1","title":"Pass the test.","group":"Doubted","line":2,"accept":["sh tests/hard.sh"]}]}');
INSERT INTO plans VALUES('20261231-043603-2uox','{"format":"ralph","title":"Flagged","steps":[{"id":"1.1","title":"Flagged.","group":"Flagged","line":2,"run":"sh work.sh flagged","hold":true}]}');
INSERT INTO plans VALUES('20261231-043604-q6cm','{"format":"ralph","title":"Taken","steps":[{"id":"1.1","title":"By hand.","group":"Taken","line":2,"accept":["grep finished by-hand"],"run":"echo begun \u003eby-hand"},{"id":"1.2","title":"After it.","group":"Taken","line":3,"after":["1.1"],"run":"sh work.sh after"}]}');
INSERT INTO plans VALUES('20261231-043605-5gdq','{"format":"ralph","title":"Undone","steps":[{"id":"1.1","title":"Keep.","group":"Undone","line":2,"accept":["test -e kept"],"run":"sh work.sh kept"},{"id":"1.2","title":"Regret.","group":"Undone","line":3,"accept":["test -e regretted"],"run":"sh work.sh regretted"},{"id":"undo","title":"Revert \"Regret.\"","body":"This reverts commit 6984735e04667b6c7eb6c2ceb351650de14ba9c8.","run":"false"}]}');
INSERT INTO plans VALUES('20261231-043607-uzto','{"format":"ralph","title":"Merging","steps":[{"id":"1.1","title":"Merge.","group":"Merging","line":2,"accept":["test -e merging"],"run":"sh work.sh merging"}]}');
INSERT INTO plans VALUES('20261231-043608-qjdj','{"format":"ralph","title":"Landing","steps":[{"id":"1.1","title":"Land.","group":"Landing","line":2,"accept":["test -e landing"],"run":"sh work.sh landing"},{"id":"1.2","title":"Go on.","group":"Landing","line":3,"after":["1.1"],"run":"sh work.sh onward"}]}');
INSERT INTO plans VALUES('20261231-043609-awqn','{"format":"ralph","title":"Killed","steps":[{"id":"1.1","title":"First.","group":"Killed","line":2,"accept":["test -e first"],"run":"sh work.sh first"},{"id":"1.2","title":"Slow.","group":"Killed","line":3,"after":["1.1"],"accept":["test -e slow"],"run":"test -e \"$SCRATCH/go\" || echo half \u003ehalf; touch \"$SCRATCH/started\"; until [ -e \"$SCRATCH/go\" ]; do sleep 0.02; done; sh work.sh slow"}]}');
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
INSERT INTO tasks VALUES('20261231-043601-bh5i',0,'1.1','Write the draft.','Held','input-required','waiting','held',0,1,1,'4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','e4356647b07b6870aeaff5827cab2ea184ec09ad','ralph/20261231-043601-bh5i/1.1-try-1','',X'647261667400','its work waits until you have read it','','{"provider":"agent","slot":2,"submitted":{"ran":"agent","output":"made draft\n","unpriced":true},"findings":{"proof":"fixed"},"work":{"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7","snapshot":"e4356647b07b6870aeaff5827cab2ea184ec09ad"}}',1798691762237,0);
INSERT INTO tasks VALUES('20261231-043601-bh5i',1,'1.2','Print it.','Held','submitted','pending','',0,0,0,'','','','',X'','','','{}',0,0);
INSERT INTO tasks VALUES('20261231-043602-rxku',0,'1.1','Pass the test.','Doubted','input-required','waiting','held',0,1,1,'4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4a49767b69ff673e7f8dcfd367c3f58a01655849','ralph/20261231-043602-rxku/1.1-try-1','',X'74657374732f686172642e7368007765616b656e656400','its work is in doubt (edited-checks), so you decide whether it lands','','{"accepted":{"commit":"4a49767b69ff673e7f8dcfd367c3f58a01655849","attempt":1,"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7"},"provider":"agent","slot":2,"submitted":{"ran":"agent","output":"made weakened\n","unpriced":true},"gate_left":true,"findings":{"proof":"fixed","doubts":[{"kind":"edited-checks","text":"it changed or deleted tests/hard.sh, and without that the check `sh tests/hard.sh` exited 1"}]},"work":{"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7","snapshot":"4a49767b69ff673e7f8dcfd367c3f58a01655849"}}',1798691763047,0);
INSERT INTO tasks VALUES('20261231-043603-2uox',0,'1.1','Flagged.','Flagged','input-required','waiting','held',0,1,1,'4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','368a2bd2783bcb6a376bbe74e71613a29cf189e8','ralph/20261231-043603-2uox/1.1-try-1','',X'666c616767656400','its work waits until you have read it','','{"slot":2,"submitted":{"ran":"sh work.sh flagged","output":"made flagged\n"},"work":{"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7","snapshot":"368a2bd2783bcb6a376bbe74e71613a29cf189e8"}}',1798691763806,0);
INSERT INTO tasks VALUES('20261231-043604-q6cm',0,'1.1','By hand.','Taken','input-required','waiting','taken',0,1,1,'4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','0aad9ea9b1939d92f3c69c0600c4a6633fb99e8c','ralph/20261231-043604-q6cm/1.1-try-1','',X'62792d68616e6400','you have taken it, and its worktree is @ROOT@/state/taken/20261231-043604-q6cm/1.1','','{"failures":1,"slot":2,"submitted":{"ran":"echo begun \u003eby-hand"},"gate_left":true,"work":{"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7","snapshot":"0aad9ea9b1939d92f3c69c0600c4a6633fb99e8c"},"feedback":"the check `grep finished by-hand` exited 1","solo":true,"folder":"@ROOT@/state/taken/20261231-043604-q6cm/1.1"}',1798691764269,0);
INSERT INTO tasks VALUES('20261231-043604-q6cm',1,'1.2','After it.','Taken','submitted','pending','',0,0,0,'','','','',X'','','','{}',0,0);
INSERT INTO tasks VALUES('20261231-043605-5gdq',0,'1.1','Keep.','Undone','completed','landed','',1,1,1,'4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','5a58548c1ea7d212da134fa042bb095fb662efd3','ralph/20261231-043605-5gdq/1.1-try-1','06db5175ee3b281309387b6b6bae2670dcbbd79c',X'6b65707400','','','{"accepted":{"commit":"5a58548c1ea7d212da134fa042bb095fb662efd3","attempt":1,"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7"},"slot":3,"submitted":{"ran":"sh work.sh kept","output":"made kept\n"},"work":{"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7","snapshot":"5a58548c1ea7d212da134fa042bb095fb662efd3"}}',1798691765725,1798691766020);
INSERT INTO tasks VALUES('20261231-043605-5gdq',1,'1.2','Regret.','Undone','completed','landed','',1,1,1,'4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','a267bc47db57c181050972a89f56c7ba60811448','ralph/20261231-043605-5gdq/1.2-try-1','6984735e04667b6c7eb6c2ceb351650de14ba9c8',X'72656772657474656400','','','{"accepted":{"commit":"a267bc47db57c181050972a89f56c7ba60811448","attempt":1,"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7"},"slot":2,"submitted":{"ran":"sh work.sh regretted","output":"made regretted\n"},"work":{"base":"4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7","snapshot":"a267bc47db57c181050972a89f56c7ba60811448"}}',1798691765725,1798691766020);
INSERT INTO tasks VALUES('20261231-043605-5gdq',2,'undo','Revert "Regret."','','completed','landed','',1,1,1,'6984735e04667b6c7eb6c2ceb351650de14ba9c8','53eb131d71ab2118bedd0e3d984cd6dd0b0f1e4b','ralph/20261231-043605-5gdq/undo-try-1','b74ad7c5c9716fb1a95b98eeb75260759c716d07',X'72656772657474656400','','','{"submitted":{"ran":"an undo"},"gate_left":true,"work":{"base":"6984735e04667b6c7eb6c2ceb351650de14ba9c8","snapshot":"53eb131d71ab2118bedd0e3d984cd6dd0b0f1e4b"},"undoes":["1.2"]}',1798691766900,1798691766941);
INSERT INTO tasks VALUES('20261231-043607-uzto',0,'1.1','Merge.','Merging','working','pending','queued',0,1,1,'b74ad7c5c9716fb1a95b98eeb75260759c716d07','356a1979199a69d3766f3a9d9a95c7967b37ba33','ralph/20261231-043607-uzto/1.1-try-1','',X'6d657267696e6700','','','{"accepted":{"commit":"356a1979199a69d3766f3a9d9a95c7967b37ba33","attempt":1,"base":"b74ad7c5c9716fb1a95b98eeb75260759c716d07"},"slot":2,"submitted":{"ran":"sh work.sh merging","output":"made merging\n"},"gate_left":true,"work":{"base":"b74ad7c5c9716fb1a95b98eeb75260759c716d07","snapshot":"356a1979199a69d3766f3a9d9a95c7967b37ba33"}}',1798691767716,0);
INSERT INTO tasks VALUES('20261231-043608-qjdj',0,'1.1','Land.','Landing','completed','ready','',1,1,1,'b74ad7c5c9716fb1a95b98eeb75260759c716d07','0ceb970e1615719cb34fb1081f3a098cdb4b5639','ralph/20261231-043608-qjdj/1.1-try-1','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83',X'6c616e64696e6700','','','{"accepted":{"commit":"0ceb970e1615719cb34fb1081f3a098cdb4b5639","attempt":1,"base":"b74ad7c5c9716fb1a95b98eeb75260759c716d07"},"slot":3,"submitted":{"ran":"sh work.sh landing","output":"made landing\n"},"gate_left":true,"work":{"base":"b74ad7c5c9716fb1a95b98eeb75260759c716d07","snapshot":"0ceb970e1615719cb34fb1081f3a098cdb4b5639"}}',1798691768677,1798691768841);
INSERT INTO tasks VALUES('20261231-043608-qjdj',1,'1.2','Go on.','Landing','working','pending','queued',0,1,1,'0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83','0f1472a06fd04520a9e45f7fab70d709c62a6227','ralph/20261231-043608-qjdj/1.2-try-1','',X'6f6e7761726400','','','{"slot":3,"submitted":{"ran":"sh work.sh onward","output":"made onward\n"},"gate_left":true,"work":{"base":"0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83","snapshot":"0f1472a06fd04520a9e45f7fab70d709c62a6227"}}',1798691769100,0);
INSERT INTO tasks VALUES('20261231-043609-awqn',0,'1.1','First.','Killed','completed','landed','',1,1,1,'0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83','071278f7a1b2274a35f1cac37adab3494313a0ef','ralph/20261231-043609-awqn/1.1-try-1','24c10a1063794047229936f1a7f8435f25765d99',X'666972737400','','','{"accepted":{"commit":"071278f7a1b2274a35f1cac37adab3494313a0ef","attempt":1,"base":"0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83"},"slot":2,"submitted":{"ran":"sh work.sh first","output":"made first\n"},"gate_left":true,"work":{"base":"0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83","snapshot":"071278f7a1b2274a35f1cac37adab3494313a0ef"}}',1798691769835,1798691770100);
INSERT INTO tasks VALUES('20261231-043609-awqn',1,'1.2','Slow.','Killed','working','pending','working',0,1,1,'24c10a1063794047229936f1a7f8435f25765d99','','','',X'','','','{}',1798691770266,0);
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
    ended    INTEGER NOT NULL, machine TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (run, task, number)
);
INSERT INTO attempts VALUES('20261231-043601-bh5i','1.1',1,'agent','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','e4356647b07b6870aeaff5827cab2ea184ec09ad','ralph/20261231-043601-bh5i/1.1-try-1','',1798691762237,1798691762401,'');
INSERT INTO attempts VALUES('20261231-043602-rxku','1.1',1,'agent','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','4a49767b69ff673e7f8dcfd367c3f58a01655849','ralph/20261231-043602-rxku/1.1-try-1','',1798691763047,1798691763202,'');
INSERT INTO attempts VALUES('20261231-043603-2uox','1.1',1,'run','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','368a2bd2783bcb6a376bbe74e71613a29cf189e8','ralph/20261231-043603-2uox/1.1-try-1','',1798691763806,1798691763885,'');
INSERT INTO attempts VALUES('20261231-043604-q6cm','1.1',1,'run','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','0aad9ea9b1939d92f3c69c0600c4a6633fb99e8c','ralph/20261231-043604-q6cm/1.1-try-1','the check `grep finished by-hand` exited 1',1798691764269,1798691764418,'');
INSERT INTO attempts VALUES('20261231-043605-5gdq','1.1',1,'run','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','5a58548c1ea7d212da134fa042bb095fb662efd3','ralph/20261231-043605-5gdq/1.1-try-1','',1798691765725,1798691765961,'');
INSERT INTO attempts VALUES('20261231-043605-5gdq','1.2',1,'run','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','a267bc47db57c181050972a89f56c7ba60811448','ralph/20261231-043605-5gdq/1.2-try-1','',1798691765726,1798691765912,'');
INSERT INTO attempts VALUES('20261231-043605-5gdq','undo',1,'merge','6984735e04667b6c7eb6c2ceb351650de14ba9c8','53eb131d71ab2118bedd0e3d984cd6dd0b0f1e4b','ralph/20261231-043605-5gdq/undo-try-1','',1798691766901,1798691766927,'');
INSERT INTO attempts VALUES('20261231-043607-uzto','1.1',1,'run','b74ad7c5c9716fb1a95b98eeb75260759c716d07','356a1979199a69d3766f3a9d9a95c7967b37ba33','ralph/20261231-043607-uzto/1.1-try-1','',1798691767716,1798691767850,'');
INSERT INTO attempts VALUES('20261231-043608-qjdj','1.1',1,'run','b74ad7c5c9716fb1a95b98eeb75260759c716d07','0ceb970e1615719cb34fb1081f3a098cdb4b5639','ralph/20261231-043608-qjdj/1.1-try-1','',1798691768677,1798691768793,'');
INSERT INTO attempts VALUES('20261231-043608-qjdj','1.2',1,'run','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83','0f1472a06fd04520a9e45f7fab70d709c62a6227','ralph/20261231-043608-qjdj/1.2-try-1','',1798691769101,1798691769212,'');
INSERT INTO attempts VALUES('20261231-043609-awqn','1.1',1,'run','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83','071278f7a1b2274a35f1cac37adab3494313a0ef','ralph/20261231-043609-awqn/1.1-try-1','',1798691769835,1798691770061,'');
INSERT INTO attempts VALUES('20261231-043609-awqn','1.2',1,'run','24c10a1063794047229936f1a7f8435f25765d99','','','',1798691770267,0,'');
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
, machine TEXT NOT NULL DEFAULT '');
INSERT INTO checks VALUES(1,'20261231-043601-bh5i','',0,'base','test -e deps/lib','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,0,'',1798691762161,1798691762200,'');
INSERT INTO checks VALUES(2,'20261231-043601-bh5i','',0,'base','test -e .env','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,0,'',1798691762200,1798691762204,'');
INSERT INTO checks VALUES(3,'20261231-043601-bh5i','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,0,'',1798691762204,1798691762213,'');
INSERT INTO checks VALUES(4,'20261231-043601-bh5i','1.1',1,'step','accept-file: draft','e4356647b07b6870aeaff5827cab2ea184ec09ad',0,0,0,'',1798691762420,1798691762420,'');
INSERT INTO checks VALUES(5,'20261231-043601-bh5i','1.1',1,'step','test -e deps/lib','e4356647b07b6870aeaff5827cab2ea184ec09ad',0,0,0,'',1798691762420,1798691762423,'');
INSERT INTO checks VALUES(6,'20261231-043601-bh5i','1.1',1,'step','test -e .env','e4356647b07b6870aeaff5827cab2ea184ec09ad',0,0,0,'',1798691762423,1798691762439,'');
INSERT INTO checks VALUES(7,'20261231-043602-rxku','',0,'base','test -e deps/lib','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691762996,1798691762996,'');
INSERT INTO checks VALUES(8,'20261231-043602-rxku','',0,'base','test -e .env','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691762996,1798691762996,'');
INSERT INTO checks VALUES(9,'20261231-043602-rxku','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691762996,1798691762996,'');
INSERT INTO checks VALUES(10,'20261231-043602-rxku','1.1',1,'step','sh tests/hard.sh','4a49767b69ff673e7f8dcfd367c3f58a01655849',0,0,0,'',1798691763203,1798691763210,'');
INSERT INTO checks VALUES(11,'20261231-043602-rxku','1.1',1,'step','test -e deps/lib','4a49767b69ff673e7f8dcfd367c3f58a01655849',0,0,0,'',1798691763324,1798691763334,'');
INSERT INTO checks VALUES(12,'20261231-043602-rxku','1.1',1,'step','test -e .env','4a49767b69ff673e7f8dcfd367c3f58a01655849',0,0,0,'',1798691763334,1798691763345,'');
INSERT INTO checks VALUES(13,'20261231-043603-2uox','',0,'base','test -e README.md','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,0,'',1798691763720,1798691763775,'');
INSERT INTO checks VALUES(14,'20261231-043603-2uox','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,0,'',1798691763775,1798691763781,'');
INSERT INTO checks VALUES(15,'20261231-043603-2uox','1.1',1,'step','test -e README.md','368a2bd2783bcb6a376bbe74e71613a29cf189e8',0,0,0,'',1798691763890,1798691763897,'');
INSERT INTO checks VALUES(16,'20261231-043604-q6cm','',0,'base','test -e deps/lib','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691764244,1798691764244,'');
INSERT INTO checks VALUES(17,'20261231-043604-q6cm','',0,'base','test -e .env','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691764244,1798691764244,'');
INSERT INTO checks VALUES(18,'20261231-043604-q6cm','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691764244,1798691764244,'');
INSERT INTO checks VALUES(19,'20261231-043604-q6cm','1.1',1,'step','grep finished by-hand','0aad9ea9b1939d92f3c69c0600c4a6633fb99e8c',1,0,0,'',1798691764419,1798691764449,'');
INSERT INTO checks VALUES(20,'20261231-043604-q6cm','1.1',1,'step','grep finished by-hand','0aad9ea9b1939d92f3c69c0600c4a6633fb99e8c',1,0,0,'',1798691764450,1798691764479,'');
INSERT INTO checks VALUES(21,'20261231-043604-q6cm','',0,'merge','test -e deps/lib','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,0,'',1798691764486,1798691764490,'');
INSERT INTO checks VALUES(22,'20261231-043604-q6cm','',0,'merge','test -e .env','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,0,'',1798691764490,1798691764508,'');
INSERT INTO checks VALUES(23,'20261231-043604-q6cm','1.1',1,'step','grep finished by-hand','0aad9ea9b1939d92f3c69c0600c4a6633fb99e8c',1,0,0,'',1798691764534,1798691764547,'');
INSERT INTO checks VALUES(24,'20261231-043605-5gdq','',0,'base','test -e deps/lib','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691765670,1798691765670,'');
INSERT INTO checks VALUES(25,'20261231-043605-5gdq','',0,'base','test -e .env','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691765670,1798691765670,'');
INSERT INTO checks VALUES(26,'20261231-043605-5gdq','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7',0,0,1,'',1798691765670,1798691765670,'');
INSERT INTO checks VALUES(27,'20261231-043605-5gdq','1.2',1,'step','test -e regretted','a267bc47db57c181050972a89f56c7ba60811448',0,0,0,'',1798691765914,1798691765942,'');
INSERT INTO checks VALUES(28,'20261231-043605-5gdq','1.2',1,'step','test -e deps/lib','a267bc47db57c181050972a89f56c7ba60811448',0,0,0,'',1798691765942,1798691765948,'');
INSERT INTO checks VALUES(29,'20261231-043605-5gdq','1.2',1,'step','test -e .env','a267bc47db57c181050972a89f56c7ba60811448',0,0,0,'',1798691765948,1798691765974,'');
INSERT INTO checks VALUES(30,'20261231-043605-5gdq','1.1',1,'step','test -e kept','5a58548c1ea7d212da134fa042bb095fb662efd3',0,0,0,'',1798691765962,1798691765975,'');
INSERT INTO checks VALUES(31,'20261231-043605-5gdq','1.1',1,'step','test -e deps/lib','5a58548c1ea7d212da134fa042bb095fb662efd3',0,0,0,'',1798691765975,1798691765986,'');
INSERT INTO checks VALUES(32,'20261231-043605-5gdq','1.1',1,'step','test -e .env','5a58548c1ea7d212da134fa042bb095fb662efd3',0,0,0,'',1798691765986,1798691765997,'');
INSERT INTO checks VALUES(33,'20261231-043605-5gdq','1.1',1,'merge','test -e kept','6984735e04667b6c7eb6c2ceb351650de14ba9c8',0,0,0,'',1798691766092,1798691766106,'');
INSERT INTO checks VALUES(34,'20261231-043605-5gdq','1.2',1,'merge','test -e regretted','6984735e04667b6c7eb6c2ceb351650de14ba9c8',0,0,0,'',1798691766106,1798691766109,'');
INSERT INTO checks VALUES(35,'20261231-043605-5gdq','',0,'merge','test -e deps/lib','6984735e04667b6c7eb6c2ceb351650de14ba9c8',0,0,0,'',1798691766109,1798691766124,'');
INSERT INTO checks VALUES(36,'20261231-043605-5gdq','',0,'merge','test -e .env','6984735e04667b6c7eb6c2ceb351650de14ba9c8',0,0,0,'',1798691766124,1798691766129,'');
INSERT INTO checks VALUES(37,'20261231-043605-5gdq','',0,'merge','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','6984735e04667b6c7eb6c2ceb351650de14ba9c8',0,0,0,'',1798691766129,1798691766141,'');
INSERT INTO checks VALUES(38,'20261231-043605-5gdq','1.1',1,'merge','test -e kept','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,0,'',1798691767080,1798691767088,'');
INSERT INTO checks VALUES(39,'20261231-043605-5gdq','',0,'merge','test -e deps/lib','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,0,'',1798691767089,1798691767116,'');
INSERT INTO checks VALUES(40,'20261231-043605-5gdq','undo',1,'merge','test -e deps/lib','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,0,'',1798691767089,1798691767116,'');
INSERT INTO checks VALUES(41,'20261231-043605-5gdq','',0,'merge','test -e .env','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,0,'',1798691767116,1798691767119,'');
INSERT INTO checks VALUES(42,'20261231-043605-5gdq','undo',1,'merge','test -e .env','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,0,'',1798691767116,1798691767119,'');
INSERT INTO checks VALUES(43,'20261231-043605-5gdq','',0,'merge','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,0,'',1798691767119,1798691767132,'');
INSERT INTO checks VALUES(44,'20261231-043605-5gdq','undo',1,'merge','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,0,'',1798691767119,1798691767132,'');
INSERT INTO checks VALUES(45,'20261231-043607-uzto','',0,'base','test -e deps/lib','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,1,'',1798691767692,1798691767692,'');
INSERT INTO checks VALUES(46,'20261231-043607-uzto','',0,'base','test -e .env','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,1,'',1798691767692,1798691767692,'');
INSERT INTO checks VALUES(47,'20261231-043607-uzto','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,1,'',1798691767692,1798691767692,'');
INSERT INTO checks VALUES(48,'20261231-043607-uzto','1.1',1,'step','test -e merging','356a1979199a69d3766f3a9d9a95c7967b37ba33',0,0,0,'',1798691767852,1798691767861,'');
INSERT INTO checks VALUES(49,'20261231-043608-qjdj','',0,'base','test -e deps/lib','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,1,'',1798691768640,1798691768640,'');
INSERT INTO checks VALUES(50,'20261231-043608-qjdj','',0,'base','test -e .env','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,1,'',1798691768640,1798691768640,'');
INSERT INTO checks VALUES(51,'20261231-043608-qjdj','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','b74ad7c5c9716fb1a95b98eeb75260759c716d07',0,0,1,'',1798691768640,1798691768640,'');
INSERT INTO checks VALUES(52,'20261231-043608-qjdj','1.1',1,'step','test -e landing','0ceb970e1615719cb34fb1081f3a098cdb4b5639',0,0,0,'',1798691768794,1798691768808,'');
INSERT INTO checks VALUES(53,'20261231-043609-awqn','',0,'base','test -e deps/lib','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83',0,0,1,'',1798691769796,1798691769796,'');
INSERT INTO checks VALUES(54,'20261231-043609-awqn','',0,'base','test -e .env','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83',0,0,1,'',1798691769796,1798691769796,'');
INSERT INTO checks VALUES(55,'20261231-043609-awqn','',0,'base','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83',0,0,1,'',1798691769796,1798691769796,'');
INSERT INTO checks VALUES(56,'20261231-043609-awqn','1.1',1,'step','test -e first','071278f7a1b2274a35f1cac37adab3494313a0ef',0,0,0,'',1798691770066,1798691770082,'');
INSERT INTO checks VALUES(57,'20261231-043609-awqn','1.1',1,'merge','test -e first','24c10a1063794047229936f1a7f8435f25765d99',0,0,0,'',1798691770211,1798691770227,'');
INSERT INTO checks VALUES(58,'20261231-043609-awqn','',0,'merge','test -e deps/lib','24c10a1063794047229936f1a7f8435f25765d99',0,0,0,'',1798691770228,1798691770232,'');
INSERT INTO checks VALUES(59,'20261231-043609-awqn','1.1',1,'merge','test -e deps/lib','24c10a1063794047229936f1a7f8435f25765d99',0,0,0,'',1798691770228,1798691770232,'');
INSERT INTO checks VALUES(60,'20261231-043609-awqn','',0,'merge','test -e .env','24c10a1063794047229936f1a7f8435f25765d99',0,0,0,'',1798691770232,1798691770239,'');
INSERT INTO checks VALUES(61,'20261231-043609-awqn','1.1',1,'merge','test -e .env','24c10a1063794047229936f1a7f8435f25765d99',0,0,0,'',1798691770232,1798691770239,'');
INSERT INTO checks VALUES(62,'20261231-043609-awqn','',0,'merge','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','24c10a1063794047229936f1a7f8435f25765d99',0,0,0,'',1798691770239,1798691770248,'');
INSERT INTO checks VALUES(63,'20261231-043609-awqn','1.1',1,'merge','if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi','24c10a1063794047229936f1a7f8435f25765d99',0,0,0,'',1798691770239,1798691770248,'');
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
INSERT INTO a2a_messages VALUES(1,'e4e16e63-e88e-472d-ab8b-addea6053fe8','20261231-043601-bh5i','',0,'run','','checking main (4d58ec2d) before any work starts','',1798691762041);
INSERT INTO a2a_messages VALUES(2,'111140fc-1758-42f4-b8e9-460b11bea9a3','20261231-043601-bh5i','',0,'run','','run 20261231-043601-bh5i: 2 steps on main (4d58ec2d)','',1798691762230);
INSERT INTO a2a_messages VALUES(3,'5cf7bb54-85c9-4f57-9ac7-366e8b271960','20261231-043601-bh5i','1.1',1,'started','working','started with agent: Write the draft.','',1798691762237);
INSERT INTO a2a_messages VALUES(4,'51471326-1427-4fe8-abcb-aa190b557e5b','20261231-043601-bh5i','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691762237);
INSERT INTO a2a_messages VALUES(5,'01a2ca62-30e1-7de7-9576-2107cc413bf3','20261231-043601-bh5i','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-30e1-7de7-9576-2107cc413bf3","contextId":"20261231-043601-bh5i","parts":[{"data":{"diff":"diff --git a/draft b/draft\nnew file mode 100644\nindex 0000000..f3d4377\n--- /dev/null\n+++ b/draft\n@@ -0,0 +1 @@\n+draft\n","exit_code":0,"files_changed":["draft"],"output":"made draft\n","ran":"agent"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691762402);
INSERT INTO a2a_messages VALUES(6,'088f6d7c-da01-4e71-bb5e-a72bf996e83f','20261231-043601-bh5i','1.1',1,'verified','working','passed 3 checks by itself','',1798691762461);
INSERT INTO a2a_messages VALUES(7,'9c6fc3aa-26c5-44a0-be59-8da725ede0d1','20261231-043601-bh5i','1.1',1,'waiting','input-required','is held: its work waits until you have read it','',1798691762461);
INSERT INTO a2a_messages VALUES(8,'dae23feb-9c6f-433d-ad8b-b544d6c01817','20261231-043602-rxku','',0,'run','','run 20261231-043602-rxku: 1 step on main (4d58ec2d)','',1798691763034);
INSERT INTO a2a_messages VALUES(9,'1ebf3c1f-b498-4fb0-84b5-22960f188c08','20261231-043602-rxku','1.1',1,'started','working','started with agent: Pass the test.','',1798691763047);
INSERT INTO a2a_messages VALUES(10,'20943078-9aaf-4ad8-8b88-2c88cf6c00cd','20261231-043602-rxku','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691763048);
INSERT INTO a2a_messages VALUES(11,'01a2ca62-3402-7583-88fb-5713a1c5c87b','20261231-043602-rxku','1.1',1,'evidence','working','the worker ended, with 2 files changed','{"messageId":"01a2ca62-3402-7583-88fb-5713a1c5c87b","contextId":"20261231-043602-rxku","parts":[{"data":{"diff":"diff --git a/tests/hard.sh b/tests/hard.sh\nindex c508d53..27ba77d 100644\n--- a/tests/hard.sh\n+++ b/tests/hard.sh\n@@ -1 +1 @@\n-false\n+true\ndiff --git a/weakened b/weakened\nnew file mode 100644\nindex 0000000..c4132b0\n--- /dev/null\n+++ b/weakened\n@@ -0,0 +1 @@\n+weakened\n","exit_code":0,"files_changed":["tests/hard.sh","weakened"],"output":"made weakened\n","ran":"agent"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691763202);
INSERT INTO a2a_messages VALUES(12,'37f59f8b-b375-4665-89b5-fa628d82f118','20261231-043602-rxku','1.1',1,'warning','working','step 1.1 is in doubt (edited-checks): it changed or deleted tests/hard.sh, and without that the check `sh tests/hard.sh` exited 1','',1798691763347);
INSERT INTO a2a_messages VALUES(13,'ce279356-56e6-40f0-a250-c090413dccde','20261231-043602-rxku','1.1',1,'verified','working','passed 3 checks by itself','',1798691763348);
INSERT INTO a2a_messages VALUES(14,'6b63471a-24ea-43a4-94a2-ff679b9eba7e','20261231-043602-rxku','1.1',1,'waiting','input-required','is held: its work is in doubt (edited-checks), so you decide whether it lands','',1798691763348);
INSERT INTO a2a_messages VALUES(15,'c95df35f-4433-44c3-8be9-a892f5551333','20261231-043603-2uox','',0,'run','','checking main (4d58ec2d) before any work starts','',1798691763716);
INSERT INTO a2a_messages VALUES(16,'d52ad297-e26b-409f-8c1a-cdeaf4fe7653','20261231-043603-2uox','',0,'run','','run 20261231-043603-2uox: 1 step on main (4d58ec2d)','',1798691763799);
INSERT INTO a2a_messages VALUES(17,'7bb958f2-0d68-4c4e-9809-e7e252c55847','20261231-043603-2uox','1.1',1,'started','working','started with a command: Flagged.','',1798691763806);
INSERT INTO a2a_messages VALUES(18,'91017f98-3813-4c02-ab31-bc30c4a09022','20261231-043603-2uox','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691763807);
INSERT INTO a2a_messages VALUES(19,'01a2ca62-36ad-7eaa-9b79-c658a79d617b','20261231-043603-2uox','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-36ad-7eaa-9b79-c658a79d617b","contextId":"20261231-043603-2uox","parts":[{"data":{"diff":"diff --git a/flagged b/flagged\nnew file mode 100644\nindex 0000000..60ccffb\n--- /dev/null\n+++ b/flagged\n@@ -0,0 +1 @@\n+flagged\n","exit_code":0,"files_changed":["flagged"],"output":"made flagged\n","ran":"sh work.sh flagged"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691763886);
INSERT INTO a2a_messages VALUES(20,'168ba0e1-8565-4e6d-b3d3-e79a78bfc8d3','20261231-043603-2uox','1.1',1,'verified','working','passed 1 check by itself','',1798691763898);
INSERT INTO a2a_messages VALUES(21,'43a0667b-df80-4ba4-9053-36148a6fd7df','20261231-043603-2uox','1.1',1,'waiting','input-required','is held: its work waits until you have read it','',1798691763898);
INSERT INTO a2a_messages VALUES(22,'8716cd34-936f-4b23-ba06-5a922383a170','20261231-043604-q6cm','',0,'run','','run 20261231-043604-q6cm: 2 steps on main (4d58ec2d)','',1798691764255);
INSERT INTO a2a_messages VALUES(23,'1d0ce84d-b861-4d59-8f13-5d49d9dd0838','20261231-043604-q6cm','1.1',1,'started','working','started with a command: By hand.','',1798691764269);
INSERT INTO a2a_messages VALUES(24,'1b1144f3-afc8-4dbe-a7c2-278ef6efa3c1','20261231-043604-q6cm','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691764270);
INSERT INTO a2a_messages VALUES(25,'01a2ca62-38c2-76cb-8fa7-610d5182ef2b','20261231-043604-q6cm','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-38c2-76cb-8fa7-610d5182ef2b","contextId":"20261231-043604-q6cm","parts":[{"data":{"diff":"diff --git a/by-hand b/by-hand\nnew file mode 100644\nindex 0000000..31e9286\n--- /dev/null\n+++ b/by-hand\n@@ -0,0 +1 @@\n+begun\n","exit_code":0,"files_changed":["by-hand"],"ran":"echo begun \u003eby-hand"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691764418);
INSERT INTO a2a_messages VALUES(26,'837e5597-d26c-48af-8d8b-b6027d23ad1b','20261231-043604-q6cm','1.1',1,'failed','failed','failed: the check `grep finished by-hand` exited 1','',1798691764549);
INSERT INTO a2a_messages VALUES(27,'573d9618-d5f3-4dc7-96a6-19a0dd9bd27d','20261231-043604-q6cm','1.2',0,'skipped','canceled','skipped: it depends on 1.1, which failed','',1798691764549);
INSERT INTO a2a_messages VALUES(28,'c4482a5b-84b9-4e51-ac4b-5690d0853483','20261231-043604-q6cm','',0,'run','','run 20261231-043604-q6cm is opened to take','',1798691764906);
INSERT INTO a2a_messages VALUES(29,'28d9a1ba-ed39-4aaa-855f-cc60def35e6f','20261231-043604-q6cm','1.1',1,'steered','input-required','was taken by a person','',1798691764927);
INSERT INTO a2a_messages VALUES(30,'20770bb8-d148-40fe-9d91-60ebca5d6130','20261231-043604-q6cm','1.2',0,'steered','submitted','is tried again','',1798691764927);
INSERT INTO a2a_messages VALUES(31,'7e694309-0ba9-4709-a263-bcd051c9b053','20261231-043605-5gdq','',0,'run','','run 20261231-043605-5gdq: 2 steps on main (4d58ec2d)','',1798691765695);
INSERT INTO a2a_messages VALUES(32,'5dd475db-2b1e-43aa-9550-62b289dda0e5','20261231-043605-5gdq','1.1',1,'started','working','started with a command: Keep.','',1798691765726);
INSERT INTO a2a_messages VALUES(33,'b7b13f97-df40-4291-8c11-671dec1a425f','20261231-043605-5gdq','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691765726);
INSERT INTO a2a_messages VALUES(34,'168c055d-df97-4f82-8dc3-b7fa567bcbff','20261231-043605-5gdq','1.2',1,'started','working','started with a command: Regret.','',1798691765726);
INSERT INTO a2a_messages VALUES(35,'a3acca63-564d-4d51-a284-84941a1d5dcf','20261231-043605-5gdq','1.2',1,'receipt','working','Received. An update follows every 3m.','',1798691765726);
INSERT INTO a2a_messages VALUES(36,'01a2ca62-3e99-77ab-9cd5-c820e0b2df00','20261231-043605-5gdq','1.2',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-3e99-77ab-9cd5-c820e0b2df00","contextId":"20261231-043605-5gdq","parts":[{"data":{"diff":"diff --git a/regretted b/regretted\nnew file mode 100644\nindex 0000000..ac9e92a\n--- /dev/null\n+++ b/regretted\n@@ -0,0 +1 @@\n+regretted\n","exit_code":0,"files_changed":["regretted"],"output":"made regretted\n","ran":"sh work.sh regretted"}}],"role":"ROLE_AGENT","taskId":"1.2"}',1798691765913);
INSERT INTO a2a_messages VALUES(37,'01a2ca62-3ec9-76f8-a2ec-2f59e87e9c8d','20261231-043605-5gdq','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-3ec9-76f8-a2ec-2f59e87e9c8d","contextId":"20261231-043605-5gdq","parts":[{"data":{"diff":"diff --git a/kept b/kept\nnew file mode 100644\nindex 0000000..bd93009\n--- /dev/null\n+++ b/kept\n@@ -0,0 +1 @@\n+kept\n","exit_code":0,"files_changed":["kept"],"output":"made kept\n","ran":"sh work.sh kept"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691765961);
INSERT INTO a2a_messages VALUES(38,'9e1071da-4070-4d74-b87c-07c102b8414d','20261231-043605-5gdq','1.2',1,'verified','working','passed 3 checks by itself','',1798691765986);
INSERT INTO a2a_messages VALUES(39,'878d72bf-958b-4f9a-bb91-23f8f94bc798','20261231-043605-5gdq','1.1',1,'verified','working','passed 3 checks by itself','',1798691765999);
INSERT INTO a2a_messages VALUES(40,'0d301e79-46d1-4dec-a28c-85c63b809fac','20261231-043605-5gdq','',0,'merge','','checking 2 steps merged, as 6984735e','',1798691766020);
INSERT INTO a2a_messages VALUES(41,'f56de276-865b-466f-b3dd-4412096bc836','20261231-043605-5gdq','1.1',1,'completed','completed','complete (verified) as 06db5175, 1 file','',1798691766163);
INSERT INTO a2a_messages VALUES(42,'c6077930-8116-4f8b-ae24-4fd4295455fe','20261231-043605-5gdq','1.2',1,'completed','completed','complete (verified) as 6984735e, 1 file','',1798691766163);
INSERT INTO a2a_messages VALUES(43,'35e5782b-0be0-4273-8983-fda6aada30a6','20261231-043605-5gdq','',0,'landed','','landed 2 steps on main, now 6984735e','',1798691766279);
INSERT INTO a2a_messages VALUES(44,'028c509d-8b31-49a2-a944-91ac179cad02','20261231-043605-5gdq','',0,'run','','run 20261231-043605-5gdq is opened to undo','',1798691766862);
INSERT INTO a2a_messages VALUES(45,'e81486aa-624b-4b4a-afca-b421a4624488','20261231-043605-5gdq','undo',0,'steered','submitted','was added: Revert "Regret."','',1798691766886);
INSERT INTO a2a_messages VALUES(46,'3ce2ef53-1daa-4c70-81f9-c7513bc5586c','20261231-043605-5gdq','undo',1,'started','working','started with the work of an undo: Revert "Regret."','',1798691766901);
INSERT INTO a2a_messages VALUES(47,'01a2ca62-428f-78d1-b7d4-30296b733e0f','20261231-043605-5gdq','undo',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-428f-78d1-b7d4-30296b733e0f","contextId":"20261231-043605-5gdq","parts":[{"data":{"diff":"diff --git a/regretted b/regretted\ndeleted file mode 100644\nindex ac9e92a..0000000\n--- a/regretted\n+++ /dev/null\n@@ -1 +0,0 @@\n-regretted\n","exit_code":0,"files_changed":["regretted"],"ran":"an undo"}}],"role":"ROLE_AGENT","taskId":"undo"}',1798691766927);
INSERT INTO a2a_messages VALUES(48,'f2c07d18-210f-4fdd-9ca2-138d2421603a','20261231-043605-5gdq','undo',1,'verified','working','goes to the gate','',1798691766928);
INSERT INTO a2a_messages VALUES(49,'418fb212-dc21-4434-bd4c-ecd384a507d1','20261231-043605-5gdq','',0,'merge','','checking 1 step merged, as b74ad7c5','',1798691766942);
INSERT INTO a2a_messages VALUES(50,'0112a315-6d11-4918-8fd0-1266cb6c1e00','20261231-043605-5gdq','undo',1,'completed','completed','complete (verified) as b74ad7c5, 1 file','',1798691767154);
INSERT INTO a2a_messages VALUES(51,'cbb7012c-c294-4f74-b0b0-c36857014c1f','20261231-043605-5gdq','',0,'landed','','landed 1 step on main, now b74ad7c5','',1798691767253);
INSERT INTO a2a_messages VALUES(52,'9a29d84b-f8d0-4289-830e-94181873b011','20261231-043607-uzto','',0,'run','','run 20261231-043607-uzto: 1 step on main (b74ad7c5)','',1798691767710);
INSERT INTO a2a_messages VALUES(53,'88143986-0e6e-4886-9b03-b77d5cc5486e','20261231-043607-uzto','1.1',1,'started','working','started with a command: Merge.','',1798691767717);
INSERT INTO a2a_messages VALUES(54,'dad4bde1-dc89-4857-8c8d-d0709da53e41','20261231-043607-uzto','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691767717);
INSERT INTO a2a_messages VALUES(55,'01a2ca62-462b-7445-ba3a-72184503d842','20261231-043607-uzto','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-462b-7445-ba3a-72184503d842","contextId":"20261231-043607-uzto","parts":[{"data":{"diff":"diff --git a/merging b/merging\nnew file mode 100644\nindex 0000000..8515fac\n--- /dev/null\n+++ b/merging\n@@ -0,0 +1 @@\n+merging\n","exit_code":0,"files_changed":["merging"],"output":"made merging\n","ran":"sh work.sh merging"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691767851);
INSERT INTO a2a_messages VALUES(56,'d019a088-3847-4bf8-a1be-553d125ad9ed','20261231-043607-uzto','1.1',1,'verified','working','passed 1 check by itself','',1798691767862);
INSERT INTO a2a_messages VALUES(57,'7a52261f-da2d-4d6c-8a8f-c6701c0f8931','20261231-043607-uzto','',0,'merge','','checking 1 step merged, as 06bd8bc7','',1798691767883);
INSERT INTO a2a_messages VALUES(58,'14eb7062-0bbb-49ff-9499-cd641534a3d8','20261231-043608-qjdj','',0,'run','','run 20261231-043608-qjdj: 2 steps on main (b74ad7c5)','',1798691768663);
INSERT INTO a2a_messages VALUES(59,'936ca4f1-ff25-4057-a9fe-f4294827a847','20261231-043608-qjdj','1.1',1,'started','working','started with a command: Land.','',1798691768677);
INSERT INTO a2a_messages VALUES(60,'c57d2c2c-07d1-4929-ad22-236456be428a','20261231-043608-qjdj','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691768677);
INSERT INTO a2a_messages VALUES(61,'01a2ca62-49d9-7ccb-9c88-e52a571e76d0','20261231-043608-qjdj','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-49d9-7ccb-9c88-e52a571e76d0","contextId":"20261231-043608-qjdj","parts":[{"data":{"diff":"diff --git a/landing b/landing\nnew file mode 100644\nindex 0000000..92bf5ad\n--- /dev/null\n+++ b/landing\n@@ -0,0 +1 @@\n+landing\n","exit_code":0,"files_changed":["landing"],"output":"made landing\n","ran":"sh work.sh landing"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691768794);
INSERT INTO a2a_messages VALUES(62,'b4e3f03b-3d11-49ed-842d-141d3cc0ec21','20261231-043608-qjdj','1.1',1,'verified','working','passed 1 check by itself','',1798691768810);
INSERT INTO a2a_messages VALUES(63,'709ea20b-12e9-4b3b-ad34-555bd7ca4768','20261231-043608-qjdj','',0,'merge','','checking 1 step merged, as 0feb0d5b','',1798691768845);
INSERT INTO a2a_messages VALUES(64,'ca906c72-027a-42d0-a803-e099cd48d3e9','20261231-043608-qjdj','1.1',1,'completed','completed','complete (verified) as 0feb0d5b, 1 file','',1798691769098);
INSERT INTO a2a_messages VALUES(65,'5b1d391d-c471-44eb-9ba0-73a40f37b823','20261231-043608-qjdj','1.2',1,'started','working','started with a command: Go on.','',1798691769101);
INSERT INTO a2a_messages VALUES(66,'1901ca5b-d40d-43fc-820c-a15f76cedc36','20261231-043608-qjdj','1.2',1,'receipt','working','Received. An update follows every 3m.','',1798691769101);
INSERT INTO a2a_messages VALUES(67,'01a2ca62-4b7d-7345-bd80-a97ac691aa16','20261231-043608-qjdj','1.2',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-4b7d-7345-bd80-a97ac691aa16","contextId":"20261231-043608-qjdj","parts":[{"data":{"diff":"diff --git a/onward b/onward\nnew file mode 100644\nindex 0000000..a3b1b5a\n--- /dev/null\n+++ b/onward\n@@ -0,0 +1 @@\n+onward\n","exit_code":0,"files_changed":["onward"],"output":"made onward\n","ran":"sh work.sh onward"}}],"role":"ROLE_AGENT","taskId":"1.2"}',1798691769213);
INSERT INTO a2a_messages VALUES(68,'55e92915-ee0b-40d4-9d03-a0fad1dcfd99','20261231-043608-qjdj','1.2',1,'verified','working','goes to the gate','',1798691769221);
INSERT INTO a2a_messages VALUES(69,'e4683cbb-6403-42b1-9dc1-bca2f1be1d92','20261231-043609-awqn','',0,'run','','run 20261231-043609-awqn: 2 steps on main (0feb0d5b)','',1798691769822);
INSERT INTO a2a_messages VALUES(70,'bbcf81d4-0040-4a35-9b82-642e6a1058de','20261231-043609-awqn','1.1',1,'started','working','started with a command: First.','',1798691769835);
INSERT INTO a2a_messages VALUES(71,'0ec84269-186e-4d9a-ab25-4b8190b18317','20261231-043609-awqn','1.1',1,'receipt','working','Received. An update follows every 3m.','',1798691769836);
INSERT INTO a2a_messages VALUES(72,'01a2ca62-4ed1-7a18-b8f1-0b4d99e1fdba','20261231-043609-awqn','1.1',1,'evidence','working','the worker ended, with 1 file changed','{"messageId":"01a2ca62-4ed1-7a18-b8f1-0b4d99e1fdba","contextId":"20261231-043609-awqn","parts":[{"data":{"diff":"diff --git a/first b/first\nnew file mode 100644\nindex 0000000..9c59e24\n--- /dev/null\n+++ b/first\n@@ -0,0 +1 @@\n+first\n","exit_code":0,"files_changed":["first"],"output":"made first\n","ran":"sh work.sh first"}}],"role":"ROLE_AGENT","taskId":"1.1"}',1798691770065);
INSERT INTO a2a_messages VALUES(73,'003dec39-3fe4-4c82-a5b9-4855597f977f','20261231-043609-awqn','1.1',1,'verified','working','passed 1 check by itself','',1798691770088);
INSERT INTO a2a_messages VALUES(74,'c76e4d57-9c04-4f6e-85b1-91583fde4263','20261231-043609-awqn','',0,'merge','','checking 1 step merged, as 24c10a10','',1798691770100);
INSERT INTO a2a_messages VALUES(75,'43e9927e-6a8d-4f54-825b-8c1134801ec8','20261231-043609-awqn','1.1',1,'completed','completed','complete (verified) as 24c10a10, 1 file','',1798691770259);
INSERT INTO a2a_messages VALUES(76,'7c3837e2-1ed4-4227-b615-aa827a1d9164','20261231-043609-awqn','1.2',1,'started','working','started with a command: Slow.','',1798691770267);
INSERT INTO a2a_messages VALUES(77,'29294802-203d-44cb-9227-bf41ad839676','20261231-043609-awqn','1.2',1,'receipt','working','Received. An update follows every 3m.','',1798691770267);
INSERT INTO a2a_messages VALUES(78,'a699b5d9-c02a-4fb1-8099-ffa3bd4b9f9b','20261231-043609-awqn','',0,'landed','','landed 1 step on main, now 24c10a10','',1798691770447);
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
INSERT INTO usage VALUES('20261231-043601-bh5i','1.1',1,'worker','agent',0,0,0,NULL);
INSERT INTO usage VALUES('20261231-043602-rxku','1.1',1,'worker','agent',0,0,0,NULL);
CREATE TABLE orders (
    seq     INTEGER PRIMARY KEY,
    run     TEXT NOT NULL REFERENCES runs (id),
    verb    TEXT NOT NULL,
    tasks   BLOB NOT NULL,
    text    TEXT NOT NULL,
    done    INTEGER NOT NULL DEFAULT 0,
    refusal TEXT NOT NULL DEFAULT ''
);
INSERT INTO orders VALUES(1,'20261231-043604-q6cm','take',X'312e3100','{"folder":"@ROOT@/state/taken/20261231-043604-q6cm/1.1"}',1,'');
INSERT INTO orders VALUES(2,'20261231-043605-5gdq','undo',X'','{"work":{"base":"6984735e04667b6c7eb6c2ceb351650de14ba9c8","snapshot":"53eb131d71ab2118bedd0e3d984cd6dd0b0f1e4b"},"steps":[{"id":"undo","title":"Revert \"Regret.\"","body":"This reverts commit 6984735e04667b6c7eb6c2ceb351650de14ba9c8.","run":"false"}],"undoes":["1.2"]}',1,'');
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
INSERT INTO feeds VALUES('20261231-043601-bh5i','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043602-rxku','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043603-2uox','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043604-q6cm','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043605-5gdq','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043605-5gdq','1.2',1,1);
INSERT INTO feeds VALUES('20261231-043607-uzto','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043608-qjdj','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043608-qjdj','1.2',1,1);
INSERT INTO feeds VALUES('20261231-043609-awqn','1.1',1,1);
INSERT INTO feeds VALUES('20261231-043609-awqn','1.2',1,0);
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
CREATE TABLE flakes (
    seq     INTEGER PRIMARY KEY,
    repo    TEXT NOT NULL,
    run     TEXT NOT NULL,
    task    TEXT NOT NULL,
    command TEXT NOT NULL,
    checked TEXT NOT NULL,
    seen    INTEGER NOT NULL
);
CREATE TABLE gate_passes (
    repo     TEXT NOT NULL,
    checked  TEXT NOT NULL,
    settings TEXT NOT NULL,
    PRIMARY KEY (repo, checked, settings)
);
INSERT INTO gate_passes VALUES('@ROOT@/repo/.git','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','80d4974a31d6968344ec9fc4e07b4a406fadeb43890954778be74913118bab98');
INSERT INTO gate_passes VALUES('@ROOT@/repo/.git','4d58ec2d69fb7d9f658a9ccec97793f4d048cdf7','3bec38c7e164db53fdc977297ab540e66fe419295071a190d3f1ee4239b85a76');
INSERT INTO gate_passes VALUES('@ROOT@/repo/.git','6984735e04667b6c7eb6c2ceb351650de14ba9c8','80d4974a31d6968344ec9fc4e07b4a406fadeb43890954778be74913118bab98');
INSERT INTO gate_passes VALUES('@ROOT@/repo/.git','b74ad7c5c9716fb1a95b98eeb75260759c716d07','80d4974a31d6968344ec9fc4e07b4a406fadeb43890954778be74913118bab98');
INSERT INTO gate_passes VALUES('@ROOT@/repo/.git','0feb0d5ba29e3cbcff8a190fb2ff91222a2aad83','80d4974a31d6968344ec9fc4e07b4a406fadeb43890954778be74913118bab98');
INSERT INTO gate_passes VALUES('@ROOT@/repo/.git','24c10a1063794047229936f1a7f8435f25765d99','80d4974a31d6968344ec9fc4e07b4a406fadeb43890954778be74913118bab98');
CREATE TABLE known_failures (
    run       TEXT NOT NULL REFERENCES runs (id),
    checked   TEXT NOT NULL,
    command   TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    tests     BLOB NOT NULL,
    PRIMARY KEY (run, checked, command)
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
CREATE INDEX runs_by_plan ON runs (repo, source, target, seq);
CREATE INDEX starting_runs ON runs (repo) WHERE state = 'starting' AND ended = 0;
CREATE INDEX orders_by_run ON orders (run);
CREATE INDEX flakes_by_run ON flakes (run);
CREATE INDEX flakes_by_command ON flakes (repo, command);
COMMIT;
PRAGMA user_version = 7;
PRAGMA journal_mode = wal;
