//===- Release.cpp - The releases of mruby, and their instruction sets ----===//

#include "MRuby/Bytecode/Release.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
enum : uint32_t { V31 = 30100, V33 = 30300, V34 = 30400, V40 = 40000 };
} // namespace

static constexpr std::pair<uint32_t, uint32_t> Always{0, UINT32_MAX},
    Before33{0, V33}, Since33{V33, UINT32_MAX}, Since40{V40, UINT32_MAX};

static constexpr OpcodeInfo AllOpcodes[] = {
#define OPCODE(Name, Format, Operands, Releases)                               \
  {#Name, Format, Operands, Releases},
#include "MRuby/Bytecode/Opcodes.def"
};

const OpcodeInfo &getOpcodeInfo(Opcode Op) { return AllOpcodes[unsigned(Op)]; }

static SmallVector<Opcode, 0> opcodesOf(uint32_t Number) {
  SmallVector<Opcode, 0> Result;
  for (auto [Index, Info] : enumerate(AllOpcodes))
    if (Number >= Info.Releases.first && Number < Info.Releases.second)
      Result.push_back(Opcode(Index));
  return Result;
}

ArrayRef<Release> Release::all() {
  static const Release Known[] = {
      {V31, "RITE0300", /*TerminatesDigits=*/true, opcodesOf(V31)},
      {V33, "RITE0300", /*TerminatesDigits=*/false, opcodesOf(V33)},
      {V34, "RITE0300", /*TerminatesDigits=*/false, opcodesOf(V34)},
      {V40, "RITE0400", /*TerminatesDigits=*/false, opcodesOf(V40)}};
  return Known;
}

static std::string nameOf(uint32_t Number) {
  return formatv("{0}.{1}.{2}", Number / 10000, Number / 100 % 100,
                 Number % 100);
}

Expected<const Release &> Release::find(uint32_t Number) {
  SmallVector<std::string> Names;
  for (const Release &Known : all()) {
    if (Known.Number == Number)
      return Known;
    Names.push_back(Known.name());
  }
  return createStringError("mruby " + nameOf(Number) +
                           " is not supported; the supported versions are " +
                           join(Names, ", "));
}

std::string Release::name() const { return nameOf(Number); }

std::optional<Opcode> Release::opcode(unsigned Byte) const {
  return Byte < Opcodes.size() ? std::optional(Opcodes[Byte]) : std::nullopt;
}

uint8_t Release::numberOf(Opcode Op) const {
  return lower_bound(Opcodes, Op) - Opcodes.begin();
}

} // namespace holdfast::mruby
