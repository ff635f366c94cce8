// Which instructions help to compute addresses. Most shifts that overflow only unpack data, and
// following those lane by lane would cost more than all other checking.
#pragma once

#include <vector>

#include "executor/lanes.hpp"
#include "program/program.hpp"

namespace hipemu {

/// For each instruction, 1 if it is an access, or if its result may reach the address of one by
/// way of moves, casts, sums and products alone.
std::vector<u8> find_address_chains(const Function& function);

}  // namespace hipemu
