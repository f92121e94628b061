-- SPDX-License-Identifier: GPL-2.0-or-later
-- The private tables of a recording. docs/recording.md describes them.
-- Plain SQL only: the sqlite3 of RHEL 7 (3.7.17) must be able to open the file.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);

-- The numbers of sensor/vocabulary.h, so that the views need no program.
CREATE TABLE words (list TEXT, id INTEGER, word TEXT, PRIMARY KEY (list, id));

-- The intervals, numbered from 1, in nanoseconds from the start of the recording.
CREATE TABLE ticks (
	id INTEGER PRIMARY KEY,
	start_ns INTEGER NOT NULL,
	end_ns INTEGER NOT NULL,
	end_wall_ns INTEGER NOT NULL
);

-- A NULL tid stands for several threads: of one process, unless pid is NULL too.
CREATE TABLE threads (
	id INTEGER PRIMARY KEY,
	pid INTEGER,
	tid INTEGER,
	comm TEXT,
	started_ns INTEGER, -- since boot
	role INTEGER NOT NULL,
	kernel INTEGER NOT NULL
);

CREATE TABLE resources (
	id INTEGER PRIMARY KEY,
	type TEXT NOT NULL,
	name TEXT NOT NULL,
	pid INTEGER NOT NULL, -- the process within which the name holds, or 0
	detail TEXT, -- learnt later, such as the ends of a pipe
	service TEXT, -- of a socket: the address of the serving end
	side INTEGER,
	disk INTEGER REFERENCES resources, -- of a file
	UNIQUE (type, name, pid)
);

CREATE TABLE state_rows (
	tick INTEGER NOT NULL,
	thread INTEGER NOT NULL,
	run_ns INTEGER NOT NULL,
	runqueue_ns INTEGER NOT NULL,
	sleep_ns INTEGER NOT NULL,
	block_ns INTEGER NOT NULL, -- includes iowait_ns
	iowait_ns INTEGER NOT NULL
);

CREATE TABLE wait_rows (
	tick INTEGER NOT NULL,
	thread INTEGER NOT NULL,
	state INTEGER NOT NULL,
	kind INTEGER NOT NULL,
	op INTEGER NOT NULL,
	resource INTEGER,
	waker INTEGER,
	how INTEGER NOT NULL,
	wait_ns INTEGER NOT NULL,
	count INTEGER NOT NULL
);

-- Whole intervals that a thread spent in one state, in place of a row for each.
-- Here and below, last_tick is NULL for "to the end of the recording".
CREATE TABLE spells (
	first_tick INTEGER NOT NULL,
	last_tick INTEGER,
	thread INTEGER NOT NULL,
	state INTEGER NOT NULL,
	kind INTEGER NOT NULL,
	op INTEGER NOT NULL,
	resource INTEGER,
	waker INTEGER,
	how INTEGER NOT NULL
);

CREATE TABLE cpu_rows (
	tick INTEGER NOT NULL,
	thread INTEGER NOT NULL,
	cpu INTEGER,
	holder INTEGER,
	wait_ns INTEGER NOT NULL,
	count INTEGER NOT NULL
);

CREATE TABLE wake_rows (
	tick INTEGER NOT NULL,
	thread INTEGER NOT NULL,
	kind INTEGER NOT NULL,
	resource INTEGER,
	count INTEGER NOT NULL
);

CREATE TABLE io_rows (
	tick INTEGER NOT NULL,
	thread INTEGER,
	disk INTEGER NOT NULL,
	op INTEGER NOT NULL,
	sectors INTEGER NOT NULL,
	requests INTEGER NOT NULL,
	latency_ns INTEGER NOT NULL,
	timed INTEGER NOT NULL -- the completions that latency_ns adds up
);

CREATE TABLE epoll_members (
	epoll INTEGER NOT NULL,
	resource INTEGER NOT NULL,
	first_tick INTEGER NOT NULL,
	last_tick INTEGER
);

-- Each cgroup with a CPU controller that a process is in, or below.
CREATE TABLE quota_members (cgroup INTEGER NOT NULL, pid INTEGER NOT NULL);

CREATE TABLE throttle_rows (
	tick INTEGER NOT NULL,
	cgroup INTEGER NOT NULL,
	throttled_ns INTEGER NOT NULL,
	periods INTEGER NOT NULL
);

CREATE TABLE call_rows (
	tick INTEGER NOT NULL,
	thread INTEGER NOT NULL,
	layer TEXT NOT NULL,
	name TEXT NOT NULL,
	count INTEGER NOT NULL,
	total_ns INTEGER
);

CREATE TABLE loss_rows (tick INTEGER NOT NULL, reason TEXT NOT NULL, count INTEGER NOT NULL);
