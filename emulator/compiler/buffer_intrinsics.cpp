// Intrinsics that touch memory: copies, and raw buffer resources.
#include <llvm/ADT/StringSwitch.h>

#include "compiler/translator.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

constexpr std::uint64_t kVolatileBit = 1U << 31;
constexpr std::uint64_t kDeviceScopeBit = 1U << 4;  // sc1
constexpr std::uint64_t kSwizzleBit = 1U << 3;

std::optional<Atomic> buffer_atomic(llvm::StringRef name, const llvm::Type* type) {
  return llvm::StringSwitch<std::optional<Atomic>>(name)
      .Case("atomic.swap", Atomic::exchange)
      .Case("atomic.cmpswap", Atomic::compare_exchange)
      .Case("atomic.add", Atomic::add)
      .Case("atomic.sub", Atomic::sub)
      .Case("atomic.and", Atomic::bit_and)
      .Case("atomic.or", Atomic::bit_or)
      .Case("atomic.xor", Atomic::bit_xor)
      .Case("atomic.smin", Atomic::smin)
      .Case("atomic.smax", Atomic::smax)
      .Case("atomic.umin", Atomic::umin)
      .Case("atomic.umax", Atomic::umax)
      .Case("atomic.inc", Atomic::increment)
      .Case("atomic.dec", Atomic::decrement)
      .Case("atomic.fmin", Atomic::fmin)
      .Case("atomic.fmax", Atomic::fmax)
      .Case("atomic.fadd", type->getScalarType()->isBFloatTy() ? Atomic::bfloat_add : Atomic::fadd)
      .Default(std::nullopt);
}

}  // namespace

/// The operands are any data, then the descriptor, voffset, soffset and the cache policy.
Parts Translator::buffer_intrinsic(const Call& call, llvm::StringRef name) {
  const auto kind = buffer_atomic(name, call.getType());
  if (!kind && name != "load" && name != "store") {
    throw Refusal("the intrinsic " + call.getCalledFunction()->getName().str());
  }
  const unsigned first = call.arg_size() - 4;
  const llvm::Value* resource = call.getArgOperand(first);
  const Parts descriptor = emit_.repack(parts(resource), widths_of(resource->getType()), {64, 64});
  const std::uint64_t policy = immediate(call, first + 3);
  if (policy & kSwizzleBit) throw Refusal("swizzled buffer accesses");

  llvm::Type* type = first == 0 ? call.getType() : call.getArgOperand(0)->getType();
  const std::uint16_t bytes = module_.layout.getTypeStoreSize(type);
  if (bytes > 16) throw Refusal("a buffer access of over 16 bytes");
  std::uint8_t flags = (name != "store" ? flag::reads : 0) | (name != "load" ? flag::writes : 0);
  if (kind || (policy & (kVolatileBit | kDeviceScopeBit))) {
    flags |= flag::synchronizes;
    needs_.communicates = true;
  }
  const Reg scalar_offset = argument(call, first + 2);
  const bool has_scalar_offset = module_.presets.value_of(scalar_offset) != 0U;
  if (has_scalar_offset) stage({scalar_offset});
  emit_.effect({.op = Op::buffer_access,
                .flags = flags,
                .size = bytes,
                .a = descriptor[0],
                .b = descriptor[1],
                .c = argument(call, first + 1),
                .imm = has_scalar_offset});

  if (name == "load") return read(type);
  const Parts& data = parts(call.getArgOperand(0));
  if (kind)
    return atomic(*kind, type, data, first == 2 ? argument(call, 1) : Reg{}, !call.use_empty());
  write(type, data);
  return {};
}

Translator::Result Translator::memory_intrinsic(const Call& call, llvm::StringRef name) {
  if (name.starts_with("memcpy") || name == "memmove" || name.starts_with("memset")) {
    copy(call, name.starts_with("memset"));
    return Parts{};
  }
  if (name.consume_front("amdgcn.raw.ptr.buffer.") || name.consume_front("amdgcn.raw.buffer.")) {
    return buffer_intrinsic(call, name);
  }
  if (name == "amdgcn.make.buffer.rsrc" &&
      call.getType()->getPointerAddressSpace() == kDescriptorSpace) {
    const Parts fields{emit_.clip(argument(call, 0), 48), argument(call, 1),
                       emit_.clip(argument(call, 2), 32), argument(call, 3)};
    return emit_.repack(fields, {48, 16, 32, 32}, {64, 64});
  }
  if (name == "amdgcn.is.shared" || name == "amdgcn.is.private") {
    const Space space = name == "amdgcn.is.shared" ? Space::shared : Space::lane_private;
    return Parts{emit_.compare(Op::eq, emit_.extract(argument(call, 0), 32, 32),
                               emit_.narrow(aperture(space) >> 32))};
  }
  if (name == "ptrmask" && argument(call, 1).wide()) {
    return Parts{emit_.op(Op::bit_and, argument(call, 0), argument(call, 1))};
  }
  return std::nullopt;
}

}  // namespace hipemu
