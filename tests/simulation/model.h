#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace ridge {

// One database as a plain map. It takes commands and gives replies as SimClient spells them.
class Model {
 public:
  std::string Run(const std::string& command, UnixMs now);

 private:
  struct Item {
    std::string value;
    std::optional<UnixMs> deadline;
  };

  std::string RunOnKey(const std::vector<std::string>& words, UnixMs now);

  std::map<std::string, Item> items_;
};

}  // namespace ridge
