#pragma once

// The commands, in the notation of grammar.h. A family has three rules: any of its commands, one
// that adds many elements, and one that takes many away.

#include <string_view>

namespace ridge::difference {

inline constexpr std::string_view kFamilies[] = {"strings", "keys",    "sort",  "hashes",
                                                 "lists",   "sets",    "zsets", "lexical",
                                                 "streams", "bitmaps", "hlls",  "geos"};

inline constexpr std::string_view kStringRules = R"rules(
strings = 3:SET <str> <value>|SET <counter> <int>|(SETNX|GETSET|DELIFEQ) <str> <value>
  3:SET <str> <value> [NX|XX|IFEQ <value>] [GET] [4:<expiry>|KEEPTTL]
  (SETEX|PSETEX) <str> <ttl> <value>|2:(3:GET|STRLEN|GETDEL) (<str>|<counter>)
  GETEX <str> [4:<expiry>|PERSIST]|2:APPEND (5:<str>|<counter>) <value>
  2:(GETRANGE|SUBSTR) <str> (<index>|<offset>) (<index>|<offset>)
  2:SETRANGE <str> (30:<offset>|536870912) <value>
  2:(INCR|DECR) <counter>|2:(INCRBY|DECRBY) <counter> <int>|INCRBYFLOAT <counter> <float>
  MGET (<str>|<key>)+|(MSET|MSETNX) (<str> <value>)+
  MSETEX #(<str> <value>)+ [NX|XX] [4:<expiry>|KEEPTTL]
  2:LCS <str> <str> (|LEN|3:IDX [MINMATCHLEN <count>] [WITHMATCHLEN]|LEN IDX)
  (TTL|PTTL|EXPIRETIME|PEXPIRETIME) <str>
strings.grow = APPEND <str> <value>|SETRANGE <str> <offset> <value>
strings.shrink = SET <str> <value> KEEPTTL|GETRANGE <str> <offset> <offset>

bitmaps = 4:SETBIT <bits> <bit> (12:1|6:0|<edge>)|2:GETBIT <bits> <bit>
  2:BITCOUNT <bits> [<place> (9:<place> [BYTE|BIT]|)]
  3:BITPOS <bits> (9:0|9:1|<edge>) [<place> [<place> [BYTE|BIT]]]
  BITOP (AND|OR|XOR) (<target>|<bits>) (4:<bits>|<str>)+|BITOP NOT (<target>|<bits>) <bits>
  5:BITFIELD <bits> (GET <slice>|3:[<overflow>] (SET|INCRBY) <slice> (3:<int>|<edge>))+
  BITFIELD_RO <bits> (20:GET <slice>|SET <slice> 1|<overflow>)+|(GET|STRLEN) <bits>
  SET <bits> (<value>|%ff%ff%ff|%00%00|<empty>)
place = 2:<index>|<offset>|<bit>
overflow = OVERFLOW (WRAP|SAT|FAIL)
slice = (20:(i|u)(1|4|8|16|32|63|<1..63>)|3:i64|(u64|i0|i65|x8|I8)) (3:<bit>|%23<-1..40>)
bitmaps.grow = SETBIT <bits> <bit> 1|SETRANGE <bits> <offset> <noise:200>
bitmaps.shrink = SETBIT <bits> <bit> 0|BITOP AND <bits> <bits> <bits>

hlls = 12:PFADD <hll> (<member>|<0..99999>)*|PFADD <hll>|6:PFCOUNT <hll>|3:PFCOUNT (<hll>)+
  3:PFMERGE <hll> [(9:<hll>|<key>)+]|PFCOUNT [<hll>] <key>|(PFADD <key> a|PFMERGE <key> <hll>)
  (RENAME <hll> <hll>|COPY <hll> <hll> REPLACE|DEL <hll>|SET <str> HYLL)
  (EXPIRE <hll> <ttl>|TTL <hll>|TYPE <hll>|LLEN <hll>)
hlls.grow = PFADD <hll> (<0..9999999>)*
hlls.shrink = PFMERGE <hll> <hll>|PFCOUNT <hll>
)rules";

