-- SPDX-License-Identifier: GPL-2.0-or-later
-- What loader.c reads. The numbers are those of enum series_type and sensor/vocabulary.h.

-- name: facts
SELECT (SELECT value FROM meta WHERE key = 'boot_id'),
	(SELECT value FROM meta WHERE key = 'utc_offset_s'),
	EXISTS (SELECT 1 FROM meta WHERE key = 'sampled'),
	(SELECT end_wall_ns - end_ns FROM ticks WHERE id = 1);
-- name: ticks
SELECT id, start_ns, end_ns, end_wall_ns FROM ticks ORDER BY id;
-- name: threads
SELECT id, pid, tid, comm, started_ns, role, kernel FROM threads ORDER BY id;
-- name: resources
SELECT id, type, name, pid, detail, service, side, disk FROM resources ORDER BY id;
-- name: members
SELECT DISTINCT epoll, resource FROM epoll_members;
-- name: quotas
SELECT DISTINCT cgroup, pid FROM cgroup_members;
-- name: losses
SELECT reason, total(count) FROM loss_rows GROUP BY reason;

-- Each row: first tick, last tick, type, thread, resource, peer, state, kind, op, how,
-- amount, count. A NULL amount stands for the whole of each tick.
-- name: samples
SELECT tick, tick, 0, thread, 0, 0, 0, 0, 0, 0, run_ns, 0 FROM state_rows
UNION ALL
SELECT tick, tick, 1, thread, 0, 0, 0, 0, 0, 0, runqueue_ns, 0 FROM state_rows WHERE runqueue_ns
UNION ALL
SELECT tick, tick, 2, thread, resource, waker, state, kind, op, how, wait_ns, count FROM wait_rows
UNION ALL
SELECT first_tick, ifnull(last_tick, (SELECT max(id) FROM ticks)), min(state, 2), thread,
	resource, waker, state * (state >= 2), kind, op, how, NULL, 0 FROM spells
UNION ALL
SELECT tick, tick, 3, thread, cpu, holder, 0, 0, 0, 0, wait_ns, count FROM cpu_rows
UNION ALL
SELECT tick, tick, 4, thread, disk, 0, 0, 0, 0, 0, sectors, requests FROM io_rows
UNION ALL
SELECT tick, tick, 5, thread, disk, 0, 0, 0, 0, 0, latency_ns, timed FROM io_rows WHERE timed
UNION ALL
SELECT tick, tick, 6, 0, cgroup, 0, 0, 0, 0, 0, throttled_ns, periods FROM throttle_rows;
