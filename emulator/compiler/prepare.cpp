// Only passes that keep the source's arithmetic, accesses and control flow are run. After -O2, a
// 32-bit wrap looks like correct code, and a faulty access may be gone or have lost its line.
#include "compiler/prepare.hpp"

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/DemandedBits.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include <stdexcept>

#include "compiler/assembly/inline_assembly.hpp"

namespace hipemu {
namespace {

using namespace llvm;

constexpr std::uint64_t kShortCopy = 64;
constexpr std::uint64_t kLongCopy = 4096;

// Threading a conditional branch would move the point where lanes reconverge.
const std::string kTidy =
    "sroa,early-cse,simplifycfg<no-simplify-cond-branch;no-keep-loops>,instsimplify,dce";
const std::string kUnroll = "function(loop(loop-rotate,loop-unroll-full)," + kTidy + ")";

/// Library functions that talk to the driver. The translator supplies them, or refuses them.
bool is_replaced(StringRef name) {
  return name.starts_with("__ockl_printf_") || name.starts_with("__ockl_fprintf_") ||
         name.starts_with("__ockl_dm_") || name.starts_with("__ockl_hostcall") ||
         name == "__ockl_multi_grid_sync" || name.starts_with("__ockl_gws_") ||
         name == "__assert_fail";
}

bool is_geometry(StringRef name) {
  return name == "__ockl_get_local_size" || name == "__ockl_get_num_groups";
}

void expose_to_inlining(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    function.setComdat(nullptr);
    if (is_replaced(function.getName()) || is_geometry(function.getName())) {
      function.deleteBody();
      if (is_geometry(function.getName())) {
        function.setNotConvergent();
        function.setSpeculatable();
      }
      continue;
    }
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::NoInline);
    if (function.getCallingConv() == CallingConv::AMDGPU_KERNEL) {
      function.setLinkage(GlobalValue::ExternalLinkage);
    } else {
      function.setLinkage(GlobalValue::InternalLinkage);
      function.addFnAttr(Attribute::AlwaysInline);
    }
  }
}

/// Scalar replacement leaves a variable in memory if it is only ever copied, as padding is.
void expand_short_copies(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* copy = dyn_cast<MemTransferInst>(&instruction);
    auto* length = copy ? dyn_cast<ConstantInt>(copy->getLength()) : nullptr;
    if (!length || length->isZero() || length->getZExtValue() > kShortCopy) continue;
    IRBuilder<> builder(copy);
    Type* bytes = builder.getIntNTy(8 * length->getZExtValue());
    builder.CreateAlignedStore(builder.CreateAlignedLoad(bytes, copy->getRawSource(), Align()),
                               copy->getRawDest(), Align());
    copy->eraseFromParent();
  }
}

void expand_long_copies(Function& function) {
  SmallVector<MemIntrinsic*> copies;
  for (Instruction& instruction : instructions(function)) {
    auto* copy = dyn_cast<MemIntrinsic>(&instruction);
    if (!copy) continue;
    auto* length = dyn_cast<ConstantInt>(copy->getLength());
    if (!length || length->getZExtValue() > kLongCopy) copies.push_back(copy);
  }
  const TargetTransformInfo costs(function.getDataLayout());
  for (MemIntrinsic* copy : copies) {
    if (auto* set = dyn_cast<MemSetInst>(copy)) {
      expandMemSetAsLoop(set);
    } else if (auto* move = dyn_cast<MemMoveInst>(copy)) {
      if (!expandMemMoveAsLoop(move, costs)) continue;
    } else {
      expandMemCpyAsLoop(cast<MemCpyInst>(copy), costs);
    }
    copy->eraseFromParent();
  }
}

/// Fuses a product into a sum where the source allows it, as AMD's back end does.
void contract(Function& function) {
  for (Instruction& sum : make_early_inc_range(instructions(function))) {
    const bool subtracts = sum.getOpcode() == Instruction::FSub;
    if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract()) continue;
    if (sum.getType()->getScalarType()->isBFloatTy()) continue;
    for (const unsigned side : {0U, 1U}) {
      auto* product = dyn_cast<BinaryOperator>(sum.getOperand(side));
      if (!product || product->getOpcode() != Instruction::FMul || !product->hasAllowContract() ||
          product->getParent() != sum.getParent()) {
        continue;
      }
      IRBuilder<> builder(&sum);
      Value* factor = product->getOperand(0);
      Value* addend = sum.getOperand(1 - side);
      if (subtracts && side == 0) addend = builder.CreateFNeg(addend);
      if (subtracts && side == 1) factor = builder.CreateFNeg(factor);
      sum.replaceAllUsesWith(builder.CreateFMA(factor, product->getOperand(1), addend));
      sum.eraseFromParent();
      break;
    }
  }
}