inline constexpr std::string_view kKeyRules = R"rules(
keys = 8:<keys.grow>|2:(DEL|UNLINK) (<key>)+|3:(EXISTS|TOUCH) (<key>)+|3:TYPE <key>
  4:(EXPIRE|PEXPIRE) <key> <ttl> [<when>]|2:EXPIREAT <key> <at> [<when>]
  2:PEXPIREAT <key> <atms> [<when>]|6:(TTL|PTTL|EXPIRETIME|PEXPIRETIME) <key>|2:PERSIST <key>
  3:(RENAME|RENAMENX) <key> <twin>|3:COPY <key> <twin> [DB <db>] [REPLACE]|2:MOVE <key> <db>
  3:(RENAME|RENAMENX|COPY) <kin>|3:OBJECT (ENCODING|REFCOUNT|IDLETIME|FREQ) <key>
  MEMORY USAGE <key> [SAMPLES <count>]|SELECT <db>|(RANDOMKEY|DBSIZE|KEYS <glob>)
  (8:SCAN 0 <scanning> [TYPE <type>]|2:SWAPDB <db> <db>|FLUSHDB [SYNC|ASYNC]|<help>)
twin = 4:<target>|{t}copy|<key>
kin = <str> <str>|<hash> <hash>|<list> <list>|<set> <set>|<zset> <zset>|<stream> <stream>
type = string|hash|list|set|zset|stream|HASH|bogus
scanning = [MATCH <glob>] [COUNT <count>]
help = (OBJECT|MEMORY|XINFO|XGROUP) HELP
keys.grow = <strings.grow>|<hashes.grow>|<lists.grow>|<sets.grow>|<zsets.grow>|<streams.grow>
  HEXPIREAT <hash> <at> <fields>|<grouping>
keys.shrink = <hashes.shrink>|<lists.shrink>|<sets.shrink>|<zsets.shrink>|<streams.shrink>

sort = 6:<sort.grow>|<sort.shrink>|3:SET {t}s<0..2> <value>|2:HSET {t}h<0..2> (a|b) <value>
  8:SORT <sortable> <sorting> (3:|STORE (3:<target>|<list>))|4:SORT_RO <sortable> <sorting>
  SORT <sortable> BY {t}s* GET {t}s* [<limit>] [DESC] ALPHA|LRANGE <target> 0 -1
sortable = <list>|<set>|<zset>
sorting = [BY (3:<lookup>|nosort)] [<limit>] [(GET (3:<lookup>|2:%23|{t}s0))+] [ASC|DESC] [ALPHA]
lookup = 4:{t}s*|4:{t}h*->(a|b)|{t}h*|{t}s*->a|{t}h*->|{t}s*x*
limit = LIMIT (4:<0..3>|<index>) (4:<count>|-1)
sort.grow = <lists.grow>|<sets.grow>|<zsets.grow>
sort.shrink = <lists.shrink>|<sets.shrink>|<zsets.shrink>
)rules";

inline constexpr std::string_view kCollectionRules = R"rules(
hashes = 6:(3:HSET|HMSET) <hash> (<member> <value>)+|HSETNX <hash> <member> <value>
  3:(HGET|HEXISTS|HSTRLEN) <hash> <member>|2:(HMGET|HDEL) <hash> (<member>)+
  2:(HLEN|HKEYS|HVALS|HGETALL) <hash>|2:HINCRBY <hash> <member> <int>
  HINCRBYFLOAT <hash> <member> <float>|HRANDFIELD <hash> [<draw> [WITHVALUES]]
  HSCAN <hash> 0 <scanning> [NOVALUES]|2:(HEXPIRE|HPEXPIRE) <hash> <ttl> [<when>] <fields>
  HEXPIREAT <hash> <at> [<when>] <fields>|HPEXPIREAT <hash> <atms> [<when>] <fields>
  3:(HTTL|HPTTL|HEXPIRETIME|HPEXPIRETIME) <hash> <fields>|(HPERSIST|HGETDEL) <hash> <fields>
  HGETEX <hash> [4:<expiry>|PERSIST] <fields>
  2:HSETEX <hash> (3:|NX|XX) [FNX|FXX] [4:<expiry>|KEEPTTL] FIELDS #(<member> <value>)+
