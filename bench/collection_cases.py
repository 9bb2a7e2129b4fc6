"""The collections suites. A case is one row: a name and a `Load`."""

from dataclasses import replace

from load import NUMBER, OTHER_NUMBER, VALUE, Load
from throughput_cases import CLUSTER, NODE, PROXY

_POST = f"post:{NUMBER}"
_USER = f"user:{NUMBER}"
_DEGREES = f"{NUMBER}e-5"

_SET_FIELD = f"HSET hash {_USER} {OTHER_NUMBER}"
_ADD_MEMBER = f"SADD set {_USER}"
_SET_SCORE = f"ZADD board {OTHER_NUMBER} {_USER}"
# The generator's numbers have leading zeros, which an offset may not.
_FLIP_BITS = " ; ".join(f"SETBIT bitmap {offset} {bit}"
                        for bit in (1, 0) for offset in range(500_000, 8_000_000, 1_000_000))

_CASES = {
    "HINCRBY, small hashes": Load(f"HINCRBY {_POST} likes 1"),
    "HGETALL, hashes of 3 fields": Load(
        f"HGETALL {_POST}", fill=f"HSET {_POST} likes 12 views 3456 shares 7"),
    "HSET, one large hash": Load(_SET_FIELD),
    "HGET, one large hash": Load(f"HGET hash {_USER}", fill=_SET_FIELD, size="HLEN hash"),
    "LPUSH and RPOP, 100 B": Load(f"LPUSH list {VALUE} ; RPOP list"),
    "LRANGE, first 100 of a large list": Load(
        "LRANGE list 0 99", fill=f"RPUSH list {_POST}", size="LLEN list"),
    "SADD, one large set": Load(_ADD_MEMBER),
    "SISMEMBER, one large set": Load(f"SISMEMBER set {_USER}", fill=_ADD_MEMBER, size="SCARD set"),
    "ZADD, one large sorted set": Load(_SET_SCORE),
    "ZINCRBY, one large sorted set": Load(f"ZINCRBY board 1 {_USER}"),
    "ZREVRANK, one large sorted set": Load(
        f"ZREVRANK board {_USER}", fill=_SET_SCORE, size="ZCARD board"),
    "ZREVRANGE, top 10 with scores": Load(
        "ZREVRANGE board 0 9 WITHSCORES", fill=_SET_SCORE, size="ZCARD board"),
    "XADD, trimmed to about 100k": Load(f"XADD stream MAXLEN ~ 100000 * by {_USER}"),
    "XREAD, 10 from a random ID": Load(
        f"XREAD COUNT 10 STREAMS stream {NUMBER}",
        fill=f"XADD stream {OTHER_NUMBER}-1 by {_USER}", size="XLEN stream"),
    "SETBIT, small bitmaps": Load(f"SETBIT {_USER} 100 1 ; SETBIT {_USER} 100 0"),
    "SETBIT, 8 bits of a 1 MB bitmap": Load(_FLIP_BITS, pipeline=Load.pipeline // 16),
    "PFADD, one key": Load(f"PFADD visitors {_USER}"),
    "GEOSEARCH, about 14 of 630k places": Load(
        f"GEOSEARCH places FROMLONLAT {_DEGREES} {_DEGREES} BYRADIUS 3 km ASC",
        fill=f"GEOADD places {_DEGREES} {_DEGREES} {_USER}", scattered=True),
}


def _only(*commands: str) -> dict[str, Load]:
    return {name: load for name, load in _CASES.items() if load.command.split()[0] in commands}


COLLECTIONS = replace(NODE, cases=_CASES)
COLLECTIONS_PROXY = replace(PROXY, cases=_only("HINCRBY", "HGETALL", "ZINCRBY"))
COLLECTIONS_CLUSTER = replace(CLUSTER, cases=_only("HINCRBY", "ZINCRBY", "XADD"))
