# SPDX-License-Identifier: GPL-2.0-or-later
"""A host's /proc and /sys, as pairs of a path's ending and a text. fake_host.h has the form."""

Files = list[tuple[str, str]]

HOST: Files = [
    ("/status", "Name:\tshop\nTgid:\t100\nUid:\t0\t0\t0\t0\nNSpid:\t100\t1"),
    ("/comm", "shop"),
    ("/ns/net", "net:[4026531840]"),
    ("/cgroup", f"3:cpu,cpuacct:/a/b\n0::/system.slice/docker-{'ab' * 32}.scope"),
    ("/maps", "400000-401000 rw-p 00000000 08:01 7 /bin/shop\n7000-8000 rw-s 0 00:01 9 /dev/zero"),
    ("/mountinfo", "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                   "23 22 0:44 /x /data\\040a rw - nfs4 filer:/export rw,addr=10.0.0.2"),
    ("/locks", "1: FLOCK  ADVISORY  WRITE 101 08:01:7 0 EOF\n"
               "1: -> FLOCK  ADVISORY  WRITE 100 08:01:7 0 EOF"),
    ("/stack", "[<0>] schedule+0x1/0x2\n[<0>] rwsem_down+0x1/0x2\n[<0>] ext4_write+0x1/0x2"),
    ("/wchan", "folio_wait_bit"),
    ("/fdinfo/3", "pos:\t0\nflags:\t02\nmnt_id:\t22\n"
                  "tfd:        4 events:       19 data:        4  pos:0 ino:7 sdev:8"),
    ("/net/tcp", "  sl  local_address rem_address   st\n   0: 0100007F:0050 0100007F:9000 01 "
                 "00000000:00000000 00:00000000 00000000     0        0 7 1"),
    ("/net/tcp6", f"  sl\n   0: {'0' * 32}:0050 {'0' * 32}:0000 0A "
                  "00000000:00000000 00:00000000 00000000     0        0 8 1"),
    ("/net/unix", "Num RefCount\n0000000000000000: 00000002 00000000 00010000 0001 01 9 /run/x"),
    ("/dev", "8:0"),
    ("/kallsyms", "ffffffff81000000 T _text\nffffffffc0000010 t zero_map\t[dm_zero]"),
    ("/perf.map", "400000 80 LambdaForm$MH::invoke"),
    ("/format", "ID: 7\n\tfield:unsigned int exit_reason;\toffset:8;\nprint fmt: "
                '__print_symbolic(r, { 12, "HLT" }) : __print_symbolic(r, { 0x040 + 14, "PF" })'),
    ("/cpuinfo", "model name\t: A processor"),
]
# What a thread sleeps in: its state, its system call, and the descriptor of that.
SLEEPS = [("S", 0, "socket:[7]"), ("S", 0, "socket:[9]"), ("S", 0, "pipe:[7]"),
          ("D", 1, "/data a/log"), ("D", 1, "/log"), ("S", 232, "anon_inode:[eventpoll]"),
          ("S", 202, ""), ("S", 73, "/lock")]


def counters(state: str, count: int) -> Files:
    return [
        ("/proc/stat", f"cpu  1 2 3 4\ncpu0 {count} 0 {count} 1 0 0 0 0"),
        ("/stat", f"100 (sh) op) {state} 1 1 1 0 -1 4194304 0 0 0 0 {count} {count} 0 0 20 0 2 0 "
                  f"500 {'0 ' * 15}17 1 0 0"),
        ("/schedstat", f"{count} {count} {count}"),
        ("/io", f"rchar: 1\nread_bytes: {count}\nwrite_bytes: {count}\ncancelled_write_bytes: 0"),
        ("/diskstats", f"   8 0 sda {count} 0 {count} {count} {count} 0 {count} {count} 0 1 1"),
        ("/vmstat", f"nr_dirtied {count}\npswpin {count}\nallocstall_normal 1\ncompact_stall 1"),
        ("/cpu.stat", f"nr_periods 9\nnr_throttled {count}\nthrottled_usec {count}"),
        ("/memory.events", f"low 0\nhigh {count}\nmax {count}"),
    ]


def proc() -> list[bytes]:
    return ["".join(f"{ending}\0{text}\0" for ending, text in [
        *counters(state, 1000), *counters(state, 90000), *HOST, ("/fd/3", link), ("/fd/100", link),
        ("/fd/4", "pipe:[8]"), ("/syscall", f"{call} 0x3 0x0 0x0 0x0 0x0 0x0 0x7ffd00000000 0x1")
    ]).encode() for state, call, link in SLEEPS]