fields = 30:FIELDS #(<member>)+|FIELDS <count> <member>
draw = 2:<count>|-<1..30>
hashes.grow = 5:HSET <hash> (<member> <value>)*
  HSETEX <hash> EXAT <at> FIELDS #(<member> <value>)*
hashes.shrink = 4:HDEL <hash> (<swept>)*|HGETDEL <hash> FIELDS #(<member>)*
  HEXPIREAT <hash> 1 FIELDS #(<member>)*

lists = 8:(3:LPUSH|3:RPUSH|LPUSHX|RPUSHX) <list> (<member>)+|3:(LPOP|RPOP) <list> [<count>]
  LLEN <list>|2:LINDEX <list> <index>|3:LRANGE <list> <index> <index>
  2:LSET <list> <index> <value>|2:LINSERT <list> (BEFORE|AFTER) <member> <member>
  2:LREM <list> (4:<-2..2>|<int>) <member>|LTRIM <list> (8:<0..2> <-3..-1>|<index> <index>)
  3:LPOS <list> <member> [RANK (4:<-3..3>|<int>)] [COUNT <count>] [MAXLEN <count>]
  2:LMOVE <list> <list> <end> <end>|RPOPLPUSH <list> <list>|LMPOP #(<list>)+ <end> [COUNT <count>]
end = LEFT|RIGHT
lists.grow = (LPUSH|RPUSH) <list> (<member>)*
lists.shrink = 3:(LPOP|RPOP) <list> <bulk>|LTRIM <list> <bulk> -<bulk>|LREM <list> 0 <member>

sets = 7:SADD <set> (<member>)+|2:SREM <set> (<member>)+|2:(SCARD|SMEMBERS) <set>
  SISMEMBER <set> <member>|SMISMEMBER <set> (<member>)+|2:SMOVE <set> <set> <member>
  SPOP <set> [<count>]|SRANDMEMBER <set> [<draw>]|SSCAN <set> 0 <scanning>
  3:(SINTER|SUNION|SDIFF) (<set>)+|SINTERCARD #(<set>)+ [LIMIT <count>]
  2:(SINTERSTORE|SUNIONSTORE|SDIFFSTORE) (4:<target>|<set>) (<set>)+|SMEMBERS <target>
sets.grow = SADD <set> (<member>)*
sets.shrink = 3:SREM <set> (<swept>)*|SPOP <set> <bulk>

zsets = 8:ZADD <zset> (<score> <member>)+|2:ZINCRBY <zset> <score> <member>
  4:ZADD <zset> [<when>] [CH] (3:(<score> <member>)+|INCR <score> <member>)
  2:(ZREM|ZMSCORE) <zset> (<member>)+|ZCARD <zset>|ZSCORE <zset> <member>
  2:(ZRANK|ZREVRANK) <zset> <member> [WITHSCORE]|2:ZCOUNT <zset> <low> <high>
  4:ZRANGE <zset> <range> [WITHSCORES]|ZRANGESTORE (4:<target>|<zset>) <zset> <range>
  ZREVRANGE <zset> <index> <index> [WITHSCORES]|ZRANGE <target> 0 -1 WITHSCORES
  ZRANGEBYSCORE <zset> <low> <high> [WITHSCORES] [<limit>]
  ZREVRANGEBYSCORE <zset> <high> <low> [WITHSCORES] [<limit>]
  (ZREMRANGEBYRANK <zset> <index> <index>|ZREMRANGEBYSCORE <zset> <bound> <bound>)
  (ZPOPMIN|ZPOPMAX) <zset> [<count>]|ZMPOP #(<zset>)+ (MIN|MAX) [COUNT <count>]
  ZRANDMEMBER <zset> [<draw> [WITHSCORES]]|ZSCAN <zset> 0 <scanning> [NOSCORES]
  2:(ZUNION|ZINTER) <weighted> [WITHSCORES]|ZDIFF #(<source>)+ [WITHSCORES]
  2:(ZUNIONSTORE|ZINTERSTORE) (4:<target>|<zset>) <weighted>|<sets.grow>
  ZDIFFSTORE (4:<target>|<zset>) #(<source>)+|ZINTERCARD #(<source>)+ [LIMIT <count>]
