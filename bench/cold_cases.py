"""The cold suites. A case is one row: a name, the data, and how a run is made."""

import random
from dataclasses import replace
from functools import partial

import sides
from cold import ColdCase, ColdSuite
from dataset import Kind
from load import NUMBER, Load, Run, Sample, sample, sample_together, sweep
from sandbox import Sandbox
from sides import Side

# A key's number has 14 digits. So "00" and a number names any key, while a number from a range
# a hundredth as large and two fixed digits names one of a stripe: every hundredth key.
_STRIPES = 100
_STRING = f"string:00{NUMBER}"
_COUNTER = f"counter:00{NUMBER}"

_random_value = partial(random.Random(0).randbytes, Load.value_bytes)
_SHARED_VALUE = _random_value()
_USUAL_DATA = (Kind(_STRING, lambda: _SHARED_VALUE), Kind(_COUNTER, lambda: b"1"))
_RANDOM_DATA = (Kind(_STRING, _random_value),)

_GET = Load(f"GET {_STRING}")
_HOT_GET = replace(_GET, keys=1000, clients=1, pipeline=1)


def _uniform(load: Load, sandbox: Sandbox, side: Side, keys: int, seconds: int) -> Sample:
    return sample(sandbox, side, replace(load, keys=keys), seconds)


def _adjacent(sandbox: Sandbox, side: Side, keys: int, seconds: int) -> Sample:
    return _uniform(_GET, sandbox, side, keys // _STRIPES, seconds)


def _skewed(sandbox: Sandbox, side: Side, keys: int, seconds: int) -> Sample:
    """Every pipeline holds the same mix, so a side cannot gain by favouring the hot keys.

    A generator has one range of numbers and one sequence of commands. So each client is a
    generator, with the hot stripe and a share of all the stripes.
    """
    def pair(stripe: int) -> str:
        return f"GET string:{NUMBER}{stripe:02} ; INCR counter:{NUMBER}{stripe:02}"

    loads = []
    for client in range(Load.clients):
        cold = range(client, _STRIPES, Load.clients)
        stripes = [0] * (Load.pipeline // 2 - len(cold)) + list(cold)
        loads.append(Load(" ; ".join(map(pair, stripes)), keys // _STRIPES, clients=1, pipeline=1))
    return sample_together(sandbox, side, loads, seconds)


def _hot_beside_cold(sandbox: Sandbox, side: Side, keys: int, seconds: int) -> Sample:
    sweep(sandbox, side, _HOT_GET)
    cold = Run(sandbox, side, replace(_GET, keys=keys), seconds)
    hot = sample(sandbox, side, _HOT_GET, seconds)
    cold.finish()
    return hot


_COLD_GET = ColdCase(_USUAL_DATA, partial(_uniform, _GET))
_COLD_INCR = ColdCase(_USUAL_DATA, partial(_uniform, Load(f"INCR {_COUNTER}")))

COLD = ColdSuite(
    "One node with `--memory 256mb` against Kvrocks with sync on, LZ4 and a block cache of 128 "
    "MiB. Half the keys are counters and half hold the same 100 bytes; in the last case, all hold "
    "100 random bytes. The skewed load is half GET and half INCR, with 7 requests in 8 on every "
    "hundredth key and the rest on any. The hot client reads 1,000 keys, with no pipeline, during "
    "the cold GET load. Peak RSS includes filling and the cases above. The kernel's page cache is "
    "not limited. The servers are pinned to one core and the load to another.",
    pinned=True,
    ridge=sides.ridge_node,
    with_kvrocks=True,
    # Writes follow reads, or the work that they leave would fall in another case.
    cases={
        "cold GET": _COLD_GET,
        "cold GET, no pipeline": ColdCase(_USUAL_DATA,
                                          partial(_uniform, replace(_GET, pipeline=1))),
        # These lie among the keys that exist, so no file is ruled out by its range.
        "GET of missing keys": ColdCase(_USUAL_DATA, partial(_uniform, Load(f"GET {_STRING}x"))),
        "one hot client beside cold ones": ColdCase(_USUAL_DATA, _hot_beside_cold),
        "GET of the first 1% of keys": ColdCase(_USUAL_DATA, _adjacent),
        "cold INCR": _COLD_INCR,
        "skewed GET and INCR": ColdCase(_USUAL_DATA, _skewed),
        "cold GET, random values": replace(_COLD_GET, data=_RANDOM_DATA),
    })

COLD_PROXY = ColdSuite(
    "The cold suite's data behind `ridge proxy` and one node, each with `--memory 256mb`; the peak "
    "is the larger one's. Both are pinned to one core and the load to another.",
    pinned=True,
    ridge=sides.ridge_proxy,
    with_kvrocks=False,
    cases={"cold GET": _COLD_GET, "cold INCR": _COLD_INCR})

COLD_CLUSTER = replace(
    COLD_PROXY,
    description="The cold suite's data on three nodes with three synced copies, loaded through one "
    "of them. Each has `--memory 256mb`; the peak is the largest one's. Nothing is pinned.",
    pinned=False,
    ridge=sides.ridge_cluster)
