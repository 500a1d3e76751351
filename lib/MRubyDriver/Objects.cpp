//===- Objects.cpp - A program's object files, and what is made of them ---===//

#include "MRubyDriver/Objects.h"
#include "MRubyDriver/Configuration.h"
#include "MRubyDriver/TrueLines.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"
#include <mutex>

using namespace llvm;

namespace holdfast::mruby {

namespace {
/// A count of finished steps on a terminal, for a job that has many.
class Progress {
public:
  explicit Progress(size_t Total)
      : Total(Total), IsShown(Total > 2 && errs().is_displayed()) {}
  ~Progress() {
    if (IsShown)
      errs() << "\r\033[K";
  }
  void step() {
    std::lock_guard Held(Lock);
    if (IsShown)
      errs() << "\rmruby-aot: compiling, " << ++Done << " of " << Total;
  }

private:
  std::mutex Lock;
  size_t Done = 0, Total;
  bool IsShown;
};
} // namespace

static SmallVector<size_t> largestFirst(ArrayRef<Part> Parts) {
  std::vector<size_t> Nodes(Parts.size());
  for (auto [Count, Each] : zip_equal(Nodes, Parts))
    for (const std::unique_ptr<Graph> &G : Each)
      Count += G->Nodes.size();
  SmallVector<size_t> Order = to_vector(seq(Parts.size()));
  sort(Order, [&](size_t A, size_t B) { return Nodes[A] > Nodes[B]; });
  return Order;
}

/// The data changes with every edit, and has nothing to optimise.
static Expected<std::string> compileData(ProgramEmitter &Emit,
                                         const CompileOptions &Options) {
  Expected<OwnedModule> Data = Emit.emitData();
  if (!Data)
    return Data.takeError();
  SmallString<0> Object;
  raw_svector_ostream OS(Object);
  if (Error E = compileModule(*Data->IR, Options, OutputKind::Object, OS))
    return E;
  return Object.str().str();
}

static Error compilePart(ProgramEmitter &Emit, size_t Index,
                         const CompileOptions &Options, ObjectCache &Cache,
                         std::string &Object) {
  LineStandIns StandIns;
  Expected<OwnedModule> Made = Emit.emitPart(Index, StandIns);
  if (!Made)
    return Made.takeError();
  if (Error E = Cache.compile(*Made->IR, Options).moveInto(Object))
    return E;
  return writeTrueLines(Object, StandIns);
}

Expected<ObjectFiles> compileObjects(ProgramEmitter &Emit,
                                     const CompileOptions &Options,
                                     ObjectCache &Cache) {
  size_t Count = Emit.parts().size();
  ObjectFiles Objects(Count);
  std::vector<std::string> Failures(Count);
  Progress Meter(Count);
  DefaultThreadPool Pool;
  for (size_t Index : largestFirst(Emit.parts()))
    Pool.async([&, Index] {
      Failures[Index] =
          toString(compilePart(Emit, Index, Options, Cache, Objects[Index]));
      Meter.step();
    });
  Pool.wait();
  Cache.prune();
  for (const std::string &Failure : Failures)
    if (!Failure.empty())
      return createStringError(Failure);
  if (Error E = compileData(Emit, Options).moveInto(Objects.emplace_back()))
    return E;
  return Objects;
}

Error writeArchive(StringRef Path, StringRef Stem, const ObjectFiles &Objects,
                   ArrayRef<std::string> Others) {
  std::deque<std::string> Owned;
  std::vector<MemoryBufferRef> Members;
  for (const auto &[Index, Object] : enumerate(Objects))
    Members.emplace_back(
        Object, Owned.emplace_back((Stem + "." + Twine(Index) + ".o").str()));
  for (const std::string &Other : Others) {
    if (Error E = readFile(Other).moveInto(Owned.emplace_back()))
      return E;
    MemoryBufferRef Contents(Owned.back(), sys::path::filename(Other));
    if (getOutputKind(Other) != OutputKind::Archive) {
      Members.push_back(Contents);
      continue;
    }
    Error Failure = Error::success();
    object::Archive Inner(Contents, Failure);
    if (Failure)
      return Failure;
    for (const object::Archive::Child &Member : Inner.children(Failure))
      Members.push_back(cantFail(Member.getMemoryBufferRef()));
    if (Failure)
      return Failure;
  }
  return writeLibrary(Path, Members);
}

} // namespace holdfast::mruby
