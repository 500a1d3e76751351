//===- Writer.cpp - Writing a RITE binary ---------------------------------===//

#include "MRuby/Bytecode/Irep.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
class Writer {
public:
  Writer(function_ref<const Irep &(const Irep &)> Replace, std::string &Out)
      : Replace(Replace), Out(Out), OS(Out) {}

  std::vector<IrepOffsets> write(const RiteFile &File);

private:
  template <typename T> void put(uint64_t Value) {
    support::endian::write(OS, T(Value), endianness::big);
  }
  /// Writes \p Prefix, the size of the whole, and what \p Body writes.
  void sized(StringRef Prefix, function_ref<void()> Body);
  void writeIrep(const Irep &Original);
  void writeLines(const Irep &Original);
  void writeFileLines(ArrayRef<LineEntry> Lines, bool IsFirst);

  function_ref<const Irep &(const Irep &)> Replace;
  std::string &Out;
  raw_string_ostream OS;
  std::vector<IrepOffsets> Offsets;
};
} // namespace

void Writer::sized(StringRef Prefix, function_ref<void()> Body) {
  size_t Start = Out.size();
  OS << Prefix;
  put<uint32_t>(0);
  Body();
  support::endian::write32be(&Out[Start + Prefix.size()], Out.size() - Start);
}

void Writer::writeIrep(const Irep &Original) {
  const Irep &Code = Replace(Original);
  sized("", [&] {
    put<uint16_t>(Code.NumLocals);
    put<uint16_t>(Code.NumRegisters);
    put<uint16_t>(Original.Children.size());
    put<uint16_t>(Code.Handlers.size());
    put<uint32_t>(Code.Bytes.size());
    Offsets.push_back({uint32_t(Out.size()), {}});
    Out.append(Code.Bytes.begin(), Code.Bytes.end());
    for (const Handler &H : Code.Handlers) {
      put<uint8_t>(H.IsEnsure);
      for (uint32_t PC : {H.Begin, H.End, H.Target})
        put<uint32_t>(PC);
    }
    put<uint16_t>(Code.Literals.size());
    for (const Literal &L : Code.Literals) {
      const unsigned TagAndLength = 3;
      Offsets.back().Literals.push_back(Out.size() + TagAndLength);
      OS << L.Encoding;
    }
    put<uint16_t>(Code.Symbols.size());
    for (StringRef Symbol : Code.Symbols) {
      put<uint16_t>(Symbol.data() ? Symbol.size() : 0xffff);
      if (Symbol.data())
        OS << Symbol << '\0';
    }
  });
  for (const std::unique_ptr<Irep> &Child : Original.Children)
    writeIrep(*Child);
}

void Writer::writeFileLines(ArrayRef<LineEntry> Lines, bool IsFirst) {
  std::string Deltas;
  raw_string_ostream DeltaStream(Deltas);
  LineEntry Last{};
  for (const LineEntry &Line : Lines) {
    encodeULEB128(Line.PC - Last.PC, DeltaStream);
    encodeULEB128(uint32_t(Line.Line - Last.Line), DeltaStream);
    Last = Line;
  }
  const unsigned PackedDeltas = 2;
  put<uint32_t>(IsFirst ? 0 : Lines.front().PC);
  put<uint16_t>(Lines.front().File);
  put<uint32_t>(Deltas.size());
  put<uint8_t>(PackedDeltas);
  OS << Deltas;
}

void Writer::writeLines(const Irep &Original) {
  // mruby cannot search a table with no file.
  static const LineEntry Nowhere{};
  ArrayRef<LineEntry> Rest = Replace(Original).Lines;
  if (Rest.empty())
    Rest = Nowhere;
  SmallVector<ArrayRef<LineEntry>> Files;
  for (; !Rest.empty(); Rest = Rest.drop_front(Files.back().size()))
    Files.push_back(Rest.take_while(
        [&](const LineEntry &Line) { return Line.File == Rest.front().File; }));
  sized("", [&] {
    put<uint16_t>(Files.size());
    for (ArrayRef<LineEntry> &Lines : Files)
      writeFileLines(Lines, &Lines == Files.begin());
  });
  for (const std::unique_ptr<Irep> &Child : Original.Children)
    writeLines(*Child);
}

std::vector<IrepOffsets> Writer::write(const RiteFile &File) {
  sized(File.Header.take_front(8), [&] {
    OS << File.Header.drop_front(12);
    sized("IREP", [&] {
      OS << File.Header.substr(4, 4);
      writeIrep(*File.Root);
    });
    if (!File.FileNames.empty())
      sized(StringRef("DBG\0", 4), [&] {
        put<uint16_t>(File.FileNames.size());
        for (StringRef Name : File.FileNames) {
          put<uint16_t>(Name.size());
          OS << Name;
        }
        writeLines(*File.Root);
      });
    OS << File.LocalsSection;
    sized(StringRef("END\0", 4), [] {});
  });
  return std::move(Offsets);
}

std::vector<IrepOffsets>
writeRite(const RiteFile &File,
          function_ref<const Irep &(const Irep &)> Replace, std::string &Out) {
  return Writer(Replace, Out).write(File);
}

} // namespace holdfast::mruby
