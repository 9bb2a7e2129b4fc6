#pragma once

// The keys, numbers and elements that commands are made of, in the notation of grammar.h.

#include <string_view>

namespace ridge::difference {

// HyperLogLogs and sorted sets of equal scores have keys that <any> leaves out: see taming.cc.
inline constexpr std::string_view kWordRules = R"rules(
n = 5:0|3:1|2
any = {t}(s|c|h|l|e|z|x|b|g)<n>
stray = 8:<any>|{t}none|<empty>|%00%ff%0d%0a|plain|{t}%00%20%ff
key = 6:<any>|<stray>
str = 20:{t}s<n>|<stray>
counter = 20:{t}c<n>|<stray>
hash = 20:{t}h<n>|<stray>
list = 20:{t}l<n>|<stray>
set = 20:{t}e<n>|<stray>
zset = 20:{t}z<n>|<stray>
stream = 20:{t}x<n>|<stray>
bits = 20:{t}b<n>|<stray>
geo = 30:{t}g<n>|<stray>
hll = {t}hll<n>
lex = {t}lex<n>
target = {t}out
db = 12:0|4:1|2:2|16|<edge>

edge = 0|1|-1|2147483647|2147483648|-2147483648|-2147483649|4294967295|4294967296
  9007199254740993|4611686018427387904|9223372036854775806|2:9223372036854775807
  -9223372036854775807|2:-9223372036854775808|9223372036854775808|5:<malformed>
malformed = <empty>|-0|+1|01|%201|1%20|1.5|1e2|0x10|abc|-
int = 12:<-20..20>|2:<-100000..100000>|<edge>
index = 20:<-8..8>|2:<-40..40>|<edge>
count = 20:<1..5>|2:0|2:<6..40>|-1|<edge>
bulk = <1..8>
float = 12:<-5..9>|6:<-9..9>.(5|25|125)|4:<-99..99>.<0..999>|<-9..9>e<-25..25>|<oddfloat>
oddfloat = 2:inf|2:-inf|+inf|Infinity|nan|1e308|-1e308|1.7976931348623157e308|1e400|5e-324
  1e-400|0.1|-0|1e17|1e21|0x1p3|.5|5.|1e|3.0e3|4:<edge>
score = <float>
bound = 6:<score>|3:%28<score>|-inf|+inf
low = 2:-inf|3:<bound>
high = 2:+inf|3:<bound>

odd = <empty>|n%00ul|%ff%fe|%0d%0a|a%20b|A|-1|007|9223372036854775807|1.5
member = 12:(a|b|c|d|e|f|aa|ab)|4:<0..2>|2:m<0..20>|<odd>
swept = <member>
value = 5:<member>|3:<int>|<float>|<noise:12>|(a|b|c)(a|b|c)(ab|ba|c)(a|bc|cab)[abc]
offset = 12:<0..20>|<0..300>|<edge>
bit = 12:<0..70>|2:<0..2000>|<edge>
glob = 3:*|a*|?|*b|m1*|%5ba-c%5d*|%5b^a%5d|*<0..9>|\a|<empty>|%5b|{t}%5bhls%5d*|*}?0

ttl = 20:100|0|-1|9223372036854775|<edge>
at = 20:800000000<0..3>|1|0|9223372036854775|9223372036854776|<edge>
atms = 20:800000000<0..3>(000|499|500)|1|0|<edge>
expiry = EX <ttl>|PX <ttl>|EXAT <at>|PXAT <atms>
when = 10:(NX|XX|GT|LT)|(NX|XX|GT|LT)+

junk = 4:<edge>|2:<oddfloat>|2:<member>|2:<stray>|<-2..3>|bogus|6:<option>
option = NX|XX|GT|LT|CH|INCR|GET|EX|PX|KEEPTTL|PERSIST|COUNT|MATCH|LIMIT|WITHSCORES|WITHVALUES
  REV|BYSCORE|BYLEX|FIELDS|LEFT|MIN|ASC|DESC|ALPHA|STORE|ANY|BIT|REPLACE|MAXLEN|JUSTID|WEIGHTS
)rules";

// Each of the following changes some of those rules, for a whole episode.

inline constexpr std::string_view kNumericRules = R"rules(
member = 6:<0..2>|6:<-5..20>|<0..9>.5
value = <-9..30>
)rules";

// Collections grow to thousands of elements, and strings to many pages.
inline constexpr std::string_view kManyRules = R"rules(
n = 7:0|1
bulk = <50..300>
member = 40:m<0..3999>|<odd>
swept = m<sweep:4000>
score = 6:<-2000..2000>|<0..3>|<float>
index = 4:<-8..8>|12:<-3000..3000>|<edge>
count = 10:<1..5>|10:<6..200>|0|<edge>
offset = 4:<0..70000>|4:(1638|3276|6553)<0..9>|<0..1000000>|<edge>
bit = 4:<0..600000>|4:(1310|2621)<60..89>|<0..8000000>|<edge>
)rules";

// The sizes lie around those at which members, values and strings move to pages of their own.
inline constexpr std::string_view kLongRules = R"rules(
member = 4:(a|b|c)|4:<fill:600><0..9>|2:<0..5><fill:600>|3:<fill:510>(a|ab|abc)|<fill:600>
  2:<fill:5000><0..2>|<fill:40000>[a|b]|<odd>
value = 4:<member>|2:<int>|2:<fill:1022>(a|ab|abc)|<fill:16382>(a|ab|abc)|3:<noise:3000>
  <noise:40000>
offset = 4:<0..20>|4:<0..50000>|2:1638<0..9>|<edge>
bit = 4:<0..70>|4:<0..400000>|2:1310<60..89>|<edge>
)rules";

// After kManyRules: few elements fit in a page, so trees grow deep.
inline constexpr std::string_view kDeepRules = R"rules(
bulk = <20..80>
member = 40:<fill:400><0..999>|10:<fill:700><0..299>|10:<0..299><fill:200>|<odd>
swept = <fill:400><sweep:1000>
index = 4:<-8..8>|12:<-800..800>|<edge>
)rules";

}  // namespace ridge::difference
