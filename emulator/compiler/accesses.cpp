// Loads, stores, atomics and copies.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "compiler/translator.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// The widths of the pieces, up to eight bytes each, in which this many bytes are moved.
Widths pieces_of(std::uint64_t bytes) {
  Widths widths;
  for (unsigned piece = 8; bytes != 0; piece /= 2) {
    for (; bytes >= piece; bytes -= piece) widths.push_back(8 * piece);
  }
  return widths;
}

/// Calls `visit(member, offset)` for each member of a struct or array.
void for_each_member(const llvm::DataLayout& layout, llvm::Type* type, auto visit) {
  if (auto* record = dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i) {
      visit(record->getElementType(i), layout.getStructLayout(record)->getElementOffset(i));
    }
    return;
  }
  llvm::Type* element = type->getArrayElementType();
  for (std::uint64_t i = 0; i < type->getArrayNumElements(); ++i) {
    visit(element, layout.getTypeAllocSize(element) * i);
  }
}

/// How many bits of each part of a scalar or vector are kept in memory.
Widths stored_widths(const llvm::DataLayout& layout, llvm::Type* type) {
  const bool is_short = type->isPtrOrPtrVectorTy() && layout.getPointerTypeSizeInBits(type) == 32;
  return is_short ? Widths(widths_of(type).size(), 32) : widths_of(type);
}

Atomic atomic_kind(const llvm::AtomicRMWInst& instruction) {
  using A = llvm::AtomicRMWInst;
  const bool is_bfloat = instruction.getType()->getScalarType()->isBFloatTy();
  if (is_bfloat && instruction.getOperation() == A::FAdd) return Atomic::bfloat_add;
  switch (is_bfloat ? A::BAD_BINOP : instruction.getOperation()) {
    case A::Xchg: return Atomic::exchange;
    case A::Add: return Atomic::add;
    case A::Sub: return Atomic::sub;
    case A::And: return Atomic::bit_and;
    case A::Or: return Atomic::bit_or;
    case A::Xor: return Atomic::bit_xor;
    case A::Nand: return Atomic::nand;
    case A::Min: return Atomic::smin;
    case A::Max: return Atomic::smax;
    case A::UMin: return Atomic::umin;
    case A::UMax: return Atomic::umax;
    case A::UIncWrap: return Atomic::increment;
    case A::UDecWrap: return Atomic::decrement;
    case A::FAdd: return Atomic::fadd;
    case A::FSub: return Atomic::fsub;
    case A::FMin: return Atomic::fmin;
    case A::FMax: return Atomic::fmax;
    default: throw Refusal("this atomic " + A::getOperationName(instruction.getOperation()).str());
  }
}

/// Whether an atomic or a fence makes earlier writes visible to other workgroups.
bool releases(const llvm::Instruction& instruction, llvm::AtomicOrdering ordering) {
  const auto scope = llvm::getAtomicSyncScopeID(&instruction);
  if (!scope || !llvm::isReleaseOrStronger(ordering)) return false;
  const llvm::StringRef name = instruction.getContext().getSyncScopeName(*scope).value_or("");
  return name.empty() || name == "one-as" || name.starts_with("agent");
}

/// Whether a plain load only guesses what a later atomic on its address will find. That is how a
/// compare-and-swap loop begins, and how a needless atomic minimum or maximum is skipped. A stale
/// value then costs time, and changes no result.
bool is_guess(const llvm::LoadInst& load, const llvm::DominatorTree& dominators) {
  using A = llvm::AtomicRMWInst;
  const llvm::Value* pointer = load.getPointerOperand()->stripPointerCasts();
  const auto checks = [&](const llvm::User* user, const auto& self) -> bool {
    if (llvm::Operator::getOpcode(user) == llvm::Instruction::AddrSpaceCast) {
      return llvm::any_of(user->users(), [&](const llvm::User* next) { return self(next, self); });
    }
    const auto* update = dyn_cast<A>(user);
    const bool can_be_repeated = isa<llvm::AtomicCmpXchgInst>(user) ||
                                 (update && llvm::is_contained({A::Min, A::Max, A::UMin, A::UMax,
                                                                A::FMin, A::FMax, A::And, A::Or},
                                                               update->getOperation()));
    const auto* atomic = dyn_cast<llvm::Instruction>(user);
    return can_be_repeated && atomic->getFunction() == load.getFunction() &&
           dominators.dominates(&load, atomic);
  };
  return pointer->hasUseList() && llvm::any_of(pointer->users(), [&](const llvm::User* user) {
           return checks(user, checks);
         });
}

}  // namespace

