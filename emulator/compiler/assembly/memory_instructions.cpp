// What loads and stores mean. Each is complete at once, so a missing s_waitcnt after a load into
// registers goes unseen.
#include "compiler/assembly/machine.hpp"

namespace hipemu {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;

constexpr unsigned kFlat = 0, kGlobal = 1, kLds = 3;

/// How much one lane moves, and the names that chips have for that.
struct Transfer {
  unsigned bytes;
  bool is_signed;
  std::vector<std::string> names;
};

/// Takes the cache modifiers, and returns whether they make other workgroups see the access.
bool take_coherence(Machine& m) {
  for (const char* hint : {"sc0", "nt", "slc", "dlc"}) m.take(hint);
  return m.take("sc1") || m.take("glc");
}

/// As the last operand of a buffer intrinsic, whose top bit means volatile.
Value* take_policy(Machine& m) { return m.ir.getInt32(take_coherence(m) ? 1U << 31 : 0); }

Value* moved_by(Machine& m, Value* pointer, std::int64_t offset) {
  return m.ir.CreatePtrAdd(pointer, m.ir.getInt64(offset));
}

/// A pair of vector registers, or one that is added to a scalar pair in the last operand.
Value* global_address(Machine& m, unsigned operand, unsigned space) {
  llvm::IRBuilder<>& ir = m.ir;
  if (m.operand(operand).words.size() == 2) return m.read(operand, ir.getPtrTy(space));
  Value* base = m.read(m.instruction().operands.size() - 1, ir.getPtrTy(space));
  return ir.CreatePtrAdd(base, ir.CreateZExt(m.read(operand, ir.getInt32Ty()), ir.getInt64Ty()));
}

Value* address(Machine& m, unsigned operand, unsigned space) {
  Value* base =
      space == kLds ? m.read(operand, m.ir.getPtrTy(kLds)) : global_address(m, operand, space);
  return moved_by(m, base, m.take_number("offset"));
}

void receive(Machine& m, Value* data, const Transfer& transfer) {
  m.write(0, transfer.is_signed ? m.ir.CreateSExt(data, m.ir.getInt32Ty()) : data);
}

Semantics load(unsigned space, const Transfer& transfer) {
  return [=](Machine& m) {
    Value* from = address(m, 1, space);
    receive(m, m.ir.CreateLoad(m.ir.getIntNTy(8 * transfer.bytes), from, take_coherence(m)),
            transfer);
  };
}

Semantics store(unsigned space, unsigned bytes) {
  return [=](Machine& m) {
    Value* to = address(m, 0, space);
    m.ir.CreateStore(m.read(1, m.ir.getIntNTy(8 * bytes)), to, take_coherence(m));
  };
}

/// ds_read2 and ds_write2 have two offsets, each in units of `stride` elements.
Semantics pair_in_lds(bool writes, unsigned bytes, unsigned stride) {
  return [=](Machine& m) {
    llvm::IRBuilder<>& ir = m.ir;
    llvm::Type* type = ir.getIntNTy(8 * bytes);
    Value* base = m.read(writes ? 0 : 1, ir.getPtrTy(kLds));
    Value* loaded = llvm::PoisonValue::get(llvm::FixedVectorType::get(type, 2));
    for (const unsigned i : {0U, 1U}) {
      Value* at = moved_by(m, base, m.take_number("offset" + std::to_string(i)) * bytes * stride);
      if (writes) {
        ir.CreateStore(m.read(1 + i, type), at);
      } else {
        loaded = ir.CreateInsertElement(loaded, ir.CreateLoad(type, at), i);
      }
    }
    if (!writes) m.write(0, loaded);
  };
}

Semantics permute(id::ID intrinsic) {
  return [intrinsic](Machine& m) {
    llvm::Type* word = m.ir.getInt32Ty();
    Value* lane = m.ir.CreateAdd(m.read(1, word), m.ir.getInt32(m.take_number("offset")));
    m.write(0, m.call(intrinsic, word, {lane, m.read(2, word)}));
  };
}

Semantics read_transposed(id::ID intrinsic) {
  return [intrinsic](Machine& m) {
    llvm::Type* words = llvm::FixedVectorType::get(m.ir.getInt32Ty(), 2);
    m.write(0, m.call(intrinsic, words, {address(m, 1, kLds)}));
  };
}

void swizzle(Machine& m) {
  llvm::Type* word = m.ir.getInt32Ty();
  m.take("offset");
  m.write(0, m.call(id::amdgcn_ds_swizzle, word,
                    {m.read(1, word), m.ir.getInt32(m.instruction().encoded[0])}));
}

/// The last three operands of a buffer instruction.
struct BufferAddress {
  explicit BufferAddress(Machine& m) {
    const unsigned last = m.instruction().operands.size() - 1;
    llvm::Type* word = m.ir.getInt32Ty();
    descriptor = m.read(last - 1, llvm::FixedVectorType::get(word, 4));
    lane_offset = m.take("offen") ? m.read(last - 2, word) : m.ir.getInt32(0);
    scalar_offset = m.operand(last).text == "null" ? m.ir.getInt32(0) : m.read(last, word);
    offset = m.ir.getInt32(m.take_number("offset"));
  }
  Value *descriptor, *lane_offset, *scalar_offset, *offset;
};

/// A load straight into LDS goes to the address in m0.
Value* direct_target(Machine& m, const Transfer& transfer) {
  if (transfer.is_signed) throw m.refusal("straight into LDS");
  return m.join({"m0"}, m.ir.getPtrTy(kLds));
}

Semantics buffer_load(const Transfer& transfer) {
  return [transfer](Machine& m) {
    llvm::IRBuilder<>& ir = m.ir;
    const BufferAddress at(m);
    if (m.take("lds")) {
      m.call(id::amdgcn_raw_buffer_load_lds, ir.getVoidTy(),
             {at.descriptor, direct_target(m, transfer), ir.getInt32(transfer.bytes),
              at.lane_offset, at.scalar_offset, at.offset, take_policy(m)});
      return;
    }
    receive(m,
            m.call(id::amdgcn_raw_buffer_load, ir.getIntNTy(8 * transfer.bytes),
                   {at.descriptor, ir.CreateAdd(at.lane_offset, at.offset), at.scalar_offset,
                    take_policy(m)}),
            transfer);
  };
}

Semantics buffer_store(unsigned bytes) {
  return [bytes](Machine& m) {
    const BufferAddress at(m);
    m.call(id::amdgcn_raw_buffer_store, m.ir.getVoidTy(),
           {m.read(0, m.ir.getIntNTy(8 * bytes)), at.descriptor,
            m.ir.CreateAdd(at.lane_offset, at.offset), at.scalar_offset, take_policy(m)});
  };
}

Semantics global_load_to_lds(const Transfer& transfer) {
  return [transfer](Machine& m) {
    llvm::IRBuilder<>& ir = m.ir;
    m.call(id::amdgcn_global_load_lds, ir.getVoidTy(),
           {global_address(m, 0, kGlobal), direct_target(m, transfer), ir.getInt32(transfer.bytes),
            ir.getInt32(m.take_number("offset")), take_policy(m)});
  };
}

}  // namespace

