// Intrinsics that touch memory: copies, raw buffer resources, and loads straight into LDS.
#include "compiler/assembly/inline_assembly.hpp"
#include "compiler/intrinsics/call.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

constexpr std::uint64_t kVolatileBit = 1U << 31;
constexpr std::uint64_t kDeviceScopeBit = 1U << 4;  // sc1
constexpr std::uint64_t kSwizzleBit = 1U << 3;

constexpr auto kBufferAtomics = std::to_array<std::pair<const char*, Atomic>>({
    {"swap", Atomic::exchange},
    {"cmpswap", Atomic::compare_exchange},
    {"add", Atomic::add},
    {"sub", Atomic::sub},
    {"and", Atomic::bit_and},
    {"or", Atomic::bit_or},
    {"xor", Atomic::bit_xor},
    {"smin", Atomic::smin},
    {"smax", Atomic::smax},
    {"umin", Atomic::umin},
    {"umax", Atomic::umax},
    {"inc", Atomic::increment},
    {"dec", Atomic::decrement},
    {"fmin", Atomic::fmin},
    {"fmax", Atomic::fmax},
    {"fadd", Atomic::fadd},
});

/// The cache policy is the last operand of every buffer intrinsic.
void access_buffer(const Call& call, unsigned descriptor_operand, Reg offset, Reg scalar_offset,
                   llvm::Type* type, std::uint8_t flags) {
  const Parts descriptor = call.fields(descriptor_operand, 2, 64);
  const std::uint64_t policy = call.immediate(call.source.arg_size() - 1);
  if (policy & kSwizzleBit) throw Refusal("swizzled buffer accesses");
  const std::uint16_t bytes = call.translator.module().layout.getTypeStoreSize(type);
  if (bytes > 16) throw Refusal("a buffer access of over 16 bytes");
  if (policy & (kVolatileBit | kDeviceScopeBit)) flags |= flag::synchronizes;
  if (flags & flag::synchronizes) call.translator.needs().communicates = true;
  const bool has_scalar_offset = call.translator.module().presets.value_of(scalar_offset) != 0U;
  if (has_scalar_offset) call.translator.stage({scalar_offset});
  call.emit.effect({.op = Op::buffer_access,
                    .flags = flags,
                    .size = bytes,
                    .a = descriptor[0],
                    .b = descriptor[1],
                    .c = offset,
                    .imm = has_scalar_offset});
}

/// The operands are any data, then the descriptor, voffset, soffset and the cache policy.
void access_buffer(const Call& call, llvm::Type* type, std::uint8_t flags) {
  const unsigned first = call.source.arg_size() - 4;
  access_buffer(call, first, call[first + 1], call[first + 2], type, flags);
}

Parts buffer_load(const Call& call) {
  access_buffer(call, call.source.getType(), flag::reads);
  return call.translator.read(call.source.getType());
}

Parts buffer_store(const Call& call) {
  access_buffer(call, call.type(0), flag::writes);
  call.translator.write(call.type(0), call.parts(0));
  return {};
}

Meaning buffer_atomic(Atomic kind) {
  return [kind](const Call& call) {
    llvm::Type* type = call.type(0);
    const bool adds_bfloats = kind == Atomic::fadd && type->getScalarType()->isBFloatTy();
    access_buffer(call, type, flag::reads | flag::writes | flag::synchronizes);
    return call.translator.atomic(adds_bfloats ? Atomic::bfloat_add : kind, type, call.parts(0),
                                  kind == Atomic::compare_exchange ? call[1] : Reg{},
                                  !call.source.use_empty());
  };
}

/// The type that one lane loads straight into LDS. The third operand is its size.
llvm::Type* direct_type(const Call& call) {
  const std::uint64_t bytes = call.immediate(2);
  if (!llvm::is_contained({1U, 2U, 4U, 12U, 16U}, bytes) ||
      bytes > call.chip().widest_direct_load) {
    throw call.refusal("for " + std::to_string(bytes) + " bytes on this chip");
  }
  return llvm::IntegerType::get(call.source.getContext(), 8 * bytes);
}

