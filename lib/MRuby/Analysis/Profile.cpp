//===- Profile.cpp - What a program did when it ran -----------------------===//

#include "MRuby/Analysis/Profile.h"
#include "abi/abi.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace holdfast::mruby {

/// A hash of its instructions and of the names that they use, and then a label.
std::string nameInProfile(const Code &C, const Classes &Model) {
  std::string Contents(toStringRef(C.Source.Bytes));
  for (const Instruction &I : C.Source.Instructions)
    if (I.isSend() || I.Op == Opcode::GetIvar || I.Op == Opcode::GetConstant)
      Contents += (C.Source.Symbols[I.B] + " ").str();
  std::string Name;
  raw_string_ostream OS(Name);
  OS << utohexstr(xxh3_64bits(Contents), /*LowerCase=*/true, 16) << ' ';
  printEscapedString(Model.scopeOf(C).Name + "#" + C.methodName().str(), OS);
  return Name;
}

Profile::Profile(const Program &Prog, const Classes &Model)
    : Prog(Prog), Model(Model) {
  for (const Code &C : Prog.codes())
    ByName[nameInProfile(C, Model)].push_back(&C);
}

const ClassInfo *Profile::findClass(StringRef Path) const {
  bool IsItself = Path.consume_back(".");
  const ClassInfo *Class = Model.core("Object");
  for (StringRef Name : split(Path, "::"))
    if (!(Class = Class->Constants.lookup(Name)))
      return nullptr;
  return IsItself ? Class->Singleton : Class;
}

void Profile::addKind(Observation &Seen, StringRef Name) const {
  Type Kind = StringSwitch<Type>(Name)
                  .Case("nil", type::Nil)
                  .Case("false", type::False)
                  .Case("true", type::True)
                  .Case("int", type::Int)
                  .Case("float", type::Float)
                  .Case("symbol", type::Symbol)
                  .Case("String", type::String)
                  .Case("Array", type::Array)
                  .Case("Hash", type::Hash)
                  .Case("Range", type::Range)
                  .Case("Proc", type::Proc)
                  .Default(type::None);
  const ClassInfo *Class = Kind ? nullptr : findClass(Name);
  if (Kind || (Class && Class->IsCore && Class != Model.core("Object")))
    Seen.Kinds |= Kind ? Kind : Type(type::Object);
  else if (!Class)
    Seen.HasOthers = true;
  else if (!is_contained(Seen.Classes, Class))
    Seen.Classes.push_back(Class);
}

/// `takes REGISTER KIND...` or `at OFFSET COUNT KIND...`.
bool Profile::readFact(ArrayRef<StringRef> Words, Recording &Into) {
  uint32_t Place;
  uint64_t Count;
  if (Words.size() < 3 || !to_integer(Words[1], Place, 10))
    return false;
  Observation *Seen;
  if (Words[0] == "takes") {
    Seen = &Into.Parameters[Place];
    Words = Words.drop_front(2);
  } else if (Words[0] == "at" && to_integer(Words[2], Count, 10)) {
    Record &At = Into.Instructions[Place];
    At.Count = SaturatingAdd(At.Count, Count);
    Into.Work = SaturatingAdd(Into.Work, Count);
    Seen = &At.Results;
    Words = Words.drop_front(3);
  } else {
    return false;
  }
  for (StringRef Kind : Words)
    addKind(*Seen, Kind);
  return true;
}

