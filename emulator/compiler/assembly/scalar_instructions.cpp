// What the instructions of the scalar unit mean. A scalar register holds the same value in every
// lane. Many instructions also leave a condition in the bit SCC.
#include "compiler/assembly/machine.hpp"

namespace hipemu {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;
using Opcode = llvm::Instruction;
using Predicate = llvm::CmpInst::Predicate;

/// SCC then says whether the result is not 0.
Semantics testing_result(const Operation& operation) {
  return with_modifiers(
      {operation.signature, [compute = operation.compute](Machine& m, const Values& x) {
         Value* result = compute(m, x);
         m.registers["scc"] = m.ir.CreateIsNotNull(result);
         return result;
       }});
}

/// SCC then holds the carry, or with a sign the overflow.
Semantics adding(Opcode::BinaryOps opcode, bool is_signed, bool takes_carry) {
  return with_modifiers({"iii", [=](Machine& m, const Values& x) {
                           llvm::IRBuilder<>& ir = m.ir;
                           const auto wide = [&](Value* narrow) {
                             return ir.CreateIntCast(narrow, ir.getInt64Ty(), is_signed);
                           };
                           Value* exact = wide(x[0]);
                           exact = ir.CreateBinOp(opcode, exact, wide(x[1]));
                           if (takes_carry)
                             exact = ir.CreateBinOp(opcode, exact, wide(m.get("scc")));
                           Value* result =
                               ir.CreateTrunc(ir.CreateAnd(exact, ~0U), ir.getInt32Ty());
                           m.registers["scc"] = ir.CreateICmpNE(wide(result), exact);
                           return result;
                         }});
}

/// SCC then says whether the first source won.
Semantics choosing(Predicate predicate) {
  return with_modifiers({"iii", [predicate](Machine& m, const Values& x) {
                           m.registers["scc"] = m.ir.CreateCmp(predicate, x[0], x[1]);
                           return m.ir.CreateSelect(m.get("scc"), x[0], x[1]);
                         }});
}

Semantics comparing(Predicate predicate, unsigned bits) {
  return [=](Machine& m) {
    Value* left = m.read(0, m.ir.getIntNTy(bits));
    m.registers["scc"] = m.ir.CreateCmp(predicate, left, m.read(1, m.ir.getIntNTy(bits)));
  };
}

/// The second source has the field's first bit in its low half, and its width in its high half.
Value* scalar_field(Machine& m, const Values& x) {
  llvm::IRBuilder<>& ir = m.ir;
  Value* width = ir.CreateAnd(ir.CreateLShr(x[1], 16), 0x7F);
  Value* field = m.call(id::amdgcn_ubfe, ir.getInt32Ty(), {x[0], x[1], width});
  Value* rest = ir.CreateLShr(x[0], ir.CreateAnd(x[1], 31));
  return ir.CreateSelect(ir.CreateICmpULT(width, ir.getInt32(32)), field, rest);
}

void add_bitwise(InstructionSet& set, const std::string& bits, char t) {
  const std::string binary{t, t, t};
  const std::string shift{t, t, 'i'};
  const auto count = [](Machine& m, id::ID intrinsic, const Values& operands) {
    return m.ir.CreateTrunc(m.call(intrinsic, operands[0]->getType(), operands), m.ir.getInt32Ty());
  };
  set["s_mov_b" + bits] = with_modifiers({{t, t}, [](Machine&, const Values& x) { return x[0]; }});
  set["s_and_b" + bits] = testing_result(as_binary(binary, Opcode::And));
  set["s_or_b" + bits] = testing_result(as_binary(binary, Opcode::Or));
  set["s_xor_b" + bits] = testing_result(as_binary(binary, Opcode::Xor));
  set["s_lshl_b" + bits] = testing_result(as_shift(shift, Opcode::Shl));
  set["s_lshr_b" + bits] = testing_result(as_shift(shift, Opcode::LShr));
  set["s_ashr_i" + bits] = testing_result(as_shift(shift, Opcode::AShr));
  set["s_brev_b" + bits] = with_modifiers(as_intrinsic({t, t}, id::bitreverse));
  set["s_not_b" + bits] =
      testing_result({{t, t}, [](Machine& m, const Values& x) { return m.ir.CreateNot(x[0]); }});
  set["s_andn2_b" + bits] = set["s_and_not1_b" + bits] =
      testing_result({binary, [](Machine& m, const Values& x) {
                        return m.ir.CreateAnd(x[0], m.ir.CreateNot(x[1]));
                      }});
  set["s_cselect_b" + bits] = with_modifiers({binary, [](Machine& m, const Values& x) {
                                                return m.ir.CreateSelect(m.get("scc"), x[0], x[1]);
                                              }});
  set["s_bcnt1_i32_b" + bits] = testing_result(
      {{'i', t}, [count](Machine& m, const Values& x) { return count(m, id::ctpop, x); }});
  set["s_ff1_i32_b" + bits] = set["s_ctz_i32_b" + bits] = with_modifiers(
      {{'i', t}, [count](Machine& m, const Values& x) {
         Value* zeros = count(m, id::cttz, {x[0], m.ir.getFalse()});
         return m.ir.CreateSelect(m.ir.CreateIsNull(x[0]), m.ir.getInt32(~0U), zeros);
       }});
}

/// For an instruction whose operands are all constants, and those of an intrinsic too.
Semantics with_encoded_operands(id::ID intrinsic) {
  return [intrinsic](Machine& m) {
    Values operands;
    for (const std::int64_t field : llvm::reverse(m.instruction().encoded)) {
      operands.push_back(m.ir.getInt32(field));
    }
    m.call(intrinsic, m.ir.getVoidTy(), operands);
    m.take_all();
  };
}

/// For hints, and for what only matters to caches or to the timing of a pipeline.
void do_nothing(Machine& m) { m.take_all(); }

void write_back_cache(Machine& m) {
  m.ir.CreateFence(llvm::AtomicOrdering::Release);
  m.take_all();
}

}  // namespace