/// Stores what the last access loaded. The second operand is one address for the whole wave, after
/// which each lane has a slot of 4 or 16 bytes. A byte or a short is widened to fill its slot.
Parts land_in_lds(const Call& call, llvm::Type* type, std::int64_t offset) {
  Emitter& emit = call.emit;
  const Parts data = call.translator.read(type);
  const std::uint16_t bytes = std::max(type->getIntegerBitWidth() / 8, 4U);
  const Reg slot = emit.value(true, {.op = Op::index,
                                     .a = read_first_lane(emit, call.parts(1))[0],
                                     .b = lane_number(emit),
                                     .imm = bytes == 4 ? 4 : 16});
  const std::uint8_t flags = flag::writes | flag::direct |
                             (call.source.hasFnAttr(kFromAssembly) ? flag::from_assembly : 0);
  emit.effect({.op = Op::access, .flags = flags, .size = bytes, .a = slot, .imm = offset});
  call.translator.write(llvm::IntegerType::get(type->getContext(), 8 * bytes), data);
  return {};
}

/// The operands are the source, the LDS address, the size, and an offset that moves both.
Parts global_load_to_lds(const Call& call) {
  llvm::Type* type = direct_type(call);
  const auto offset = static_cast<std::int32_t>(call.immediate(3));
  call.translator.access(call.operand(0), call.immediate(2), flag::reads | flag::direct, offset);
  return land_in_lds(call, type, offset);
}

/// The operands are the descriptor, the LDS address, the size, voffset, soffset, an offset that
/// moves both ends, and the cache policy. Past the bound, LDS receives zeros.
Parts buffer_load_to_lds(const Call& call) {
  llvm::Type* type = direct_type(call);
  const std::uint64_t offset = call.immediate(5);
  const Reg source = offset == 0 ? call[3] : call.emit.op(Op::add, call[3], offset);
  access_buffer(call, 0, source, call[4], type, flag::reads | flag::direct);
  return land_in_lds(call, type, static_cast<std::int64_t>(offset));
}

Parts make_descriptor(const Call& call) {
  const Parts fields{call.emit.clip(call[0], 48), call[1], call.emit.clip(call[2], 32), call[3]};
  return call.emit.repack(fields, {48, 16, 32, 32}, widths_of(call.source.getType()));
}

Meaning copy_memory(bool is_fill) {
  return [is_fill](const Call& call) {
    call.translator.copy(call.source, call.immediate(2), is_fill);
    return Parts{};
  };
}

Meaning points_into(Space space) {
  return [space](const Call& call) {
    const Reg high = call.emit.extract(call[0], 32, 32);
    return Parts{call.emit.compare(Op::eq, high, call.emit.narrow(aperture(space) >> 32))};
  };
}

Parts mask_pointer(const Call& call) {
  // The mask of a 32-bit pointer must leave its aperture alone.
  const Reg mask = call[1].wide() ? call[1]
                                  : call.emit.op(Op::bit_or, call.emit.resize(call[1], true),
                                                 ~std::uint64_t{0} << 32);
  return {call.emit.op(Op::bit_and, call[0], mask)};
}

}  // namespace

Meanings memory_meanings() {
  Meanings meanings{
      {"memcpy", copy_memory(false)},
      {"memcpy.inline", copy_memory(false)},
      {"memmove", copy_memory(false)},
      {"memset", copy_memory(true)},
      {"memset.inline", copy_memory(true)},
      {"ptrmask", mask_pointer},
      {"amdgcn.is.shared", points_into(Space::shared)},
      {"amdgcn.is.private", points_into(Space::lane_private)},
      {"amdgcn.global.load.lds", global_load_to_lds},
      {"amdgcn.load.to.lds", global_load_to_lds},
      {"amdgcn.make.buffer.rsrc", make_descriptor},
  };
  for (const std::string family : {"amdgcn.raw.buffer.", "amdgcn.raw.ptr.buffer."}) {
    meanings[family + "load"] = buffer_load;
    meanings[family + "load.lds"] = buffer_load_to_lds;
    meanings[family + "store"] = buffer_store;
    for (const auto& [name, kind] : kBufferAtomics) {
      meanings[family + "atomic." + name] = buffer_atomic(kind);
    }
  }
  return meanings;
}

}  // namespace hipemu