range = 3:<index> <index> [REV]|2:<low> <high> BYSCORE [<limit>]
  2:<high> <low> BYSCORE REV [<limit>]
source = 4:<zset>|<set>
weighted = (2:#(<source>)+|<weights>) [AGGREGATE (SUM|MIN|MAX)]
weights = 1 <source> WEIGHTS <float>|3:2 <source> <source> WEIGHTS <float> <float>
zsets.grow = ZADD <zset> (<score> <member>)*
zsets.shrink = 3:ZREM <zset> (<swept>)*|(ZPOPMIN|ZPOPMAX) <zset> <bulk>
  ZREMRANGEBYRANK <zset> <0..50> <bulk>

lexical = 5:ZADD <lex> (0 <member>)+|ZREM <lex> <member>|ZRANK <lex> <member>
  2:ZLEXCOUNT <lex> <first> <last>|ZREMRANGEBYLEX <lex> <name> <name>
  2:ZRANGEBYLEX <lex> <first> <last> [<limit>]|2:ZREVRANGEBYLEX <lex> <last> <first> [<limit>]
  3:(3:ZRANGE|ZRANGESTORE <target>) <lex> (<first> <last>|<last> <first> REV) BYLEX [<limit>]
  (ZLEXCOUNT|ZRANGEBYLEX|ZREVRANGEBYLEX|ZREMRANGEBYLEX) <key> (- +|+ -)
name = 20:(%28|%5b)<member>|-|+|<member>
first = -|2:<name>
last = +|2:<name>
lexical.grow = ZADD <lex> (0 <member>)*
lexical.shrink = 3:ZREM <lex> (<swept>)*|ZREMRANGEBYLEX <lex> <name> <name>
)rules";

inline constexpr std::string_view kStreamRules = R"rules(
streams = 14:XADD <stream> <fresh> (<member> <value>)+|3:<grouping>|XLEN <stream>
  2:XADD <stream> [NOMKSTREAM] [<trimming>] <fresh> (<member> <value>)+|XTRIM <stream> <trimming>
  2:XRANGE <stream> <from> <to> [COUNT <count>]|XREVRANGE <stream> <to> <from> [COUNT <count>]
  2:XDEL <stream> (<id>)+|3:XACK <stream> <group> (<id>)+
  2:XREAD [COUNT <count>] STREAMS (<stream> <after>|<stream> <stream> <after> <after>)
  7:XREADGROUP GROUP <group> <consumer> [COUNT <count>] (5:|NOACK) STREAMS <unread>
  XGROUP SETID <stream> <group> (<id>|0|$) [ENTRIESREAD <read>]
  XGROUP (3:(CREATECONSUMER|DELCONSUMER) <stream> <group> <consumer>|DESTROY <stream> <group>)
  3:XPENDING <stream> <group> (|3:[IDLE <idle>] <from> <to> <count> [<consumer>])
  3:XCLAIM <stream> <group> <consumer> <idle> (<id>)+ [(<claiming>)+]
  2:XAUTOCLAIM <stream> <group> <consumer> <idle> <from> [COUNT <count>] [JUSTID]
  XSETID <stream> (<fresh>|<id>) [ENTRIESADDED (<past>|<read>)] [MAXDELETEDID <id>]
  2:XINFO STREAM <stream> [FULL [COUNT <count>]]|2:XINFO GROUPS <stream>
  XINFO CONSUMERS <stream> <group>|(30:XLEN <stream>|XADD <stream> * <member> <value>)
