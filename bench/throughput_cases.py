"""The node, cluster, proxy and large suites. A case is one row: a name and a `Load`."""

from dataclasses import replace
from functools import partial

import sides
from load import COUNTER, INCR_COUNTER, NUMBER, VALUE, Load
from round_trip import round_trip
from throughput import ThroughputSuite

_LONG_KEY = f"{{com.example}}:url:https://www.example.com/articles/{NUMBER}/comments?page=1:views"

_INCR = Load(INCR_COUNTER)
_SET = Load(f"SET {COUNTER} {VALUE}")
_GET = Load(f"GET {COUNTER}", fill=_SET.command)

_MIB = 2**20
_SET_1_MIB = Load(_SET.command, keys=256, value_bytes=_MIB, clients=4, pipeline=1)
_SET_16_MIB = replace(_SET_1_MIB, keys=16, value_bytes=16 * _MIB)

NODE = ThroughputSuite(
    "One node against Valkey and Redis with `appendfsync always`. The servers are pinned to one "
    "core and the load to another.",
    pinned=True,
    ridge=sides.ridge_node,
    peers=[sides.valkey, sides.redis],
    cases={
        "INCR": _INCR,
        "INCR, one hot key": Load("INCR hot"),
        "SET 100 B": _SET,
        "GET 100 B": _GET,
        "SET 100 B with EX": Load(f"{_SET.command} EX 3600"),
        "SET 16 KiB, 10k keys": replace(_SET, value_bytes=16384, keys=10_000),
        "GET 16 KiB, 10k keys": replace(_GET, value_bytes=16384, keys=10_000),
        "INCR, long keys in one tag": Load(f"INCR {_LONG_KEY}"),
        "INCR, 10M keys": replace(_INCR, keys=10_000_000, fill=_INCR.command),
        "MSET of 4 keys": Load("MSET" + f" {COUNTER} {VALUE}" * 4),
        "MGET of 4 keys": Load("MGET" + f" {COUNTER}" * 4, fill=_SET.command),
        "INCR, no pipeline": replace(_INCR, pipeline=1),
        "GET, no pipeline": replace(_GET, pipeline=1),
        "INCR, one client": replace(_INCR, pipeline=1, clients=1),
    })

CLUSTER = ThroughputSuite(
    "Three nodes with three synced copies, loaded through one of them, against Valkey with two "
    "replicas. Valkey gets `WAITAOF 1 2 0` after each pipeline, which is not counted as a request. "
    "Latency is timed to a pipeline's first reply, so Valkey's p99 leaves out that wait. Nothing "
    "is pinned.",
    pinned=False,
    ridge=sides.ridge_cluster,
    peers=[sides.valkey_with_replicas],
    cases={
        "INCR": _INCR,
        "SET 100 B": _SET,
        "INCR, no pipeline": replace(_INCR, pipeline=1),
    })

PROXY = ThroughputSuite(
    "`ridge proxy` and one node against twemproxy and Valkey with `appendfsync always`. Proxy and "
    "store are pinned to one core and the load to another.",
    pinned=True,
    ridge=sides.ridge_proxy,
    peers=[sides.twemproxy],
    cases={
        "INCR": _INCR,
        "GET 100 B": _GET,
        "INCR, no pipeline": replace(_INCR, pipeline=1),
    })

LARGE = ThroughputSuite(
    "256 MiB of long, random strings on one node, against Valkey with `appendfsync always`. Four "
    "clients use no pipelines. The servers are pinned to one core and the load to another. The "
    "string of 512 MiB is stored and read back once, which counts as one request; Ridge's default "
    "memory takes it on a machine of 9 GiB or more.",
    pinned=True,
    ridge=sides.ridge_node,
    peers=[sides.valkey],
    cases={
        "SET 1 MiB": _SET_1_MIB,
        "GET 1 MiB": replace(_SET_1_MIB, command=_GET.command, fill=_SET.command),
        "SET 16 MiB": _SET_16_MIB,
        "GET 16 MiB": replace(_SET_16_MIB, command=_GET.command, fill=_SET.command),
        "APPEND 100 B to 16 MiB": replace(_SET_16_MIB, command=f"APPEND {COUNTER} {'x' * 100}",
                                          fill=_SET.command),
        "SET and GET 512 MiB, once": partial(round_trip, 512),
    })
