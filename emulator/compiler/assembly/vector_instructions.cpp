// What the instructions of the vector unit mean. LLVM's parser has already refused any that the
// chip lacks, so one table serves all chips.
#include <llvm/ADT/StringExtras.h>

#include "compiler/assembly/machine.hpp"

namespace hipemu {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;
using Opcode = llvm::Instruction;
using Operations = std::map<std::string, Operation>;

/// For the instructions with "rev" in their names, whose two sources change places.
Operation reversed(Operation operation) {
  std::swap(operation.signature[1], operation.signature[2]);
  return {operation.signature, [compute = operation.compute](Machine& m, const Values& x) {
            return compute(m, {x[1], x[0]});
          }};
}

/// second(first(a, b), c)
Operation chained(const Operation& first, const Operation& second) {
  return {first.signature + second.signature.back(),
          [inner = first.compute, outer = second.compute](Machine& m, const Values& x) {
            return outer(m, {inner(m, {x[0], x[1]}), x[2]});
          }};
}

Operation as_cast(std::string signature, Opcode::CastOps opcode,
                  llvm::Type* (*type)(llvm::LLVMContext&)) {
  return {std::move(signature), [=](Machine& m, const Values& x) {
            return m.ir.CreateCast(opcode, x[0], type(m.ir.getContext()));
          }};
}

/// min, max, min3, max3 and med3 of a type such as "f32", whose letter is `t`.
void add_extremes(Operations& table, const std::string& type, char t, id::ID min, id::ID max) {
  const Operation least = table["min_" + type] = as_intrinsic({t, t, t}, min);
  const Operation most = table["max_" + type] = as_intrinsic({t, t, t}, max);
  table["min3_" + type] = chained(least, least);
  table["max3_" + type] = chained(most, most);
  table["med3_" + type] = {{t, t, t, t},
                           [low = least.compute, high = most.compute](Machine& m, const Values& x) {
                             Value* smaller = low(m, {x[0], x[1]});
                             return high(m, {smaller, low(m, {high(m, {x[0], x[1]}), x[2]})});
                           }};
}

void add_comparisons(Operations& table, const std::string& type, char t) {
  // Each list is in the order of LLVM's predicates. Its signed ones follow its unsigned ones.
  const std::vector<std::string> reals{"f", "eq",  "gt",  "ge",  "lt",  "le",  "lg",  "o",
                                       "u", "nlg", "nle", "nlt", "nge", "ngt", "neq", "tru"};
  const std::vector<std::string> integers{"eq", "ne", "gt", "ge", "lt", "le"};
  for (const auto [i, name] : llvm::enumerate(type[0] == 'f' ? reals : integers)) {
    auto predicate = static_cast<llvm::CmpInst::Predicate>(
        i + (type[0] == 'f' ? llvm::CmpInst::FCMP_FALSE : llvm::CmpInst::ICMP_EQ));
    if (type[0] == 'i') predicate = llvm::ICmpInst::getSignedPredicate(predicate);
    table[llvm::join_items("_", "cmp", name, type)] = {
        {'m', t, t},
        [predicate](Machine& m, const Values& x) { return m.ir.CreateCmp(predicate, x[0], x[1]); }};
  }
}

void add_reals(Operations& table, const std::string& type, char t) {
  table["add_" + type] = as_binary({t, t, t}, Opcode::FAdd);
  table["sub_" + type] = as_binary({t, t, t}, Opcode::FSub);
  table["subrev_" + type] = reversed(table["sub_" + type]);
  table["mul_" + type] = as_binary({t, t, t}, Opcode::FMul);
  for (const char* name : {"fma_", "fmac_", "fmaak_", "fmamk_"}) {
    table[name + type] = as_intrinsic({t, t, t, t}, id::fma);
  }
  const std::map<std::string, id::ID> functions{{"rcp_", id::amdgcn_rcp},
                                                {"rsq_", id::amdgcn_rsq},
                                                {"sqrt_", id::amdgcn_sqrt},
                                                {"exp_", id::amdgcn_exp2},
                                                {"log_", id::amdgcn_log},
                                                {"sin_", id::amdgcn_sin},
                                                {"cos_", id::amdgcn_cos},
                                                {"floor_", id::floor},
                                                {"ceil_", id::ceil},
                                                {"trunc_", id::trunc},
                                                {"rndne_", id::roundeven},
                                                {"fract_", id::amdgcn_fract},
                                                {"frexp_mant_", id::amdgcn_frexp_mant}};
  for (const auto& [name, function] : functions)
    table[name + type] = as_intrinsic({t, t}, function);
  table["ldexp_" + type] = as_intrinsic({t, t, t == 'h' ? 'w' : 'i'}, id::ldexp);
  table["cmp_class_" + type] = as_intrinsic({'m', t, 'i'}, id::amdgcn_class);
  add_extremes(table, type, t, id::minnum, id::maxnum);
  add_comparisons(table, type, t);
}

void add_integers(Operations& table, const std::string& bits, char t) {
  for (const std::string& type : {"u" + bits, "i" + bits}) {
    for (const std::string no_carry : {"", "nc_"}) {
      const std::string suffix = no_carry + type;
      table["add_" + suffix] = as_binary({t, t, t}, Opcode::Add);
      table["sub_" + suffix] = as_binary({t, t, t}, Opcode::Sub);
      table["subrev_" + suffix] = reversed(table["sub_" + suffix]);
    }
    table["mul_lo_" + type] = as_binary({t, t, t}, Opcode::Mul);
    table["mad_" + type] = chained(table["mul_lo_" + type], table["add_" + type]);
    add_comparisons(table, type, t);
  }
  add_extremes(table, "u" + bits, t, id::umin, id::umax);
  add_extremes(table, "i" + bits, t, id::smin, id::smax);
  const std::string shift{t, t, t == 'l' ? 'i' : t};
  table["lshlrev_b" + bits] = reversed(as_shift(shift, Opcode::Shl));
  table["lshrrev_b" + bits] = reversed(as_shift(shift, Opcode::LShr));
  table["ashrrev_i" + bits] = reversed(as_shift(shift, Opcode::AShr));
  table["lshl_add_u" + bits] = chained(as_shift(shift, Opcode::Shl), table["add_u" + bits]);
  table["mov_b" + bits] = {{t, t}, [](Machine&, const Values& x) { return x[0]; }};
}

Operation high_product(bool is_signed) {
  return {"iii", [is_signed](Machine& m, const Values& x) {
            Value* left = m.ir.CreateIntCast(x[0], m.ir.getInt64Ty(), is_signed);
            Value* product =
                m.ir.CreateMul(left, m.ir.CreateIntCast(x[1], m.ir.getInt64Ty(), is_signed));
            return m.ir.CreateTrunc(m.ir.CreateLShr(product, 32), m.ir.getInt32Ty());
          }};
}

/// Counts the zeros before the first one, and gives -1 if there is none.
Operation find_first_one(id::ID count) {
  return {"ii", [count](Machine& m, const Values& x) {
            Value* zeros = m.call(count, x[0]->getType(), {x[0], m.ir.getFalse()});
            return m.ir.CreateSelect(m.ir.CreateIsNull(x[0]), m.ir.getInt32(~0U), zeros);
          }};
}

/// The sources are two packed words and an addend.
Operation as_dot(std::string signature, id::ID intrinsic) {
  return {std::move(signature), [intrinsic](Machine& m, const Values& x) {
            llvm::Type* packed = id::getType(m.ir.getContext(), intrinsic)->getParamType(0);
            return m.call(intrinsic, x[2]->getType(),
                          {m.ir.CreateBitCast(x[0], packed), m.ir.CreateBitCast(x[1], packed), x[2],
                           m.ir.getFalse()});
          }};
}

void add_words(Operations& table) {
  const Operation add = table["add_u32"];
  const Operation shift = as_shift("iii", Opcode::Shl);
  const Operation both = table["and_b32"] = as_binary("iii", Opcode::And);
  const Operation either = table["or_b32"] = as_binary("iii", Opcode::Or);
  const Operation differ = table["xor_b32"] = as_binary("iii", Opcode::Xor);
  table["mul_u32_u24"] = as_intrinsic("iii", id::amdgcn_mul_u24);
  table["mul_i32_i24"] = as_intrinsic("iii", id::amdgcn_mul_i24);
  table["ffbh_u32"] = table["clz_i32_u32"] = find_first_one(id::ctlz);
  table["ffbl_b32"] = table["ctz_i32_b32"] = find_first_one(id::cttz);
  table["accvgpr_read_b32"] = table["accvgpr_write_b32"] = table["mov_b32"];
  table["dot2_f32_f16"] = table["dot2c_f32_f16"] = as_dot("fiif", id::amdgcn_fdot2);
  table["dot2_f32_bf16"] = table["dot2c_f32_bf16"] = as_dot("fiif", id::amdgcn_fdot2_f32_bf16);
  table["dot4_i32_i8"] = table["dot4c_i32_i8"] = as_dot("iiii", id::amdgcn_sdot4);
  table.merge(Operations{
      {"dot4_u32_u8", as_dot("iiii", id::amdgcn_udot4)},
      {"add3_u32", chained(add, add)},
      {"or3_b32", chained(either, either)},
      {"xor3_b32", chained(differ, differ)},
      {"and_or_b32", chained(both, either)},
      {"lshl_or_b32", chained(shift, either)},
      {"add_lshl_u32", chained(add, shift)},
      {"xad_u32", chained(differ, add)},
      {"mad_u32_u24", chained(table["mul_u32_u24"], add)},
      {"mad_i32_i24", chained(table["mul_i32_i24"], add)},
      {"mul_hi_u32", high_product(false)},
      {"mul_hi_i32", high_product(true)},
      {"bfe_u32", as_intrinsic("iiii", id::amdgcn_ubfe)},
      {"bfe_i32", as_intrinsic("iiii", id::amdgcn_sbfe)},
      {"bfrev_b32", as_intrinsic("ii", id::bitreverse)},
      {"perm_b32", as_intrinsic("iiii", id::amdgcn_perm)},
      {"alignbit_b32", as_intrinsic("iiii", id::fshr)},
      {"alignbyte_b32", as_intrinsic("iiii", id::amdgcn_alignbyte)},
      {"sad_u8", as_intrinsic("iiii", id::amdgcn_sad_u8)},
      {"mbcnt_lo_u32_b32", as_intrinsic("iii", id::amdgcn_mbcnt_lo)},
      {"mbcnt_hi_u32_b32", as_intrinsic("iii", id::amdgcn_mbcnt_hi)},
      {"readfirstlane_b32", as_intrinsic("ii", id::amdgcn_readfirstlane)},
      {"readlane_b32", as_intrinsic("iii", id::amdgcn_readlane)},
      {"writelane_b32", as_intrinsic("iiii", id::amdgcn_writelane)},
      {"not_b32", {"ii", [](Machine& m, const Values& x) { return m.ir.CreateNot(x[0]); }}},
      {"cndmask_b32",
       {"iiim", [](Machine& m, const Values& x) { return m.ir.CreateSelect(x[2], x[1], x[0]); }}},
      {"bcnt_u32_b32",
       {"iii",
        [](Machine& m, const Values& x) {
          return m.ir.CreateAdd(m.call(id::ctpop, x[0]->getType(), {x[0]}), x[1]);
        }}},
      {"bfi_b32",
       {"iiii",
        [](Machine& m, const Values& x) {
          Value* chosen = m.ir.CreateAnd(x[0], x[1]);
          return m.ir.CreateOr(chosen, m.ir.CreateAnd(m.ir.CreateNot(x[0]), x[2]));
        }}},
  });
}

/// Rounds two reals to a 16-bit type, and packs them.
Operation pack_as(std::string signature, llvm::Type* (*type)(llvm::LLVMContext&)) {
  return {std::move(signature), [type](Machine& m, const Values& x) {
            llvm::Type* element = type(m.ir.getContext());
            Value* pair = llvm::PoisonValue::get(llvm::FixedVectorType::get(element, 2));
            for (const unsigned i : {0U, 1U}) {
              pair = m.ir.CreateInsertElement(pair, m.ir.CreateFPTrunc(x[i], element), i);
            }
            return m.ir.CreateBitCast(pair, m.ir.getInt32Ty());
          }};
}

Operation from_byte(id::ID intrinsic) {
  return {"fi", [intrinsic](Machine& m, const Values& x) {
            return m.call(intrinsic, m.ir.getFloatTy(), {x[0], m.ir.getInt32(0)});
          }};
}

Operation from_two_bytes(id::ID intrinsic) {
  return {"li", [intrinsic](Machine& m, const Values& x) {
            llvm::Type* pair = llvm::FixedVectorType::get(m.ir.getFloatTy(), 2);
            return m.ir.CreateBitCast(m.call(intrinsic, pair, {x[0], m.ir.getFalse()}),
                                      m.ir.getInt64Ty());
          }};
}

/// The last item of op_sel says which half of the result's register receives the bytes.
Operation to_two_bytes(id::ID intrinsic) {
  return {"iff", [intrinsic](Machine& m, const Values& x) {
            Value* is_high = m.ir.getInt1(m.take_list("op_sel") >> 2 != 0);
            return m.call(intrinsic, m.ir.getInt32Ty(), {x[0], x[1], m.previous(0), is_high});
          }};
}

void add_conversions(Operations& table) {
  using llvm::Type;
  table["cvt_pkrtz_f16_f32"] = table["cvt_pk_rtz_f16_f32"] = {
      "iff", [](Machine& m, const Values& x) {
        Type* pair = llvm::FixedVectorType::get(m.ir.getHalfTy(), 2);
        return m.ir.CreateBitCast(m.call(id::amdgcn_cvt_pkrtz, pair, x), m.ir.getInt32Ty());
      }};
  table.merge(Operations{
      {"cvt_f32_f16", as_cast("fh", Opcode::FPExt, Type::getFloatTy)},
      {"cvt_f64_f32", as_cast("df", Opcode::FPExt, Type::getDoubleTy)},
      {"cvt_f16_f32", as_cast("hf", Opcode::FPTrunc, Type::getHalfTy)},
      {"cvt_f32_f64", as_cast("fd", Opcode::FPTrunc, Type::getFloatTy)},
      {"cvt_f16_i16", as_cast("hw", Opcode::SIToFP, Type::getHalfTy)},
      {"cvt_f16_u16", as_cast("hw", Opcode::UIToFP, Type::getHalfTy)},
      {"cvt_f32_i32", as_cast("fi", Opcode::SIToFP, Type::getFloatTy)},
      {"cvt_f32_u32", as_cast("fi", Opcode::UIToFP, Type::getFloatTy)},
      {"cvt_f64_i32", as_cast("di", Opcode::SIToFP, Type::getDoubleTy)},
      {"cvt_f64_u32", as_cast("di", Opcode::UIToFP, Type::getDoubleTy)},
      {"cvt_i16_f16", as_intrinsic("wh", id::fptosi_sat)},
      {"cvt_u16_f16", as_intrinsic("wh", id::fptoui_sat)},
      {"cvt_i32_f32", as_intrinsic("if", id::fptosi_sat)},
      {"cvt_u32_f32", as_intrinsic("if", id::fptoui_sat)},
      {"cvt_i32_f64", as_intrinsic("id", id::fptosi_sat)},
      {"cvt_u32_f64", as_intrinsic("id", id::fptoui_sat)},
      {"pack_b32_f16", pack_as("ihh", Type::getHalfTy)},
      {"cvt_pk_f16_f32", pack_as("iff", Type::getHalfTy)},
      {"cvt_pk_bf16_f32", pack_as("iff", Type::getBFloatTy)},
      {"cvt_f32_fp8", from_byte(id::amdgcn_cvt_f32_fp8)},
      {"cvt_f32_bf8", from_byte(id::amdgcn_cvt_f32_bf8)},
      {"cvt_pk_f32_fp8", from_two_bytes(id::amdgcn_cvt_pk_f32_fp8)},
      {"cvt_pk_f32_bf8", from_two_bytes(id::amdgcn_cvt_pk_f32_bf8)},
      {"cvt_pk_fp8_f32", to_two_bytes(id::amdgcn_cvt_pk_fp8_f32)},
      {"cvt_pk_bf8_f32", to_two_bytes(id::amdgcn_cvt_pk_bf8_f32)},
  });
  for (const unsigned byte : {0U, 1U, 2U, 3U}) {
    table["cvt_f32_ubyte" + std::to_string(byte)] = {
        "fi", [byte](Machine& m, const Values& x) {
          return m.ir.CreateUIToFP(m.ir.CreateAnd(m.ir.CreateLShr(x[0], 8 * byte), 0xFF),
                                   m.ir.getFloatTy());
        }};
  }
}

/// The operands are the result, the carry out, two sources and perhaps a carry in.
Semantics with_carry(Opcode::BinaryOps opcode, bool is_reversed) {
  return [=](Machine& m) {
    llvm::IRBuilder<>& ir = m.ir;
    const auto source = [&](unsigned i, llvm::Type* type) {
      return ir.CreateZExt(m.read(i, type), ir.getInt64Ty());
    };
    Value* left = source(is_reversed ? 3 : 2, ir.getInt32Ty());
    Value* exact = ir.CreateBinOp(opcode, left, source(is_reversed ? 2 : 3, ir.getInt32Ty()));
    if (m.instruction().operands.size() == 5) {
      exact = ir.CreateBinOp(opcode, exact, source(4, ir.getInt1Ty()));
    }
    // With a carry the sum is meant to wrap, and the mask hides that from the wrap checker.
    m.write(0, ir.CreateTrunc(ir.CreateAnd(exact, ~0U), ir.getInt32Ty()));
    m.write(1, ir.CreateIsNotNull(ir.CreateLShr(exact, 32)));
  };
}

void swap_registers(Machine& m) {
  Value* first = m.read(0, m.ir.getInt32Ty());
  m.write(0, m.read(1, m.ir.getInt32Ty()));
  m.write(1, first);
}

/// Each half of the result comes from a source of its own, and op_sel says from which half.
void move_halves(Machine& m) {
  auto* pair = llvm::FixedVectorType::get(m.ir.getInt32Ty(), 2);
  const int halves = static_cast<int>(m.take_list("op_sel"));
  m.take("op_sel_hi");
  Value* low = m.read(1, pair);
  m.write(0, m.ir.CreateShuffleVector(low, m.read(2, pair), {halves % 2, 2 + halves / 2 % 2}));
}

Semantics swap_lanes(id::ID intrinsic) {
  return [intrinsic](Machine& m) {
    llvm::Type* word = m.ir.getInt32Ty();
    Value* both = m.call(intrinsic, llvm::StructType::get(word, word),
                         {m.read(0, word), m.read(1, word), m.ir.getInt1(m.take_number("fi") != 0),
                          m.ir.getInt1(m.take("bound_ctrl").has_value())});
    for (const unsigned i : {0U, 1U}) m.write(i, m.ir.CreateExtractValue(both, i));
  };
}

/// A conversion of a pair, with a scale. Its intrinsic takes the instruction's sources; before
/// them the result's old value, if it packs; and after them which pair of the word is meant.
Semantics convert_scaled(const std::string& to, const std::string& from, bool packs) {
  const id::ID intrinsic = id::lookupIntrinsicID("llvm.amdgcn.cvt.scalef32.pk." + to + "." + from);
  return [=](Machine& m) {
    const llvm::FunctionType* type = id::getType(m.ir.getContext(), intrinsic);
    Values operands;
    if (packs) operands.push_back(m.ir.CreateBitCast(m.previous(0), type->getParamType(0)));
    for (unsigned i = 1; i < m.instruction().operands.size(); ++i) {
      operands.push_back(m.read(i, type->getParamType(operands.size())));
    }
    const unsigned pair = m.take_list("op_sel") >> (packs ? 2 : 0);
    operands.push_back(type->params().back()->isIntegerTy(1) ? m.ir.getInt1(pair != 0)
                                                             : m.ir.getInt32(pair));
    m.write(0, m.call(intrinsic, type->getReturnType(), operands));
  };
}

}  // namespace

