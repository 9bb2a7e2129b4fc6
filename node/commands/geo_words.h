#pragma once

// How the geo commands read and write points and lengths.

#include <string>

#include "node/types/geohash.h"
#include "protocol/arg_reader.h"
#include "protocol/reply_writer.h"

namespace ridge {

class GeoArgReader : public ArgReader {
 public:
  using ArgReader::ArgReader;
  GeoArgReader(const GeoArgReader&) = delete;
  GeoArgReader& operator=(const GeoArgReader&) = delete;

  GeoPoint Point();
  double MetersPerUnit();
  // For an error that quotes the client.
  void FailWith(std::string error);

 private:
  std::string error_text_;
};

void ReplyWithPoint(ReplyWriter& reply, GeoPoint point);
// A string with four decimals, in RESP3 too.
void ReplyWithDistance(ReplyWriter& reply, double distance);

}  // namespace ridge