grouping = XGROUP CREATE <stream> <group> (2:0|$|<id>) (3:MKSTREAM|) (3:|ENTRIESREAD <read>)
group = 30:g|8:h|<odd>
consumer = 8:ann|4:bob|<member>
fresh = 120:<serial>-0|30:<serial>-*|10:<serial>|20:<recent>-(*|<0..3>)|<oddid>
id = 16:<recent>[-0]|8:<past>-0|2:<recent>-<1..2>|<oddid>
oddid = 0|0-0|0-1|0-*|-|+|$|1-|-1|1-2-3|abc|<empty>|<recent>-<most>|<most>[-<most>|-*]
  18446744073709551616
most = 18446744073709551615
from = 3:-|3:<id>|%28<id>
to = 3:+|3:<id>|%28<id>
after = 5:<id>|0|$|+
unread = 6:<stream> >|2:<stream> (0|<id>)|<stream> <stream> (>|<id>) (>|0)
trimming = (MAXLEN <how> (8:<keep>|<count>)|MINID <how> (<past>|<id>)) (7:|LIMIT <count>)
how = 2:|=|~
keep = <bulk>0
read = 6:<0..20>|-1|<edge>
idle = 8:0|2:1000|<edge>
claiming = IDLE (0|2000000000|<int>)|TIME (1000|<atms>)|RETRYCOUNT <count>|FORCE|JUSTID|LASTID <id>
streams.grow = XADD <stream> <serial>-0 (<member> <value>)+
streams.shrink = XDEL <stream> (<past>-0)*|XACK <stream> <group> (<past>-0)*
  XTRIM <stream> MINID <past>
)rules";

// No shape reaches a pole, and no place lies on the edge of the map: Valkey misses places there.
inline constexpr std::string_view kGeoRules = R"rules(
geos = 7:GEOADD <geo> (3:|NX|XX) [CH] (<point> <member>)+|2:(GEOPOS|GEOHASH) <geo> (<member>)+
  2:GEODIST <geo> <member> <member> [<unit>]|ZREM <geo> <member>|ZSCORE <geo> <member>
  2:GEORADIUS <geo> <point> <radius> <ranking> (2:<with>|(STORE|STOREDIST) <target>)
  2:GEORADIUSBYMEMBER <geo> <member> <radius> <ranking> (2:<with>|(STORE|STOREDIST) <target>)
  GEORADIUS_RO <geo> <point> <radius> <ranking> <with>
  GEORADIUSBYMEMBER_RO <geo> <member> <radius> <ranking> <with>
  5:GEOSEARCH <geo> <area> <ranking> <with>|ZRANGE <target> 0 -1 WITHSCORES
  2:GEOSEARCHSTORE <target> <geo> <area> <ranking> [STOREDIST]
point = 24:<near>|8:<-179..179>.<0..99999> <-69..69>.<0..99999>
  3:(179|-179).9<0..999> (69|-69|0).<0..999>
  (-180|0|181|<oddfloat>) 86|(-180|0|181) 0
near = 1<2..4>.<0..99999> 3<7..8>.<0..99999>
unit = m|3:km|ft|mi|KM
length = 10:<1..400>|4:<1..1200>.5|0|-1|abc|1e3
radius = 8:<length> <unit>|<1..1900000> (m|ft)
area = 6:(FROMMEMBER <member>|FROMLONLAT <point>) (BYRADIUS <radius>|BYBOX <length> <radius>)
  BYPOLYGON (4:3 <near> <near> <near>|4:4 <near> <near> <near> <near>|#(9:<near>|181 0)+)
ranking = [ASC|DESC] (2:|COUNT <count> (3:|ANY))
with = [WITHCOORD] [WITHDIST] [WITHHASH]
geos.grow = GEOADD <geo> (<near> <member>)*
geos.shrink = ZREM <geo> (<swept>)*
)rules";

}  // namespace ridge::difference