InstructionSet vector_instructions() {
  Operations table;
  add_reals(table, "f16", 'h');
  add_reals(table, "f32", 'f');
  add_reals(table, "f64", 'd');
  add_integers(table, "16", 'w');
  add_integers(table, "32", 'i');
  add_integers(table, "64", 'l');
  add_words(table);
  add_conversions(table);

  InstructionSet set{{"v_swap_b32", swap_registers},
                     {"v_pk_mov_b32", move_halves},
                     {"v_permlane16_swap_b32", swap_lanes(id::amdgcn_permlane16_swap)},
                     {"v_permlane32_swap_b32", swap_lanes(id::amdgcn_permlane32_swap)}};
  for (const char* small : {"fp8", "bf8", "fp4"}) {
    for (const char* real : {"f32", "f16", "bf16"}) {
      set[llvm::join_items('_', "v_cvt_scalef32_pk", small, real)] =
          convert_scaled(small, real, true);
      set[llvm::join_items('_', "v_cvt_scalef32_pk", real, small)] =
          convert_scaled(real, small, false);
    }
  }
  for (const auto& [name, operation] : table) {
    set.emplace("v_" + name, with_modifiers(operation));
    if (llvm::all_equal(operation.signature) && !name.starts_with("fmac")) {
      set.emplace("v_pk_" + name, on_both_halves(operation));
    }
  }
  for (const char* name : {"v_add_co_u32", "v_addc_co_u32", "v_add_co_ci_u32"}) {
    set[name] = with_carry(Opcode::Add, false);
  }
  for (const char* name : {"v_sub_co_u32", "v_subb_co_u32", "v_sub_co_ci_u32"}) {
    set[name] = with_carry(Opcode::Sub, false);
  }
  for (const char* name : {"v_subrev_co_u32", "v_subbrev_co_u32", "v_subrev_co_ci_u32"}) {
    set[name] = with_carry(Opcode::Sub, true);
  }
  return set;
}

}  // namespace hipemu