void Translator::wait_for_memory(std::int64_t still_under_way) {
  if (module_.program.loads_directly) emit_.effect({.op = Op::wait, .imm = still_under_way});
}

void Translator::access(const llvm::Value* pointer, std::uint64_t bytes, std::uint8_t flags,
                        std::uint64_t offset) {
  if (bytes > kLargestAccess) throw Refusal("a load or store of over 256 bytes");
  if (flags & flag::synchronizes) {
    const unsigned space = llvm::getUnderlyingObject(pointer)->getType()->getPointerAddressSpace();
    needs_.communicates |= space != kSharedSpace && space != kPrivateSpace;
  }
  const auto [base, displacement] = base_and_offset(pointer);
  emit_.effect({.op = Op::access,
                .flags = flags,
                .size = static_cast<std::uint16_t>(bytes),
                .a = base,
                .imm = displacement + static_cast<std::int64_t>(offset)});
}

Parts Translator::assemble(llvm::Type* type, std::uint64_t offset, Reader read) {
  Parts out;
  if (type->isAggregateType()) {
    for_each_member(module_.layout, type, [&](llvm::Type* member, std::uint64_t at) {
      llvm::append_range(out, assemble(member, offset + at, read));
    });
    return out;
  }
  const Widths pieces = pieces_of(module_.layout.getTypeStoreSize(type));
  for (const unsigned bits : pieces) {
    out.push_back(read(offset, bits / 8));
    offset += bits / 8;
  }
  out = emit_.repack(out, pieces, stored_widths(module_.layout, type));
  if (stored_widths(module_.layout, type) != widths_of(type)) {
    for (Reg& part : out) part = pointer_from(part, type);
  }
  return out;
}

Parts Translator::read_arguments(llvm::Type* type, std::uint64_t offset) {
  return assemble(type, offset, [&](std::uint64_t at, unsigned bytes) {
    return module_.presets.input({static_cast<std::uint32_t>(at), bytes});
  });
}

Parts Translator::read(llvm::Type* type) {
  return assemble(type, 0, [&](std::uint64_t at, unsigned bytes) {
    return emit_.value(bytes > 4, {.op = Op::read,
                                   .size = static_cast<std::uint16_t>(bytes),
                                   .imm = static_cast<std::int64_t>(at)});
  });
}

void Translator::write(llvm::Type* type, const Parts& value, std::uint64_t offset) {
  if (type->isAggregateType()) {
    auto next = value.begin();
    for_each_member(module_.layout, type, [&](llvm::Type* member, std::uint64_t at) {
      const auto first = std::exchange(next, next + widths_of(member).size());
      write(member, Parts(first, next), offset + at);
    });
    return;
  }
  const Widths pieces = pieces_of(module_.layout.getTypeStoreSize(type));
  const Widths widths = stored_widths(module_.layout, type);
  Parts stored = value;
  if (widths != widths_of(type)) {
    for (Reg& part : stored) part = emit_.clip(part, 32);
  }
  for (const auto [piece, bits] : llvm::zip(emit_.repack(stored, widths, pieces), pieces)) {
    emit_.effect({.op = Op::write,
                  .size = static_cast<std::uint16_t>(bits / 8),
                  .a = piece,
                  .imm = static_cast<std::int64_t>(offset)});
    offset += bits / 8;
  }
}

Parts Translator::atomic(Atomic kind, llvm::Type* type, const Parts& value, Reg expected,
                         bool is_used) {
  const std::uint16_t bytes = module_.layout.getTypeStoreSize(type->getScalarType());
  if (bytes > 8) throw Refusal("an atomic of over 64 bits");
  Parts out;
  for (const Reg element : value) {
    out.push_back(is_used ? emit_.fresh(element.wide()) : Reg{});
    emit_.effect({.op = Op::atomic,
                  .flags = static_cast<std::uint8_t>(kind),
                  .size = bytes,
                  .out = out.back(),
                  .a = element,
                  .b = expected,
                  .imm = static_cast<std::int64_t>(bytes * (out.size() - 1))});
  }
  return out;
}