InstructionSet memory_instructions() {
  const std::vector<Transfer> transfers{
      {1, false, {"ubyte", "byte", "u8", "b8"}},
      {1, true, {"sbyte", "i8"}},
      {2, false, {"ushort", "short", "u16", "b16"}},
      {2, true, {"sshort", "i16"}},
      {4, false, {"dword", "b32"}},
      {8, false, {"dwordx2", "b64"}},
      {12, false, {"dwordx3", "b96"}},
      {16, false, {"dwordx4", "b128"}},
  };
  InstructionSet set{{"ds_bpermute_b32", permute(id::amdgcn_ds_bpermute)},
                     {"ds_permute_b32", permute(id::amdgcn_ds_permute)},
                     {"ds_read_b64_tr_b16", read_transposed(id::amdgcn_ds_read_tr16_b64)},
                     {"ds_read_b64_tr_b8", read_transposed(id::amdgcn_ds_read_tr8_b64)},
                     {"ds_read_b64_tr_b4", read_transposed(id::amdgcn_ds_read_tr4_b64)},
                     {"ds_swizzle_b32", swizzle}};
  for (const Transfer& transfer : transfers) {
    const unsigned bytes = transfer.bytes;
    for (const std::string& name : transfer.names) {
      set["global_load_" + name] = load(kGlobal, transfer);
      set["global_store_" + name] = store(kGlobal, bytes);
      set["global_load_lds_" + name] = global_load_to_lds(transfer);
      set["flat_load_" + name] = load(kFlat, transfer);
      set["flat_store_" + name] = store(kFlat, bytes);
      set["buffer_load_" + name] = buffer_load(transfer);
      set["buffer_store_" + name] = buffer_store(bytes);
      set["ds_read_" + name] = set["ds_load_" + name] = load(kLds, transfer);
      set["ds_write_" + name] = set["ds_store_" + name] = store(kLds, bytes);
      set["ds_read2_" + name] = set["ds_load_2addr_" + name] = pair_in_lds(false, bytes, 1);
      set["ds_write2_" + name] = set["ds_store_2addr_" + name] = pair_in_lds(true, bytes, 1);
      set["ds_read2st64_" + name] = pair_in_lds(false, bytes, 64);
      set["ds_write2st64_" + name] = pair_in_lds(true, bytes, 64);
    }
  }
  return set;
}

}  // namespace hipemu
