// Blocks, phis and calls.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>

#include "compiler/assembly/inline_assembly.hpp"
#include "compiler/finish.hpp"
#include "compiler/intrinsics/call.hpp"
#include "compiler/translator.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

using llvm::BasicBlock;
using llvm::dyn_cast;
using BlockList = std::vector<const BasicBlock*>;

/// Appends the blocks of `loop` in topological order, with each inner loop in one piece.
void append_in_order(const BlockList& topological, const llvm::LoopInfo& loops,
                     const llvm::Loop* loop, BlockList& order) {
  for (const BasicBlock* block : topological) {
    const llvm::Loop* inner = loops.getLoopFor(block);
    if (inner == loop) {
      order.push_back(block);
    } else if (inner && inner->getParentLoop() == loop && inner->getHeader() == block) {
      append_in_order(topological, loops, inner, order);
    }
  }
}

BlockList execution_order(const llvm::Function& function, const llvm::DominatorTree& dominators) {
  const llvm::ReversePostOrderTraversal<const llvm::Function*> traversal(&function);
  BlockList order;
  append_in_order({traversal.begin(), traversal.end()}, llvm::LoopInfo(dominators), nullptr, order);
  return order;
}

}  // namespace

bool Translator::attempt(llvm::function_ref<void()> step) {
  try {
    step();
    return true;
  } catch (const Refusal& refusal) {
    emit_.effect({.op = Op::refuse, .imm = module_.gap(emit_.site, refusal)});
    return false;
  }
}

Needs Translator::translate() {
  const auto denormals = source_.getDenormalMode(llvm::APFloat::IEEEsingle());
  emit_.flushes_denormals = denormals.outputsAreZero();
  if (const auto gap = module_.gap_of_every_kernel) emit_.effect({.op = Op::refuse, .imm = *gap});
  attempt([&] {
    if (source_.getDenormalMode(llvm::APFloat::IEEEdouble()).outputsAreZero()) {
      throw Refusal("flushing the denormals of half and double");
    }
    receive_arguments();
  });
  for (const BasicBlock* block : execution_order(source_, dominators_)) translate_block(*block);
  for (const auto& [block, edge, target] : open_edges_) {
    function_.blocks[block].edges[edge].target = first_block_.at(target);
  }
  finish(function_);
  return needs_;
}

const Parts& Translator::parts(const llvm::Value* value) {
  if (const auto known = values_.find(value); known != values_.end()) return known->second;
  if (const auto* constant = dyn_cast<llvm::Constant>(value)) {
    return values_[value] = module_.constant(*constant, needs_);
  }
  // This is a phi, met first on one of its edges, or else the result of something that was refused.
  Parts fresh;
  for (const unsigned bits : widths_of(value->getType())) fresh.push_back(emit_.fresh(bits > 32));
  return values_[value] = fresh;
}

Reg Translator::reg(const llvm::Value* value) {
  const Parts& all = parts(value);
  if (all.size() != 1) throw Refusal("this operation on a vector or a 128-bit value");
  return all[0];
}

void Translator::receive_arguments() {
  if (source_.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL) {
    const std::vector<Field> fields = parameters_of(source_);
    for (const llvm::Argument& argument : source_.args()) {
      const std::uint32_t offset = fields[argument.getArgNo()].offset;
      values_[&argument] = argument.hasByRefAttr()
                               ? Parts{emit_.wide(aperture(Space::arguments) + offset)}
                               : read_arguments(argument.getType(), offset);
    }
    return;
  }
  unsigned next_slot = 0;
  for (const llvm::Argument& argument : source_.args()) {
    if (argument.hasByValAttr()) throw Refusal("a byval argument in a call that is not inlined");
    next_slot += (values_[&argument] = unstage(widths_of(argument.getType()), next_slot)).size();
  }
}

void Translator::translate_block(const BasicBlock& block) {
  first_block_[&block] = function_.blocks.size();
  for (const llvm::Instruction& instruction : block) {
    // An instruction without a line of its own most likely belongs to the one before.
    if (const std::uint32_t site = module_.site(instruction.getDebugLoc().get())) emit_.site = site;
    if (instruction.isTerminator()) {
      translate_exit(instruction);
    } else if (!llvm::isa<llvm::PHINode>(instruction)) {
      attempt([&] { values_[&instruction] = translate_instruction(instruction); });
    }
  }
}