/// All of the source is read before anything is written, which also serves memmove.
void Translator::copy(const llvm::CallInst& call, std::uint64_t length, bool is_fill) {
  const std::uint8_t padding =
      module_.padded_copies.contains(call.getDebugLoc().get()) ? flag::has_padding : 0;
  std::vector<std::pair<llvm::Type*, Parts>> chunks;
  for (std::uint64_t at = 0; at < length; at += kLargestAccess) {
    const std::uint64_t bytes = std::min<std::uint64_t>(length - at, kLargestAccess);
    llvm::Type* type = llvm::IntegerType::get(call.getContext(), 8 * bytes);
    if (is_fill) {
      const Parts repeated(bytes, reg(call.getArgOperand(1)));
      chunks.emplace_back(type, emit_.repack(repeated, Widths(bytes, 8), widths_of(type)));
    } else {
      access(call.getArgOperand(1), bytes, flag::reads, at);
      chunks.emplace_back(type, read(type));
    }
  }
  for (const auto& [index, chunk] : llvm::enumerate(chunks)) {
    access(call.getArgOperand(0), chunk.first->getIntegerBitWidth() / 8, flag::writes | padding,
           index * kLargestAccess);
    write(chunk.first, chunk.second);
  }
}

Translator::Result Translator::memory(const llvm::Instruction& instruction) {
  const auto bytes = [&](llvm::Type* type) { return module_.layout.getTypeStoreSize(type); };
  const std::uint8_t order =
      instruction.isAtomic() || instruction.isVolatile() ? flag::synchronizes : 0;
  const auto release = [&](llvm::AtomicOrdering ordering) {
    if (llvm::isStrongerThanMonotonic(ordering)) wait_for_memory(0);
    if (!releases(instruction, ordering)) return;
    emit_.effect({.op = Op::fence});
    needs_.communicates |= isa<llvm::FenceInst>(instruction);  // It makes plain loads into polls.
  };

  if (const auto* step = dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    return Parts{address(*step)};
  }
  if (const auto* load = dyn_cast<llvm::LoadInst>(&instruction)) {
    const auto [base, offset] = base_and_offset(load->getPointerOperand());
    const auto known = module_.presets.value_of(base);
    if (known && space_of(*known) == Space::arguments && offset >= 0) {
      return read_arguments(load->getType(), *known + offset - aperture(Space::arguments));
    }
    const std::uint8_t guess = is_guess(*load, dominators_) ? flag::guess : 0;
    access(load->getPointerOperand(), bytes(load->getType()), flag::reads | order | guess);
    return read(load->getType());
  }
  if (const auto* store = dyn_cast<llvm::StoreInst>(&instruction)) {
    llvm::Type* type = store->getValueOperand()->getType();
    const std::uint8_t padding =
        module_.padded_copies.contains(store->getDebugLoc().get()) ? flag::has_padding : 0;
    release(store->getOrdering());
    access(store->getPointerOperand(), bytes(type), flag::writes | order | padding);
    write(type, parts(store->getValueOperand()));
    return Parts{};
  }
  if (const auto* update = dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    release(update->getOrdering());
    access(update->getPointerOperand(), bytes(update->getType()),
           flag::reads | flag::writes | order);
    return atomic(atomic_kind(*update), update->getType(), parts(update->getValOperand()), {},
                  !update->use_empty());
  }
  if (const auto* swap = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    llvm::Type* type = swap->getNewValOperand()->getType();
    const Reg expected = reg(swap->getCompareOperand());
    release(swap->getSuccessOrdering());
    access(swap->getPointerOperand(), bytes(type), flag::reads | flag::writes | order);
    const Reg old =
        atomic(Atomic::compare_exchange, type, parts(swap->getNewValOperand()), expected, true)[0];
    return Parts{old, emit_.compare(Op::eq, old, expected)};
  }
  if (const auto* fence = dyn_cast<llvm::FenceInst>(&instruction)) {
    release(fence->getOrdering());
    return Parts{};
  }
  if (const auto* variable = dyn_cast<llvm::AllocaInst>(&instruction)) {
    if (!variable->isStaticAlloca()) throw Refusal("an array whose size is not constant");
    const std::uint64_t size = *variable->getAllocationSize(module_.layout);
    if (size > kLargestVariable) throw Refusal("a private array of over 128 KiB");
    auto& privates = module_.program.privates;
    privates.push_back({variable->getName().split('.').first.str(), size});
    return Parts{emit_.value(
        true, {.op = Op::allocate, .imm = static_cast<std::int64_t>(privates.size() - 1)})};
  }
  return std::nullopt;
}

}  // namespace hipemu
