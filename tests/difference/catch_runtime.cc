// tests/support/process.cc refers to Catch2, so ridge_diff needs all of it but its main().

#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
