//===- Descriptors.cpp - The read-only tables of a compiled program -------===//

#include "MRuby/CodeGen/Descriptors.h"
#include "MRuby/Core/CoreMethods.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Endian.h"
#include <set>

using namespace llvm;

namespace holdfast::mruby {

template <typename T> uint32_t Descriptors::append(const T &Descriptor) {
  size_t Index = Table.size();
  Table.resize(Index + sizeof(T) / sizeof(uint32_t));
  std::memcpy(&Table[Index], &Descriptor, sizeof(T));
  return Index;
}

void Descriptors::addSymbol(StringRef Name) {
  Symbols.try_emplace(Name, Symbols.size());
  NameOffsets.push_back(Names.size());
  Names += {char(Name.size()), char(Name.size() >> 8)};
  Names += Name;
}

Descriptors::Descriptors(ArrayRef<std::unique_ptr<Graph>> Graphs,
                         const Structures &Memory)
    : ValueSize(Memory.ValueSize) {
  // No descriptor has the index 0, which stands for none.
  Table.push_back(0);
  std::set<StringRef> Used{""};
  for (const std::unique_ptr<Graph> &G : Graphs) {
    for (const Node &N : G->Nodes)
      if (const auto *Name = std::get_if<payload::Name>(&N.Payload))
        Used.insert(*Name);
    for (const CallSite &Site : G->Calls)
      Used.insert(Site.Name);
    for (const MethodGuard &Guard : G->Guards)
      Used.insert({Guard.Name, Guard.Ivar});
    for (const ConstantSite &Site : G->Constants)
      Used.insert(Site.Name);
    for (const AllocationSite &Site : G->Allocations)
      Used.insert(Site.Names.begin(), Site.Names.end());
    for (const FrameState &State : G->States)
      for (const auto &[Object, RunningAt] : State.Objects)
        Used.insert(Object.Names.begin(), Object.Names.end());
  }
  for (StringRef Name : Used)
    addSymbol(Name);
  CacheSize = symbolsEnd();
}

void Descriptors::startFunction() {
  FunctionChecks.clear();
  Constants.clear();
  Slots.clear();
}

uint32_t Descriptors::symbolOffset(StringRef Name) const {
  return sizeof(hf_unit) + ValueSize * symbolIndex(Name);
}

uint32_t Descriptors::allocateCache(size_t Size) {
  return std::exchange(CacheSize, CacheSize + alignTo(Size, sizeof(void *)));
}

int32_t Descriptors::slotCache(StringRef Name) {
  int32_t &Offset = Slots[Name];
  if (!Offset)
    Offset = -int32_t(++SlotCount * sizeof(hf_slot_cache));
  return Offset;
}

uint32_t Descriptors::frameIndex(const Frame &F) {
  if (!F.Caller)
    return 0;
  if (uint32_t Known = Frames.lookup(&F))
    return Known;
  uint32_t Index = append(hf_frame{point({F.Caller, F.CallerPC}), F.Kind,
                                   F.Base, F.Argc, F.Body ? F.Body->Index : 0,
                                   guardCache(F.outermostHome().Guard)});
  return Frames[&F] = Index;
}

uint32_t Descriptors::addPoint(Point At) { return append(point(At)); }

uint32_t Descriptors::addCall(const CallSite &Site) {
  return append(hf_call_site{
      point(Site.At), Site.Name.empty() ? 0 : allocateCache(sizeof(hf_cache)),
      symbolIndex(Site.Name), Site.Lookup, Site.Base, Site.Argc,
      (Site.IsProtected ? HF_CALL_PROTECTED : 0U) |
          (Site.HasBlock ? HF_CALL_HAS_BLOCK : 0U),
      Site.Operation});
}

uint32_t Descriptors::addAllocation(const AllocationSite &Site) {
  return append(hf_allocation_site{point(Site.At), Site.IsProtected});
}

/// Whether so many classes have the method that a shared cache would overflow.
static bool isUniversal(const MethodGuard &Guard) {
  return Guard.Expect == HF_EXPECT_IDENTITY || Guard.Name == "!=" ||
         (Guard.Expect == HF_EXPECT_BUILTIN &&
          CoreMethod::of(hf_builtin(Guard.Detail)).isWidelyInherited());
}

CachedSite Descriptors::addGuard(const MethodGuard &Guard, const Node &Class) {
  bool IsFixedClass = Class.Operation == Op::CoreClass;
  int64_t Receiver = IsFixedClass ? Class.get<payload::Kinds>().Ty
                     : isUniversal(Guard)
                         ? int64_t{Class.Inputs[0]->origin()->Id}
                         : -1;
  // What `super` means depends on the frame.
  CachedSite Unshared;
  CachedSite &Site =
      Guard.Expect == HF_EXPECT_SUPER
          ? Unshared
          : (IsFixedClass
                 ? ProgramChecks
                 : FunctionChecks)[{Guard.Name, Guard.Expect, Guard.Detail,
                                    Guard.Ivar, Guard.Lookup, Receiver}];
  if (!Site.Index) {
    Site.Cache = allocateCache(sizeof(hf_cache));
    Site.Index = append(hf_guard_site{
        point(Guard.At), Site.Cache, symbolIndex(Guard.Name), Guard.Lookup,
        Guard.Expect,
        Guard.Ivar.empty() ? Guard.Detail : symbolIndex(Guard.Ivar),
        Guard.Argc});
  }
  Guards[&Guard] = Site.Cache;
  return Site;
}

CachedSite Descriptors::addConstant(const Node &Lookup) {
  const ConstantSite &Where = *Lookup.get<payload::Constant>();
  const Frame &In = *Where.At.In;
  const void *Scope = &Where;
  if (Lookup.Operation != Op::LookupScopedConstant)
    Scope = In.outermostHome().Guard;
  CachedSite &Site = Constants[{Scope, In.Home, Where.Name}];
  if (!Site.Index) {
    Site.Cache = allocateCache(sizeof(hf_constant_cache));
    Site.Index = append(
        hf_constant_site{point(Where.At), Site.Cache, symbolIndex(Where.Name)});
  }
  return Site;
}

std::pair<uint32_t, hf_fields> Descriptors::addFields(const Node &Allocation) {
  ArrayRef<StringRef> Keys = Allocation.get<payload::Allocation>()->Names;
  hf_fields Fields{uint32_t(Table.size()), uint32_t(Keys.size()), 0, 0};
  for (StringRef Key : Keys)
    Table.push_back(symbolIndex(Key));
  if (Allocation.Operation == Op::NewObject && !Keys.empty()) {
    const uint32_t SmallestTable = 4;
    Fields.capacity = std::max(SmallestTable, bit_ceil(Fields.count));
    Fields.cache =
        allocateCache(sizeof(uint32_t) * (1 + Fields.capacity + Fields.count));
  }
  return {append(Fields), Fields};
}

uint32_t Descriptors::addRoom(const Graph &G) {
  return append(hf_room{G.Resumes ? 0 : G.Body.entryAddress(0), G.FramesNeeded,
                        G.SlotsNeeded,
                        G.Body.Source.signature().blockRegister() + 1});
}

/// The hf_constant for a node, if there is one that fits in an operand.
static std::optional<uint32_t> encodeConstant(const Node &Value) {
  if (!Value.isConstant() || Value.Ty == type::Float)
    return std::nullopt;
  if (std::optional<int64_t> Number = Value.integer())
    return isUInt<31 - HF_OPERAND_SHIFT>(*Number)
               ? std::optional<uint32_t>(HF_CONSTANT_ZERO + *Number)
               : std::nullopt;
  return Value.Ty == type::Nil     ? HF_CONSTANT_NIL
         : Value.Ty == type::False ? HF_CONSTANT_FALSE
         : Value.Ty == type::True  ? HF_CONSTANT_TRUE
                                   : HF_CONSTANT_UNDEFINED;
}

/// Whether an exit's descriptor can say what the value is, without being given
/// it.
static bool isDescribed(const Node &Value) {
  return Value.Operation == Op::Symbol || Value.isVirtual() ||
         encodeConstant(Value);
}

ExitDescriptor Descriptors::addExit(const FrameState &State,
                                    const Boxing &Values) {
  SmallSetVector<Node *, 8> Words, Floats;
  auto Pass = [&](Node *Value) {
    if (Value && !isDescribed(*Value))
      (Values.isUnboxed(Value) ? Floats : Words).insert(Value);
  };
  for (const VirtualObject &Object : make_first_range(State.Objects)) {
    Pass(Object.Class);
    for_each(Object.Fields, Pass);
  }
  for_each(make_second_range(State.Slots), Pass);
  ExitDescriptor Result{0, to_vector(Words)};
  append_range(Result.Values, Floats);

  auto Operand = [&](Node *Value) -> uint32_t {
    auto Encode = [](size_t Index, hf_operand_kind Kind) {
      return Index << HF_OPERAND_SHIFT | Kind;
    };
    if (!isDescribed(*Value))
      return Encode(find(Result.Values, Value) - Result.Values.begin(),
                    HF_OPERAND_VALUE);
    if (Value->Operation == Op::Symbol)
      return Encode(symbolIndex(Value->name()), HF_OPERAND_SYMBOL);
    if (std::optional<uint32_t> Constant = encodeConstant(*Value))
      return Encode(*Constant, HF_OPERAND_CONSTANT);
    auto IsIt = [&](const auto &Entry) {
      return Entry.first.Identity == Value;
    };
    return Encode(find_if(State.Objects, IsIt) - State.Objects.begin(),
                  HF_OPERAND_VIRTUAL);
  };

  unsigned Extent = 0;
  for (const Frame *F = State.At.In; F; F = F->Caller)
    Extent = std::max(Extent, F->end());
  Result.Index = append(
      hf_exit{point(State.At), State.Reasons, uint32_t(Result.Values.size()),
              uint32_t(Floats.size()), uint32_t(State.Objects.size()),
              uint32_t(State.Slots.size()), Extent, State.ResultRegister});
  for (const auto &[Object, RunningAt] : State.Objects) {
    hf_virtual Header{Object.Kind, Object.ExcludesEnd, 0, RunningAt,
                      uint32_t(Object.Fields.size())};
    if (Object.Kind == HF_VIRTUAL_OBJECT) {
      Header.detail = Operand(Object.Class);
    } else if (Object.Kind == HF_VIRTUAL_STRING) {
      Header.detail = Object.text().size();
      Header.where = Object.Body->literalAddress(Object.Literal);
    } else if (Object.isClosure()) {
      Header.detail = Object.Body->Index;
      Header.where = Object.Home->Depth;
    }
    append(Header);
    for (auto [Index, Field] : enumerate(Object.Fields))
      Table.insert(Table.end(),
                   {Object.Names.empty() ? 0 : symbolIndex(Object.Names[Index]),
                    Operand(Field)});
  }
  for (auto [Slot, Value] : State.Slots)
    Table.insert(Table.end(), {Slot, Operand(Value)});
  return Result;
}

static uint32_t countNames(StringRef Names) {
  uint32_t Count = 0;
  for (; Names.size() >= 2; ++Count)
    Names = Names.substr(2 + support::endian::read16le(Names.data()));
  return Count;
}

hf_program Descriptors::finish(const Program &Prog, ArrayRef<uint32_t> Hashes,
                               ArrayRef<std::string> ParsedNames) {
  hf_program Result{};
  Result.symbols = Table.size();
  Result.symbol_count = NameOffsets.size();
  append_range(Table, NameOffsets);

  Result.codes = Table.size();
  Result.code_count = Prog.codes().size();
  for (const Code &C : Prog.codes()) {
    bool IsCoreMethod = Prog.isCore() && C.Parent == Prog.roots().front();
    append(hf_code{C.Offsets.Code, C.Source.signature().Word, C.Stubs.EntryPC,
                   C.Stubs.EntryStride, C.Stubs.ReturnPC,
                   IsCoreMethod ? Hashes.consume_front() : 0,
                   (C.sharesLocals() ? HF_CODE_SHARES_LOCALS : 0U) |
                       (C.IsOpen ? HF_CODE_OPEN : 0U)});
  }

  Result.files = Table.size();
  Result.file_count = Prog.fileOffsets().size();
  for (auto [Offset, Parsed] : zip_equal(Prog.fileOffsets(), ParsedNames)) {
    append(hf_file{Offset, uint32_t(Names.size()), countNames(Parsed)});
    Names += Parsed;
  }
  Result.counts_spared = Prog.meetsForeignCode();
  Result.cache_size = CacheSize;
  Result.slot_count = SlotCount;
  return Result;
}

} // namespace holdfast::mruby
