//===- Descriptors.cpp - The read-only table of a part --------------------===//

#include "MRuby/CodeGen/Descriptors.h"
#include "MRuby/Core/CoreMethods.h"
#include <set>

using namespace llvm;

namespace holdfast::mruby {

Descriptors::Descriptors(const Program &Prog, Part Graphs,
                         const Structures &Memory)
    : Prog(Prog), Graphs(Graphs), ValueSize(Memory.ValueSize) {
  // No descriptor has the index 0, which stands for none.
  Table.push_back(0);
  std::set<StringRef> Used{""};
  size_t MostExitValues = 0;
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
    for (const FrameState &State : G->States) {
      size_t Values = State.Slots.size();
      for (const auto &[Object, RunningAt] : State.Objects) {
        Used.insert(Object.Names.begin(), Object.Names.end());
        Values += 1 + Object.Fields.size();
      }
      MostExitValues = std::max(MostExitValues, Values);
    }
  }
  for (StringRef Name : Used)
    Symbols.try_emplace(Name, Symbols.size());
  CacheSize = symbolsEnd() + ValueSize * MostExitValues;
}

void Descriptors::startFunction() {
  Checks.clear();
  Groups.clear();
  Constants.clear();
  Slots.clear();
}

uint32_t Descriptors::symbolOffset(StringRef Name) const {
  return sizeof(hf_unit) + ValueSize * symbolIndex(Name);
}

uint32_t Descriptors::allocateCache(size_t Size) {
  return std::exchange(CacheSize, CacheSize + alignTo(Size, sizeof(void *)));
}

/// Objects of different classes would take turns in one cache.
int32_t Descriptors::slotCache(const Node &Address) {
  int32_t &Offset = Slots[{
      Address.Operation, Address.name(),
      Address.Inputs.empty() ? nullptr : Address.Inputs[0]->predictedClass()}];
  if (!Offset)
    Offset = -int32_t(++SlotCount * sizeof(hf_slot_cache));
  return Offset;
}

uint32_t Descriptors::link(const Code &C) {
  uint32_t &Offset = Links[&C];
  if (!Offset)
    Offset = allocateCache(sizeof(hf_link));
  return Offset;
}

uint32_t Descriptors::frameIndex(const Frame &F) {
  if (!F.Caller)
    return 0;
  if (uint32_t Known = Frames.lookup(&F))
    return Known;
  uint32_t Index = append(hf_frame{point({F.Caller, F.CallerPC}),
                                   uint16_t(F.Base), uint8_t(F.Kind),
                                   uint8_t(F.Argc), F.Body ? F.Body->Index : 0,
                                   guardCache(F.outermostHome().Guard)});
  return Frames[&F] = Index;
}

uint32_t Descriptors::addPoint(Point At) { return append(point(At)); }

uint32_t Descriptors::addCall(const CallSite &Site) {
  return append(hf_call_site{
      point(Site.At), Site.Name.empty() ? 0 : allocateCache(sizeof(hf_cache)),
      symbolIndex(Site.Name), Site.Lookup, Site.Operation,
      !Site.At.In->Caller && Site.At.In->Body->IsOpen, uint16_t(Site.Base),
      uint8_t(Site.Argc),
      uint8_t((Site.IsProtected ? HF_CALL_PROTECTED : 0) |
              (Site.HasBlock ? HF_CALL_HAS_BLOCK : 0))});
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

CachedSite Descriptors::appendGuard(const MethodGuard &Guard) {
  uint32_t Cache = allocateCache(sizeof(hf_cache));
  return {append(hf_guard_site{
              point(Guard.At), Cache, symbolIndex(Guard.Name), Guard.Lookup,
              Guard.Expect, Guard.Argc,
              Guard.Ivar.empty() ? Guard.Detail : symbolIndex(Guard.Ivar), 0}),
          Cache};
}

/// Puts a guard in a group, unless it is the first, and returns the first.
CachedSite Descriptors::joinGroup(CachedSite &First, CachedSite Member) {
  const size_t Next = offsetof(hf_guard_site, next) / sizeof(uint32_t);
  if (!First.Index)
    return First = Member;
  Table[Member.Index + Next] =
      std::exchange(Table[First.Index + Next], Member.Index);
  return First;
}

CachedSite Descriptors::addGuard(const MethodGuard &Guard, const Node &Class) {
  bool IsFixedClass = Class.Operation == Op::CoreClass;
  Receiver Of{IsFixedClass         ? Class.get<payload::Kinds>().Ty
              : isUniversal(Guard) ? int64_t{Class.Inputs[0]->origin()->Id}
                                   : -1,
              IsFixedClass ? nullptr : Class.Inputs[0]->predictedClass()};
  // A guard admits a module's method as one class has it, say Array or Hash.
  Type Kind = type::None;
  if (Guard.Expect == HF_EXPECT_CODE && !IsFixedClass &&
      has_single_bit(Class.Inputs[0]->Ty))
    Kind = Class.Inputs[0]->Ty & ~type::Object;
  // What `super` means depends on the frame.
  Check Unshared;
  Check &Known =
      Guard.Expect == HF_EXPECT_SUPER
          ? Unshared
          : Checks[{Guard.Name, Guard.Expect, Guard.Detail, Guard.Ivar,
                    Guard.Lookup, Guard.IsSure, Of, Kind}];
  if (!Known.Own.Index) {
    Known.Asked = Known.Own = appendGuard(Guard);
    if (Guard.IsSure)
      Known.Asked = joinGroup(Groups[Of], Known.Own);
  }
  Guards[&Guard] = Known.Own.Cache;
  return Known.Asked;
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
  return append(hf_room{G.Resumes ? 0 : G.Body.entryAddress(0),
                        uint16_t(G.FramesNeeded), uint16_t(G.SlotsNeeded),
                        uint16_t(G.Body.Source.signature().blockRegister() + 1),
                        G.NeedsObject});
}

hf_part Descriptors::finish(NameTable &Names) {
  hf_part Result{};
  // hf_point has the narrowest of the fields that grow with a part.
  if (!isUInt<24>(Table.size()))
    reportFatalUsageError("the program is too large for one module; make the "
                          "output an executable or a .a");
  Result.symbols = Table.size();
  Result.symbol_count = Symbols.size();
  for (StringRef Name : make_first_range(Symbols))
    Table.push_back(Names.offsetOf(Name));
  Result.links = Table.size();
  Result.link_count = Links.size();
  for (auto [Linked, Offset] : Links)
    append(hf_link_site{Linked->Index & ~HF_CORE, Offset});
  Result.exits = Table.size();
  Table.resize(Table.size() + divideCeil(PackedExits.size(), sizeof(uint32_t)));
  copy(PackedExits, reinterpret_cast<char *>(Table.data() + Result.exits));
  Result.cache_size = CacheSize;
  Result.slot_count = SlotCount;
  return Result;
}

} // namespace holdfast::mruby
