// The main function for Catch2 v2, which ships none.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
