// Runs a wave in lockstep. Lanes that branch to a later block wait there for the others.
#include "executor/wave.hpp"

#include "executor/launch.hpp"

namespace hipemu {
namespace {

constexpr std::size_t kDeepestCall = 1024;

[[gnu::noinline]] void run_observed(Wave& wave, const Instruction* instruction,
                                    const Instruction* end, const Handler* handler) {
  const Routine& routine = *wave.frame.routine;
  const u8* is_in_chain = &routine.address_chains[handler - routine.handlers.data()];
  const Checkers& checkers = wave.launch->checkers;
  for (; instruction != end; ++instruction) {
    checkers.instruction(wave, *instruction, *is_in_chain++);
    (*handler++)(wave, *instruction);
  }
}

[[gnu::noinline]] void show_checkers(const Wave& wave, const Block& block) {
  wave.launch->checkers.block_ends(wave, block);
}

[[gnu::always_inline]] inline void run(Wave& wave, const Span& span) {
  const Routine& routine = *wave.frame.routine;
  if (span.edge >= 0) routine.counters[span.edge] = 1;
  if (span.count == 0) return;
  const Instruction* instruction = routine.function->code.data() + span.first;
  const Handler* handler = routine.handlers.data() + span.first;
  const Instruction* end = instruction + span.count;
  if (!wave.observed) [[likely]] {
    wave.unobserved_end = end;
    do {
      (*handler++)(wave, *instruction);
    } while (++instruction < wave.unobserved_end);
    if (instruction == end) [[likely]]
      return;
  }
  run_observed(wave, instruction, end, handler);
}

bool anyone_waits(const Wave& wave) { return wave.waiting.size() > wave.frame.first_waiting; }

void wait_at(Wave& wave, u32 block, Mask lanes) {
  std::vector<Waiting>& list = wave.waiting;
  std::size_t place = list.size();
  while (place != wave.frame.first_waiting && list[place - 1].block < block) --place;
  if (place != wave.frame.first_waiting && list[place - 1].block == block) {
    list[place - 1].lanes |= lanes;
    return;
  }
  list.push_back({block, lanes});
  for (std::size_t i = list.size() - 1; i != place; --i) std::swap(list[i], list[i - 1]);
}

void take_earliest(Wave& wave) {
  wave.frame.block = wave.waiting.back().block;
  wave.active = wave.waiting.back().lanes;
  wave.waiting.pop_back();
}

/// Sends the active lanes to a block, and goes on with whichever lanes are furthest behind.
[[gnu::always_inline]] inline void go_to(Wave& wave, u32 block) {
  if (!anyone_waits(wave) || block < wave.waiting.back().block) {
    wave.frame.block = block;
    return;
  }
  const Mask lanes = wave.active;
  take_earliest(wave);
  if (wave.frame.block == block) {
    wave.active |= lanes;
  } else {
    wait_at(wave, block, lanes);
  }
}

void bind_frame(Wave& wave) {
  const std::size_t rows = wave.frame.first_row + wave.frame.routine->function->frame_rows;
  if (wave.stack.size() < rows) wave.stack.resize(rows);
  wave.banks[static_cast<unsigned>(Bank::frame)] =
      reinterpret_cast<std::byte*>(wave.stack.data() + wave.frame.first_row);
}

/// Calls the first lane's function, with the lanes that agree on it. The others go next.
void call(Wave& wave, const Block& block, Mask lanes) {
  Module& module = wave.launch->module;
  const Culprit culprit{wave, first_lane(lanes), block.site};
  const u64 target = wave.value(block.operand, culprit.lane);
  const u64 function = target - aperture(Space::code);
  if (function >= module.program.functions.size()) {
    report(culprit, "bad-call", "a call through a pointer that is not a function's");
  }
  if (wave.callers.size() == kDeepestCall) {
    report(culprit, "stack-overflow", "calls are nested over 1,024 deep");
  }
  const Mask agreeing = lanes & mask_of(as_lanes(wave.row<u64>(block.operand)) == target);
  wait_at(wave, block.edges[0].target, agreeing);
  wave.callers.emplace_back(wave.frame, lanes & ~agreeing);
  wave.frame = {.routine = &module.routine(function),
                .first_row = wave.frame.first_row + wave.frame.routine->function->frame_rows,
                .first_waiting = static_cast<u32>(wave.waiting.size()),
                .first_private = wave.private_count};
  wave.active = agreeing;
  bind_frame(wave);
}

/// The active lanes leave their function. Returns whether any lane has more to do.
bool leave(Wave& wave) {
  if (!anyone_waits(wave)) {
    if (wave.callers.empty()) return false;
    const auto [caller, yet_to_call] = wave.callers.back();
    wave.callers.pop_back();
    wave.private_count = wave.frame.first_private;
    wave.frame = caller;
    bind_frame(wave);
    if (yet_to_call != 0) {
      call(wave, wave.block(), yet_to_call);
      return true;
    }
  }
  take_earliest(wave);
  return true;
}

Pause run_blocks(Wave& wave, u64 deadline) {
  Launch& launch = *wave.launch;
  do {
    const Block& block = wave.block();
    launch.time += block.cost;
    run(wave, block.body);
    if (wave.observed) [[unlikely]]
      show_checkers(wave, block);
    const Edge* edge = block.edges.data();
    switch (block.exit) {
      case Exit::branch: {
        const Mask taken = wave.active & mask_of(as_lanes(wave.row<u32>(block.operand)) != 0);
        if (taken != 0 && taken != wave.active) {
          const Mask rest = std::exchange(wave.active, taken) & ~taken;
          run(wave, edge->moves);
          wait_at(wave, edge->target, taken);
          wave.active = rest;
        }
        if (taken != wave.active) ++edge;
        [[fallthrough]];
      }
      case Exit::jump:
        run(wave, edge->moves);
        go_to(wave, edge->target);
        break;
      case Exit::barrier:
        wave.barrier = &block;
        go_to(wave, edge->target);
        return Pause::barrier;
      case Exit::call: call(wave, block, wave.active); break;
      case Exit::leave:
        if (!leave(wave)) return Pause::finished;
        break;
    }
  } while (!wave.stalled && launch.time < deadline);
  return std::exchange(wave.stalled, false) ? Pause::stalled : Pause::preempted;
}

}  // namespace

const Block& Wave::block() const { return frame.routine->function->blocks[frame.block]; }

void start(Wave& wave) {
  Module& module = wave.launch->module;
  const auto bind = [&](Bank bank, Row* rows) {
    wave.banks[static_cast<unsigned>(bank)] = reinterpret_cast<std::byte*>(rows);
  };
  bind(Bank::wave, wave.rows.data());
  bind(Bank::launch, module.inputs.data());
  bind(Bank::constant, module.constants.data());
  wave.frame = {.routine = &module.routine(wave.launch->kernel.function)};
  bind_frame(wave);
  wave.active = wave.launched;
  wave.observed = wave.launch->settings.all_checkers;
  wave.followers = 0;
  wave.barrier = nullptr;
  wave.stalled = wave.saturates = false;
  wave.waiting.clear();
  wave.callers.clear();
  wave.printing.clear();
  wave.private_count = 0;
  wave.recent_polls = {};
}

Pause resume(Wave& wave, u64 deadline) {
  wave.barrier = nullptr;
  return run_blocks(wave, deadline);
}

}  // namespace hipemu
