#pragma once

#include <cstdint>
#include <random>

namespace ridge {

// Set only by a simulation that has to be replayable.
inline std::mt19937_64* seeded_random_ids = nullptr;

// From the system's entropy, for identities and hash seeds.
inline uint64_t RandomId() {
  if (seeded_random_ids != nullptr) return (*seeded_random_ids)() | 1;
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

}  // namespace ridge
