#include "cluster/sent_batch.h"

#include <bitset>

namespace ridge {

std::string_view SentBatch::RequestAt(size_t position) const {
  const size_t end = position + 1 < starts.size() ? starts[position + 1] : requests.size();
  return requests.view().substr(starts[position], end - starts[position]);
}

Ticket SentBatch::Take(size_t position) {
  const Ticket ticket = tickets[position];
  tickets[position].sink = nullptr;
  --unanswered;
  return ticket;
}

void SentBatch::KeepReadsBeforeWrites() {
  std::bitset<kSlots> written;
  size_t run_end = starts.size();
  for (size_t at = starts.size(); at-- > 0;) {
    RequestHeader header = HeaderAt(at);
    if (header.Has(RequestHeader::kWrites)) {
      written[header.slot] = true;
    } else if (written[header.slot]) {
      header.flags |= RequestHeader::kKeep;
      PutFixed(requests.data() + starts[at], header);
    }
    if (!header.Has(RequestHeader::kStartsRun)) continue;
    for (; run_end > at; --run_end) written[HeaderAt(run_end - 1).slot] = false;
  }
}

}  // namespace ridge