Parts Translator::translate_instruction(const llvm::Instruction& instruction) {
  if (const auto* as_call = dyn_cast<llvm::CallInst>(&instruction)) return call(*as_call);
  if (Result result = rearrangement(instruction)) return *result;
  if (Result result = memory(instruction)) return *result;
  if (Result result = arithmetic(instruction)) return *result;
  throw Refusal(std::string("the instruction ") + instruction.getOpcodeName());
}

Block& Translator::end_block(Exit exit, Reg operand) {
  Block& block = function_.blocks.emplace_back();
  block.body = {block_start_, static_cast<std::uint32_t>(function_.code.size()) - block_start_};
  block.site = emit_.site;
  block.exit = exit;
  block.operand = operand;
  block_start_ = function_.code.size();
  return block;
}

void Translator::interrupt_block(Exit exit, Reg operand) {
  Block& block = end_block(exit, operand);
  block.edges[0].target = function_.blocks.size();
}

void Translator::translate_exit(const llvm::Instruction& exit) {
  if (const auto* branch = dyn_cast<llvm::BranchInst>(&exit)) {
    Reg condition;
    if (branch->isConditional() && !attempt([&] { condition = reg(branch->getCondition()); })) {
      condition = emit_.narrow(0);
    }
    Block& block = end_block(condition ? Exit::branch : Exit::jump, condition);
    for (unsigned i = 0; i < branch->getNumSuccessors(); ++i) {
      block.edges[i].moves = move_phis(*branch->getParent(), *branch->getSuccessor(i));
      open_edges_.emplace_back(function_.blocks.size() - 1, i, branch->getSuccessor(i));
    }
    block_start_ = function_.code.size();
    return;
  }
  attempt([&] {
    if (const auto* leave = dyn_cast<llvm::ReturnInst>(&exit)) {
      if (leave->getReturnValue()) stage(parts(leave->getReturnValue()));
    } else if (llvm::isa<llvm::UnreachableInst>(exit)) {
      emit_.effect({.op = Op::fail});
    } else {
      throw Refusal(std::string("the instruction ") + exit.getOpcodeName());
    }
  });
  end_block(Exit::leave);
}

Span Translator::move_phis(const BasicBlock& from, const BasicBlock& to) {
  const std::uint32_t first = function_.code.size();
  std::vector<std::pair<Reg, Reg>> moves;
  for (const llvm::PHINode& phi : to.phis()) {
    attempt([&] {
      for (const auto [target, source] :
           llvm::zip(parts(&phi), parts(phi.getIncomingValueForBlock(&from)))) {
        if (target != source) moves.emplace_back(target, source);
      }
    });
  }
  // The moves happen at once, so a source that an earlier one overwrites is set aside first.
  std::set<Reg> overwritten;
  for (auto& [target, source] : moves) {
    if (overwritten.contains(source)) {
      source = emit_.value(source.wide(), {.op = Op::move, .a = source});
    }
    overwritten.insert(target);
  }
  for (const auto& [target, source] : moves) emit_.move(target, source);
  return {first, static_cast<std::uint32_t>(function_.code.size()) - first};
}

void Translator::stage(const Parts& parts, unsigned first_slot) {
  if (first_slot + parts.size() > kSlots) throw Refusal("a call with this many arguments");
  for (const Reg part : parts) emit_.move(slot(first_slot++, part.wide()), part);
}

Parts Translator::unstage(const Widths& widths, unsigned first_slot) {
  if (first_slot + widths.size() > kSlots) throw Refusal("a call with this many arguments");
  Parts parts;
  for (const unsigned bits : widths) {
    parts.push_back(emit_.value(bits > 32, {.op = Op::move, .a = slot(first_slot++, bits > 32)}));
  }
  return parts;
}

Parts Translator::call(const llvm::CallInst& call) {
  if (call.isInlineAsm()) throw Refusal(why_not_lowered(call));
  const auto* callee = dyn_cast<llvm::Function>(call.getCalledOperand());
  if (callee && callee->isDeclaration()) return translate_declared({*this, emit_, call});
  Parts arguments;
  for (const llvm::Value* value : call.args()) llvm::append_range(arguments, parts(value));
  stage(arguments);
  interrupt_block(Exit::call, reg(call.getCalledOperand()));
  needs_.calls = true;
  return unstage(widths_of(call.getType()));
}

}  // namespace hipemu
