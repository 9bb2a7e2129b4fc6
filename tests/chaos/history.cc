#include "tests/chaos/history.h"

#include <map>
#include <numeric>

#include "tests/chaos/versions.h"
#include "tests/chaos/violation.h"

namespace ridge::chaos {
namespace {

// Each says that its first operation took effect before its second.
using Edges = std::multimap<size_t, size_t>;

void AddKeyOrder(const History& history, const std::vector<Versions>& versions, Edges& edges) {
  using State = std::pair<size_t, uint64_t>;
  std::map<State, size_t> maker, replacer;
  for (size_t at = 0; at < versions.size(); ++at) {
    const auto& [saw, made, stands_in] = versions[at];
    const size_t key = history.operations[at].key;
    if (made) maker[{key, *made}] = at;
    if (!made || !saw) continue;
    if (const auto [other, added] = replacer.try_emplace({key, *saw}, at); !added) {
      Violated("a write is lost, since two followed the same state: {} and {}",
               history.Describe(other->second), history.Describe(at));
    }
  }
  for (size_t at = 0; at < versions.size(); ++at) {
    if (!versions[at].saw) continue;
    const State seen(history.operations[at].key, *versions[at].saw);
    if (seen.second != 0 && !maker.contains(seen)) {
      Violated("part of a write was seen: {}", history.Describe(at));
    }
    if (seen.second != 0) edges.emplace(maker[seen], at);
    if (!versions[at].made && replacer.contains(seen)) edges.emplace(at, replacer[seen]);
  }
}

void AddConnectionOrder(const History& history, const std::vector<Versions>& versions,
                        Edges& edges) {
  std::map<std::pair<int, int>, size_t> latest;
  for (size_t at = 0; at < versions.size(); ++at) {
    if (!versions[at].took_effect() || versions[at].stands_in) continue;
    const Operation& operation = history.operations[at];
    const auto [before, added] =
        latest.try_emplace({operation.connection, history.keys[operation.key].slot}, at);
    if (!added) edges.emplace(std::exchange(before->second, at), at);
  }
}

// `blocked` is on a cycle or after one.
std::string DescribeCycle(const History& history, const Edges& edges,
                          const std::vector<int>& waits_for, size_t blocked) {
  std::map<size_t, size_t> before;
  for (const auto& [first, second] : edges) {
    if (waits_for[first] > 0) before[second] = first;
  }
  for (size_t steps = before.size(); steps > 0; --steps) blocked = before.at(blocked);
  std::string text = history.Describe(blocked);
  for (size_t at = before.at(blocked); at != blocked; at = before.at(at)) {
    text += ", after " + history.Describe(at);
  }
  return text;
}

}  // namespace

std::string History::ValueFor(size_t position, size_t padding) {
  return fmt::format("<{}{}>", position, std::string(padding, '.'));
}

std::string History::Describe(size_t position) const {
  const Operation& operation = operations[position];
  const std::string_view reply = operation.reply;
  const bool long_value = reply.size() > 24 && !reply.starts_with('-');
  return fmt::format("#{} ({} {} on connection {}: {:.24})", position,
                     operation.writes ? "write" : "read", keys[operation.key].name,
                     operation.connection, long_value ? reply.substr(reply.rfind('<')) : reply);
}

// In an order that the edges allow, it gives each operation the earliest moment that it can have.
void CheckHistory(const History& history) {
  const std::vector<Operation>& operations = history.operations;
  const std::vector<Versions> versions = FindVersions(history);
  Edges edges;
  AddKeyOrder(history, versions, edges);
  AddConnectionOrder(history, versions, edges);

  std::vector<int> waits_for(operations.size());
  for (const auto& [first, second] : edges) ++waits_for[second];
  // Of an operation and all before it, the one that was sent last.
  std::vector<size_t> last_sent(operations.size());
  std::iota(last_sent.begin(), last_sent.end(), 0);
  std::vector<size_t> ready;
  for (size_t at = 0; at < operations.size(); ++at) {
    if (waits_for[at] == 0) ready.push_back(at);
  }
  while (!ready.empty()) {
    const size_t at = ready.back();
    ready.pop_back();
    if (operations[at].outcome == Operation::Outcome::kDone &&
        operations[last_sent[at]].sent > operations[at].answered) {
      Violated("not linearizable: {} was sent after the reply to {}, but took effect before it",
               history.Describe(last_sent[at]), history.Describe(at));
    }
    for (auto [edge, end] = edges.equal_range(at); edge != end; ++edge) {
      last_sent[edge->second] = std::max(last_sent[edge->second], last_sent[at]);
      if (--waits_for[edge->second] == 0) ready.push_back(edge->second);
    }
  }
  for (size_t at = 0; at < operations.size(); ++at) {
    if (waits_for[at] == 0) continue;
    Violated("out of order: {}, after the first", DescribeCycle(history, edges, waits_for, at));
  }
}

}  // namespace ridge::chaos
