#include "compiler/assembly/parser.hpp"

#include <llvm-c/Target.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>

#include "compiler/refusal.hpp"

namespace hipemu {
namespace {

using llvm::StringRef;

/// Keeps the instructions that an assembler would encode.
class Recorder : public llvm::MCStreamer {
 public:
  explicit Recorder(llvm::MCContext& context) : MCStreamer(context) {}

  std::vector<llvm::MCInst> instructions;
  bool has_data = false;  ///< Such as an instruction that is given by its encoding.

  void emitInstruction(const llvm::MCInst& instruction, const llvm::MCSubtargetInfo&) override {
    instructions.push_back(instruction);
  }
  void emitBytes(StringRef) override { has_data = true; }
  void emitValueImpl(const llvm::MCExpr*, unsigned, llvm::SMLoc) override { has_data = true; }
  void emitFill(const llvm::MCExpr&, std::uint64_t, llvm::SMLoc) override { has_data = true; }
  void emitFill(const llvm::MCExpr&, std::int64_t, std::int64_t, llvm::SMLoc) override {
    has_data = true;
  }
  bool emitSymbolAttribute(llvm::MCSymbol*, llvm::MCSymbolAttr) override { return true; }
  void emitCommonSymbol(llvm::MCSymbol*, std::uint64_t, llvm::Align) override {}
};

MachineOperand operand_from(StringRef text) {
  const auto unwrap = [&](StringRef open, StringRef close) {
    return text.ends_with(close) && text.consume_front(open) && text.consume_back(close);
  };
  MachineOperand operand;
  operand.sign_extended = unwrap("sext(", ")");
  const bool is_negative_number = text.size() > 1 && llvm::isDigit(text[1]);
  operand.negated = unwrap("neg(", ")") || (!is_negative_number && text.consume_front("-"));
  operand.absolute = unwrap("|", "|");
  operand.text = text;
  operand.words = words_of_register(text);
  if (std::int64_t integer = 0; !text.getAsInteger(0, integer)) {
    operand.integer = integer;
  } else if (double real = 0; !text.getAsDouble(real)) {
    operand.real = real;
  }
  return operand;
}

/// The printed form is the mnemonic, operands with commas between them, and then modifiers.
MachineInstruction instruction_from(StringRef text) {
  MachineInstruction instruction;
  instruction.text = text;
  auto [mnemonic, rest] = text.split(' ');
  for (const char* encoding : {"_dpp", "_sdwa", "_e32", "_e64"}) mnemonic.consume_back(encoding);
  instruction.mnemonic = mnemonic;
  for (bool is_operand = true; !rest.empty();) {
    // Only a macro such as hwreg(...) has spaces inside it.
    const std::size_t open = rest.find('(');
    const std::size_t end = rest.find(' ', open < rest.find(' ') ? rest.find(')', open) : 0);
    StringRef token = rest.take_front(end);
    rest = rest.substr(token.size()).ltrim();
    if (is_operand) {
      is_operand = token.consume_back(",");
      instruction.operands.push_back(operand_from(token));
    } else {
      instruction.modifiers.emplace(token.split(':'));
    }
  }
  return instruction;
}

const llvm::Target& amd_target(const llvm::Triple& triple) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) throw std::runtime_error(error);
  return *target;
}

}  // namespace

std::vector<std::string> words_of_register(std::string_view name) {
  const StringRef text = name;
  if (text.empty()) return {};
  if (text == "vcc" || text == "exec") return {text.str() + "_lo", text.str() + "_hi"};
  if (llvm::is_contained({"vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0"}, text)) {
    return {text.str()};
  }
  const auto [from, to] = text.drop_front().trim("[]").split(':');
  unsigned first = 0;
  unsigned last = 0;
  if (!StringRef("vsa").contains(text[0]) || from.getAsInteger(10, first) ||
      (to.empty() ? from : to).getAsInteger(10, last)) {
    return {};
  }
  std::vector<std::string> words;
  for (unsigned i = first; i <= last; ++i) words.push_back(text[0] + std::to_string(i));
  return words;
}

struct AssemblyParser::Target {
  const char* architecture;
  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target& amd = amd_target(triple);
  llvm::MCTargetOptions options{};
  std::unique_ptr<llvm::MCRegisterInfo> registers{amd.createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax{amd.createMCAsmInfo(*registers, triple, options)};
  std::unique_ptr<llvm::MCInstrInfo> instructions{amd.createMCInstrInfo()};
  std::unique_ptr<llvm::MCSubtargetInfo> chip{amd.createMCSubtargetInfo(triple, architecture, "")};
  std::unique_ptr<llvm::MCInstPrinter> printer{
      amd.createMCInstPrinter(triple, 0, *syntax, *instructions, *registers)};

  MachineInstruction describe(const llvm::MCInst& parsed) const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    printer->printInst(&parsed, 0, "", *chip, stream);
    MachineInstruction instruction = instruction_from(StringRef(text).trim());
    for (const llvm::MCOperand& field : parsed) {
      if (field.isImm()) instruction.encoded.push_back(field.getImm());
    }
    return instruction;
  }
};

AssemblyParser::AssemblyParser(const Chip& chip) : target_(new Target{chip.architecture}) {}
AssemblyParser::~AssemblyParser() = default;

std::vector<MachineInstruction> AssemblyParser::parse(const std::string& text) const {
  const Target& target = *target_;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text + "\n"), {});
  std::string complaint;
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic& diagnostic, void* first) {
        auto& kept = *static_cast<std::string*>(first);
        if (!kept.empty() || diagnostic.getKind() != llvm::SourceMgr::DK_Error) return;
        kept = diagnostic.getMessage();
      },
      &complaint);

  llvm::MCContext context(target.triple, target.syntax.get(), target.registers.get(),
                          target.chip.get(), &sources, &target.options);
  context.setDiagnosticHandler([&](const llvm::SMDiagnostic& diagnostic, auto&&...) {
    sources.PrintMessage(llvm::nulls(), diagnostic);
  });
  const std::unique_ptr<llvm::MCObjectFileInfo> sections(
      target.amd.createMCObjectFileInfo(context, false));
  context.setObjectFileInfo(sections.get());
  Recorder recorder(context);
  target.amd.createNullTargetStreamer(recorder);  // The recorder owns it.
  const std::unique_ptr<llvm::MCAsmParser> parser(
      llvm::createMCAsmParser(sources, context, recorder, *target.syntax));
  const std::unique_ptr<llvm::MCTargetAsmParser> amd_parser(
      target.amd.createMCAsmParser(*target.chip, *parser, *target.instructions, target.options));
  parser->setTargetParser(*amd_parser);
  if (parser->Run(false, true)) {
    throw Refusal("assembly that LLVM rejects for " + std::string(target.architecture) + " (" +
                  complaint + ")");
  }
  if (recorder.has_data) throw Refusal("assembly that is given as numbers");

  std::vector<MachineInstruction> instructions;
  instructions.reserve(recorder.instructions.size());
  for (const llvm::MCInst& parsed : recorder.instructions) {
    instructions.push_back(target.describe(parsed));
  }
  return instructions;
}

}  // namespace hipemu