Expected<Profile::Fit> Profile::read(MemoryBufferRef File) {
  enum { Outside, InRun, InCode } Where = Outside;
  Recording Discarded, *Current = nullptr;
  StringRef Name;
  StringSet<> Ran;
  int64_t Number = 1;
  auto Fail = [&](const Twine &Cause) {
    return createStringError(File.getBufferIdentifier() + ":" + Twine(Number) +
                             ": " + Cause);
  };

  for (line_iterator Lines(File); !Lines.is_at_end(); ++Lines) {
    Number = Lines.line_number();
    StringRef Line = Lines->trim();
    Line.consume_front("\xef\xbb\xbf");
    if (Where == Outside) {
      if (!Line.consume_front("holdfast-profile "))
        return Fail("this is not a profile that --profile-generate recorded");
      if (Line != utostr(HF_PROFILE_VERSION))
        return Fail("the profile has format " + Line +
                    ", and this mruby-aot reads format " +
                    Twine(HF_PROFILE_VERSION));
      Where = InRun;
    } else if (Line == "end") {
      Where = Outside;
    } else if (Line.consume_front("code ")) {
      Name = Line;
      Current = ByName.contains(Name) ? &Recordings[Name] : &Discarded;
      for (const Code *C : ByName.lookup(Name))
        RecordingOf[C] = Current;
      Where = InCode;
    } else if (Where == InCode &&
               readFact(to_vector(split(Line, ' ')), *Current)) {
      Ran.insert(Name);
    } else {
      return Fail("the profile is damaged here; record it again");
    }
  }
  if (Where != Outside || File.getBuffer().trim().empty())
    return Fail("the profile has been cut short; record it again");

  Total = 0;
  for (const auto &Each : Recordings)
    Total = SaturatingAdd(Total, Each.second.Work);
  unsigned Found = count_if(
      Ran.keys(), [&](StringRef Each) { return ByName.contains(Each); });
  return Fit{Found, Ran.size() - Found};
}

const Profile::Recording *Profile::find(const Code &C) const {
  return RecordingOf.lookup(&C);
}

std::optional<uint64_t> Profile::count(const Code &C,
                                       const Instruction &I) const {
  const Recording *Recorded = find(C);
  if (!Recorded)
    return std::nullopt;
  auto Found = Recorded->Instructions.find(I.PC);
  return Found == Recorded->Instructions.end() ? 0 : Found->second.Count;
}

const Observation *Profile::result(const Code &C, const Instruction &I) const {
  const Recording *Recorded = find(C);
  // Only the last part of a shorthand gives its result.
  if (!Recorded || &I == &C.Source.Instructions.back() || (&I)[1].PC == I.PC)
    return nullptr;
  auto Found = Recorded->Instructions.find(I.PC);
  return Found == Recorded->Instructions.end() || Found->second.Results.empty()
             ? nullptr
             : &Found->second.Results;
}

const Observation *Profile::parameter(const Code &C, unsigned Register) const {
  const Recording *Recorded = find(C);
  if (!Recorded)
    return nullptr;
  auto Found = Recorded->Parameters.find(Register);
  return Found == Recorded->Parameters.end() ? nullptr : &Found->second;
}

DenseSet<const Code *> Profile::findColdCodes() const {
  const uint64_t Share = 1000;
  std::vector<std::pair<uint64_t, const Code *>> ByWork;
  for (const Code &C : Prog.codes())
    if (const Recording *Recorded = find(C))
      ByWork.push_back({Recorded->Work, &C});
  sort(ByWork, [](const auto &Left, const auto &Right) {
    return std::pair(Left.first, Left.second->Index) <
           std::pair(Right.first, Right.second->Index);
  });

  DenseSet<const Code *> Cold;
  uint64_t Left = Total / Share;
  for (auto [Work, C] : ByWork)
    if (Work <= Left) {
      Left -= Work;
      Cold.insert(C);
    }
  // A block is fastest inside its method.
  for (const Code &C : reverse(Prog.codes()))
    if (C.isClosure() && !Cold.contains(&C))
      Cold.erase(C.Parent);
  // And it needs code of its own if it is not inlined there.
  for (const Code &C : Prog.codes())
    if (C.isClosure() && C.Parent->isCallable() && !Cold.contains(C.Parent) &&
        knows(C) && find(C)->Work)
      Cold.erase(&C);
  return Cold;
}

} // namespace holdfast::mruby
