//===- Strategies.cpp - Holdfast's entries in LLVM's GC registry ----------===//

#include "IR/Strategies.h"
#include "IR/Contract.h"
#include "llvm/IR/GCStrategy.h"

using namespace llvm;

namespace holdfast {
namespace {

/// Only a statepoint function keeps its strategy as far as the code generator.
template <bool ReachesCodeGen> struct HoldfastGC : GCStrategy {
  HoldfastGC() { UseStatepoints = UsesMetadata = ReachesCodeGen; }

  std::optional<bool> isGCManagedPointer(const Type *Ty) const override {
    return isReference(Ty);
  }
};

} // namespace

void registerStrategies() {
  static GCRegistry::Add<HoldfastGC<false>> Shadow(
      getStrategyName(Strategy::Shadow), "roots on a shadow stack");
  static GCRegistry::Add<HoldfastGC<true>> Statepoint(
      getStrategyName(Strategy::Statepoint), "roots in stack maps");
  static GCRegistry::Add<HoldfastGC<false>> Arena(
      getStrategyName(Strategy::Arena), "roots in an arena");
}

} // namespace holdfast