bool may_run_early(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    const auto* base =
        dyn_cast<Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets());
    return base && base->hasByRefAttr() &&
           base->getParent()->getCallingConv() == CallingConv::AMDGPU_KERNEL;
  }
  const auto* call = dyn_cast<CallBase>(&instruction);
  // Here a division cannot trap.
  return instruction.isIntDivRem() ||
         (!instruction.mayReadOrWriteMemory() && !(call && call->isConvergent()) &&
          isSafeToSpeculativelyExecute(&instruction));
}

/// Unlike LLVM's own hoisting, this leaves accesses in place and keeps line numbers.
void hoist_arithmetic(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  const auto outermost_first = loops.getLoopsInPreorder();
  for (Loop* loop : reverse(outermost_first)) {
    BasicBlock* preheader = loop->getLoopPreheader();
    if (!preheader) continue;
    for (BasicBlock* block : loop->blocks()) {
      if (loops.getLoopFor(block) != loop) continue;
      for (Instruction& instruction : make_early_inc_range(*block)) {
        if (may_run_early(instruction) && loop->hasLoopInvariantOperands(&instruction)) {
          instruction.moveBefore(preheader->getTerminator()->getIterator());
        }
      }
    }
  }
}

/// In IR that comes optimized, `(i - 1) * 4` may have become `(i + 0x3fffffff) << 2`, since the
/// shift drops the top bits anyway. That would be reported as a wrap, so those bits are put back.
void restore_negative_constants(Function& function) {
  DominatorTree dominators(function);
  AssumptionCache assumptions(function);
  DemandedBits demanded(function, assumptions, dominators);
  for (Instruction& instruction : instructions(function)) {
    const unsigned opcode = instruction.getOpcode();
    if (opcode != Instruction::Add && opcode != Instruction::Mul) continue;
    const auto* constant = dyn_cast<ConstantInt>(instruction.getOperand(1));
    if (!constant || !constant->getType()->isIntegerTy(32)) continue;
    const unsigned live = demanded.getDemandedBits(&instruction).getActiveBits();
    if (live < 24 || live == 32) continue;
    const APInt value = constant->getValue().trunc(live).sext(32);
    if (!value.isNegative() || value.getSExtValue() < -(1 << 20)) continue;
    instruction.setOperand(1, ConstantInt::get(function.getContext(), value));
    instruction.setHasNoUnsignedWrap(false);
  }
}

void for_each_body(Module& module, void (*transform)(Function&)) {
  for (Function& function : module) {
    if (!function.isDeclaration()) transform(function);
  }
}

}  // namespace

void run_passes(Module& module, const std::string& passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(wrap(&module), passes.c_str(), nullptr, options);
  LLVMDisposePassBuilderOptions(options);
  if (error) throw std::logic_error(toString(unwrap(error)));
}

void prepare(Module& module, const Chip& chip) {
  // What AMD's back end would tell the passes: unroll far, to keep arrays in registers.
  const char* const options[]{"", "-unroll-threshold=1000", "-assume-default-is-flat-addrspace"};
  cl::ParseCommandLineOptions(std::size(options), options);

  expose_to_inlining(module);
  pin_arrays(module);
  run_passes(module, "globaldce,function(lower-expect),cgscc(inline,function(" + kTidy +
                         ")),globaldce,function(lower-constant-intrinsics)");
  // Unrolling makes indices constant, which frees arrays, which may make more trip counts known.
  for (int round = 0; round < 4; ++round) {
    run_passes(module, kUnroll);
    if (!unpin_arrays(module, false)) break;
    run_passes(module, "function(" + kTidy + ")");
  }
  // Only now are the operands that assembly takes as constants known.
  lower_inline_assembly(module, chip);
  for_each_body(module, expand_short_copies);
  run_passes(module, "function(infer-address-spaces,sroa,instsimplify)");
  for_each_body(module, contract);
  for_each_body(module, expand_long_copies);
  run_passes(module,
             "function(scalarize-masked-mem-intrin,adce,lower-switch,unreachableblockelim,"
             "fix-irreducible,loop-simplify)");
  for_each_body(module, hoist_arithmetic);
  run_passes(module, "function(early-cse,loop-simplify,lcssa),globaldce");
  unpin_arrays(module, true);
  for_each_body(module, restore_negative_constants);
}

}  // namespace hipemu
