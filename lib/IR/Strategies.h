//===- Strategies.h - Holdfast's entries in LLVM's GC registry ------------===//

#ifndef HOLDFAST_IR_STRATEGIES_H
#define HOLDFAST_IR_STRATEGIES_H

namespace holdfast {

/// Makes LLVM accept the three strategies' names. A second call does nothing.
void registerStrategies();

} // namespace holdfast

#endif // HOLDFAST_IR_STRATEGIES_H
