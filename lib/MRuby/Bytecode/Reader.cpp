//===- Reader.cpp - Reading a RITE binary ---------------------------------===//
//
// Numbers are big-endian. A header is followed by sections: the ireps, parents
// first, then their lines and their local variables' names in the same order.
//
//===----------------------------------------------------------------------===//

#include "MRuby/Bytecode/Irep.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
/// Reads one section. After a fault, every read gives zero.
class SectionReader {
public:
  SectionReader(StringRef Bytes, const Dialect &Spoken)
      : Spoken(Spoken), Data(Bytes, /*IsLittleEndian=*/false, 8), At(0) {}

  std::unique_ptr<Irep> readIreps();
  void readLines(RiteFile &File);
  void checkLocals(const Irep &Root);
  Error takeError();

private:
  bool failed() { return !At || !Fault.empty(); }
  void fail(const Twine &Message) {
    if (!failed())
      Fault = Message.str();
  }
  uint8_t u8() { return Data.getU8(At); }
  uint16_t u16() { return Data.getU16(At); }
  uint32_t u32() { return Data.getU32(At); }
  StringRef bytes(uint64_t Count) { return Data.getBytes(At, Count); }
  StringRef terminated(uint64_t Count) {
    return bytes(Count + 1).take_front(Count);
  }

  std::unique_ptr<Irep> readIrep(unsigned Depth);
  Literal readLiteral();
  void readLines(Irep &Code, size_t FileCount);
  void readFileLines(Irep &Code, size_t FileCount);
  void checkLocals(const Irep &Code, uint32_t NameCount);

  const Dialect &Spoken;
  DataExtractor Data;
  DataExtractor::Cursor At;
  std::string Fault;
  unsigned IrepCount = 0;
};
} // namespace

static constexpr unsigned MaxNesting = 1000;
static constexpr uint16_t Absent = 0xffff;

Error SectionReader::takeError() {
  if (errorToBool(At.takeError()) && Fault.empty())
    Fault = "a section is cut short";
  return Fault.empty() ? Error::success() : createStringError(Fault);
}

Literal SectionReader::readLiteral() {
  enum { String = 0, Int32 = 1, Int64 = 3, Float = 5, BigInteger = 7 };
  uint64_t Start = At.tell();
  Literal L{Literal::Integer, {}, 0, {}};
  switch (uint8_t Tag = u8()) {
  case String:
    L.Kind = Literal::String;
    L.Text = terminated(u16());
    break;
  case Int32:
    L.Bits = int32_t(u32());
    break;
  case Int64:
    L.Bits = Data.getU64(At);
    break;
  case Float:
    L.Kind = Literal::Float;
    L.Bits = byteswap(Data.getU64(At));
    break;
  case BigInteger: {
    unsigned Count = u8();
    auto Base = int8_t(u8());
    StringRef Digits = bytes(Count + Spoken.TerminatesDigits).take_front(Count);
    bool Fits = is_contained({2, 8, 10, 16}, std::abs(Base)) &&
                !Digits.getAsInteger(std::abs(Base), L.Bits) && L.Bits >= 0;
    L.Kind = Fits ? Literal::Digits : Literal::BigInteger;
    L.Bits = !Fits ? 0 : Base < 0 ? -L.Bits : L.Bits;
    break;
  }
  default:
    fail("a literal has the unknown type " + Twine(Tag));
  }
  L.Encoding = Data.getData().slice(Start, At.tell());
  return L;
}

std::unique_ptr<Irep> SectionReader::readIrep(unsigned Depth) {
  auto Code = std::make_unique<Irep>();
  Code->Dialect = &Spoken;
  unsigned Number = IrepCount++;
  u32();
  Code->NumLocals = u16();
  Code->NumRegisters = u16();
  unsigned Children = u16(), Handlers = u16();
  append_range(Code->Bytes, bytes(u32()));
  while (Handlers-- && !failed())
    Code->Handlers.push_back({u8() != 0, u32(), u32(), u32()});
  for (unsigned Count = u16(); Count && !failed(); --Count)
    Code->Literals.push_back(readLiteral());
  for (unsigned Count = u16(); Count && !failed(); --Count) {
    uint16_t Length = u16();
    Code->Symbols.push_back(Length == Absent ? StringRef()
                                             : terminated(Length));
  }

  if (!Code->NumLocals || Code->NumLocals > Code->NumRegisters)
    fail("irep " + Twine(Number) + " has no room for its local variables");
  if (Children && Depth == MaxNesting)
    fail("blocks and definitions nest more than " + Twine(MaxNesting) +
         " deep");
  while (Children-- && !failed())
    Code->Children.push_back(readIrep(Depth + 1));
  if (!failed())
    if (Error E = decodeInstructions(*Code))
      fail("in irep " + Twine(Number) + ", " + toString(std::move(E)));
  return Code;
}