InstructionSet scalar_instructions() {
  InstructionSet set{
      {"s_add_u32", adding(Opcode::Add, false, false)},
      {"s_add_i32", adding(Opcode::Add, true, false)},
      {"s_addc_u32", adding(Opcode::Add, false, true)},
      {"s_sub_u32", adding(Opcode::Sub, false, false)},
      {"s_sub_i32", adding(Opcode::Sub, true, false)},
      {"s_subb_u32", adding(Opcode::Sub, false, true)},
      {"s_mul_i32", with_modifiers(as_binary("iii", Opcode::Mul))},
      {"s_min_u32", choosing(Predicate::ICMP_ULT)},
      {"s_min_i32", choosing(Predicate::ICMP_SLT)},
      {"s_max_u32", choosing(Predicate::ICMP_UGE)},
      {"s_max_i32", choosing(Predicate::ICMP_SGE)},
      {"s_bfe_u32", testing_result({"iii", scalar_field})},
      {"s_cmp_eq_u64", comparing(Predicate::ICMP_EQ, 64)},
      {"s_cmp_lg_u64", comparing(Predicate::ICMP_NE, 64)},

      {"s_barrier", with_encoded_operands(id::amdgcn_s_barrier)},
      {"s_waitcnt", with_encoded_operands(id::amdgcn_s_waitcnt)},
      {"s_setreg_imm32_b32", with_encoded_operands(id::amdgcn_s_setreg)},
      {"buffer_wbl2", write_back_cache},
  };
  add_bitwise(set, "32", 'i');
  add_bitwise(set, "64", 'l');
  const std::map<std::string, Predicate> comparisons{
      {"eq", Predicate::ICMP_EQ},  {"lg", Predicate::ICMP_NE},  {"gt", Predicate::ICMP_UGT},
      {"ge", Predicate::ICMP_UGE}, {"lt", Predicate::ICMP_ULT}, {"le", Predicate::ICMP_ULE}};
  for (const auto& [name, predicate] : comparisons) {
    set["s_cmp_" + name + "_u32"] = comparing(predicate, 32);
    set["s_cmp_" + name + "_i32"] = comparing(llvm::ICmpInst::getSignedPredicate(predicate), 32);
  }
  for (const char* name : {"s_nop", "v_nop", "s_sleep", "s_setprio", "s_clause", "s_delay_alu",
                           "s_waitcnt_vscnt", "s_waitcnt_depctr", "s_dcache_inv", "s_dcache_wb",
                           "s_icache_inv", "buffer_inv", "buffer_gl0_inv", "buffer_gl1_inv"}) {
    set[name] = do_nothing;
  }
  return set;
}

}  // namespace hipemu
