//===- TrueLines.cpp - Putting Ruby's lines into an object file -----------===//

#include "MRubyDriver/TrueLines.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace holdfast::mruby {

static void writeInEntries(DWARFUnit &Unit, uint8_t *Section,
                           const LineStandIns &StandIns) {
  for (const DWARFDebugInfoEntry &Entry : Unit.dies()) {
    DWARFDie Die(&Unit, &Entry);
    if (Die.isNULL())
      continue;
    for (const DWARFAttribute &Each : Die.attributes())
      if (is_contained({dwarf::DW_AT_decl_line, dwarf::DW_AT_call_line},
                       Each.Attr) &&
          Each.Value.getForm() == dwarf::DW_FORM_data4)
        support::endian::write32le(
            Section + Each.Offset,
            StandIns.trueLine(Each.Value.getRawUValue()));
  }
}

/// Only DW_LNS_advance_line goes as far as from one stand-in to another.
static void writeInProgram(const DWARFDebugLine::Prologue &Header,
                           uint8_t *Section, const LineStandIns &StandIns) {
  uint8_t *At = Section + Header.getLength();
  const uint8_t *End =
      Section + Header.sizeofTotalLength() + Header.TotalLength;
  auto Number = [&] {
    unsigned Length = 0;
    uint64_t Value = decodeULEB128(At, &Length);
    At += Length;
    return Value;
  };
  for (int64_t Line = 1; At < End;) {
    uint8_t Opcode = *At++;
    if (Opcode >= Header.OpcodeBase) {
      Line += Header.LineBase + (Opcode - Header.OpcodeBase) % Header.LineRange;
    } else if (Opcode == dwarf::DW_LNS_advance_line) {
      unsigned Length = 0;
      int64_t Before = StandIns.trueLine(Line);
      Line += decodeSLEB128(At, &Length);
      At += encodeSLEB128(StandIns.trueLine(Line) - Before, At, Length);
    } else if (Opcode == dwarf::DW_LNS_extended_op) {
      uint64_t Length = Number();
      if (*At == dwarf::DW_LNE_end_sequence)
        Line = 1;
      At += Length;
    } else if (Opcode == dwarf::DW_LNS_fixed_advance_pc) {
      At += sizeof(uint16_t);
    } else {
      for (unsigned Left = Header.StandardOpcodeLengths[Opcode - 1]; Left;
           --Left)
        Number();
    }
  }
}

Error writeTrueLines(std::string &Object, const LineStandIns &StandIns) {
  Expected<std::unique_ptr<object::ObjectFile>> File =
      object::ObjectFile::createObjectFile({Object, "a part"});
  if (!File)
    return File.takeError();
  std::unique_ptr<DWARFContext> Debug = DWARFContext::create(**File);
  auto Writable = [&](const DWARFSection &Section) {
    return reinterpret_cast<uint8_t *>(
        &Object[Section.Data.data() - Object.data()]);
  };
  // There is at most one.
  for (const std::unique_ptr<DWARFUnit> &Unit : Debug->compile_units()) {
    if (const DWARFDebugLine::LineTable *Table =
            Debug->getLineTableForUnit(Unit.get()))
      writeInProgram(Table->Prologue, Writable(Unit->getLineSection()),
                     StandIns);
    writeInEntries(*Unit, Writable(Unit->getInfoSection()), StandIns);
  }
  return Error::success();
}

} // namespace holdfast::mruby