std::unique_ptr<Irep> SectionReader::readIreps() {
  bytes(4); // The version again.
  return readIrep(0);
}

void SectionReader::readFileLines(Irep &Code, size_t FileCount) {
  enum { PerByte, Pairs, PackedDeltas };
  uint32_t Start = u32();
  uint16_t File = u16();
  uint32_t Count = u32();
  if (File >= FileCount)
    fail("a line table names a missing file");
  switch (u8()) {
  case PerByte:
    for (uint32_t I = 0; I != Count && !failed(); ++I)
      Code.Lines.push_back({Start + I, u16(), File});
    break;
  case Pairs:
    for (uint32_t I = 0; I != Count && !failed(); ++I)
      Code.Lines.push_back({u32(), u16(), File});
    break;
  case PackedDeltas: {
    LineEntry Line{0, 0, File};
    for (uint64_t End = At.tell() + Count; At.tell() < End && !failed();) {
      Line.PC += Data.getULEB128(At);
      Line.Line += Data.getULEB128(At);
      Code.Lines.push_back(Line);
    }
    break;
  }
  default:
    fail("a line table has an unknown form");
  }
}

void SectionReader::readLines(Irep &Code, size_t FileCount) {
  u32();
  for (unsigned Count = u16(); Count && !failed(); --Count)
    readFileLines(Code, FileCount);
  if (!is_sorted(Code.Lines, [](const LineEntry &A, const LineEntry &B) {
        return A.PC < B.PC;
      }))
    fail("a line table is out of order");
  // Stubs will be put there.
  erase_if(Code.Lines,
           [&](const LineEntry &Line) { return Line.PC >= Code.Bytes.size(); });
  for (const std::unique_ptr<Irep> &Child : Code.Children)
    readLines(*Child, FileCount);
}

void SectionReader::readLines(RiteFile &File) {
  for (unsigned Count = u16(); Count && !failed(); --Count)
    File.FileNames.push_back(bytes(u16()));
  readLines(*File.Root, File.FileNames.size());
}

void SectionReader::checkLocals(const Irep &Code, uint32_t NameCount) {
  for (unsigned I = 1; I < Code.NumLocals; ++I)
    if (uint16_t Name = u16(); Name != Absent && Name >= NameCount)
      fail("a local variable has a missing name");
  for (const std::unique_ptr<Irep> &Child : Code.Children)
    checkLocals(*Child, NameCount);
}

void SectionReader::checkLocals(const Irep &Root) {
  uint32_t NameCount = u32();
  for (uint32_t I = 0; I != NameCount && !failed(); ++I)
    bytes(u16());
  checkLocals(Root, NameCount);
}

static Error readSection(RiteFile &File, StringRef Section,
                         const Dialect &Spoken) {
  SectionReader Reader(Section.drop_front(8), Spoken);
  if (Section.starts_with("IREP") && !File.Root) {
    File.Root = Reader.readIreps();
  } else if (Section.starts_with("DBG") && File.Root &&
             File.FileNames.empty()) {
    Reader.readLines(File);
  } else if (Section.starts_with("LVAR") && File.Root) {
    Reader.checkLocals(*File.Root);
    File.LocalsSection = Section;
  }
  return Reader.takeError();
}

Expected<RiteFile> readRite(StringRef Bytes, const Dialect &Spoken) {
  const size_t HeaderSize = 20;
  if (!Bytes.starts_with("RITE") || Bytes.size() < HeaderSize)
    return createStringError("it is not mruby bytecode");
  if (!Bytes.starts_with(Spoken.Format))
    return createStringError("its format is " + Bytes.take_front(8) +
                             ", and that of this mruby is " + Spoken.Format);
  uint32_t Size = support::endian::read32be(Bytes.data() + 8);
  if (Size > Bytes.size())
    return createStringError("it is cut short at " + Twine(Bytes.size()) +
                             " of " + Twine(Size) + " bytes");

  RiteFile File;
  File.Header = Bytes.take_front(HeaderSize);
  StringRef Rest = Bytes.slice(HeaderSize, Size);
  while (!Rest.starts_with("END")) {
    Size = Rest.size() < 8 ? 0 : support::endian::read32be(Rest.data() + 4);
    if (Size < 8 || Size > Rest.size())
      return createStringError("a section has an impossible size");
    if (Error E = readSection(File, Rest.take_front(Size), Spoken))
      return E;
    Rest = Rest.drop_front(Size);
  }
  if (!File.Root)
    return createStringError("it has no code");
  return File;
}

} // namespace holdfast::mruby
