-- SPDX-License-Identifier: GPL-2.0-or-later
-- A table for each of these views of `snag export --format ndjson --with-host`:
--
--   snag export --since 24h --format ndjson --with-host --view waits |
--       clickhouse-client --query 'INSERT INTO snag.waits FORMAT JSONEachRow'
--
-- Loading a period twice counts it twice. Adjacent periods share no row of a recording's views: give
-- one's --until as the next one's --since. A long wait is one row, in the period in which it begins,
-- and is whole once its file is: so let --until lie further back than watch's `rotate`.

CREATE DATABASE IF NOT EXISTS snag;

CREATE TABLE IF NOT EXISTS snag.findings (
	host String, target String, time DateTime, span_s Float64,
	service Nullable(String), cause String, pattern String, share Nullable(Float64),
	resource Nullable(String), culprit Nullable(String), culprit_comm Nullable(String),
	culprit_pid Nullable(UInt32), culprit_user Nullable(String), culprit_unit Nullable(String),
	culprit_container Nullable(String), summary Nullable(String)
) ENGINE = MergeTree() PARTITION BY toYYYYMM(time) ORDER BY (cause, time);

CREATE TABLE IF NOT EXISTS snag.thread_states (
	host String, target String, time DateTime, t Float64, span_s Float64,
	pid UInt32, tid UInt32, comm Nullable(String),
	run_ns Int64, runqueue_ns Int64, sleep_ns Int64, block_ns Int64,
	iowait_ns Nullable(Int64), system_ns Nullable(Int64), burst_ns Int64
) ENGINE = MergeTree() PARTITION BY toDate(time) ORDER BY (target, host, time);

CREATE TABLE IF NOT EXISTS snag.waits (
	host String, target String, time DateTime, t Float64, span_s Float64,
	pid UInt32, tid UInt32, comm Nullable(String), kind String, resource Nullable(String),
	waker_pid Nullable(UInt32), waker_tid Nullable(UInt32), wait_ns Int64, count Nullable(Int64),
	waker_comm Nullable(String), how String, op String, state String
) ENGINE = MergeTree() PARTITION BY toDate(time) ORDER BY (target, host, time);

CREATE TABLE IF NOT EXISTS snag.block_io (
	host String, target String, time DateTime, t Float64, span_s Float64,
	pid Nullable(UInt32), tid Nullable(UInt32), comm Nullable(String), device String, op String,
	sectors Int64, requests Nullable(Int64), latency_ns Nullable(Int64), timed Int64
) ENGINE = MergeTree() PARTITION BY toDate(time) ORDER BY (host, device, time);
