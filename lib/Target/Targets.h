//===- Targets.h - What Holdfast knows of each target ---------------------===//
//
// The one table of registers, assembly and frame layouts. No other part of the
// compilers names a processor. runtime/roots/processor.h has the few facts that
// the stack walker needs at run time.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_TARGET_TARGETS_H
#define HOLDFAST_TARGET_TARGETS_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

namespace holdfast {

/// The operands of LLVM's `asm`.
struct Assembly {
  llvm::StringLiteral Text;
  llvm::StringLiteral Constraints;
};

/// Assembly that takes an offset in bytes, as a constant in the instruction if
/// that fits, and otherwise in a register.
struct OffsetAssembly {
  Assembly Near;
  Assembly Far;
};

/// The register in which a graalcc function keeps the shadow stack's top. Only
/// \c Enter declares that it changes, or the epilogue would restore it.
struct TopRegister {
  llvm::StringLiteral Name;
  OffsetAssembly Address; ///< (offset) -> ptr
  OffsetAssembly Adjust;  ///< (offset)
  OffsetAssembly Load;    ///< (offset) -> reference
  OffsetAssembly Store;   ///< (offset, word)
  Assembly Write;         ///< (ptr)
  /// Like \c Write, but makes the prologue save the register where the unwinder
  /// can find it. It names that as a clobber, or else as its result.
  Assembly Enter;
};

/// The other register that graalcc reserves, as a bump allocator uses it.
struct AllocationRegister {
  /// (bytes, ptr limit) -> i8, which is 1 if the limit has been passed.
  Assembly Bump;
  OffsetAssembly Address; ///< (offset) -> reference
  Assembly Read;          ///< () -> word
  Assembly Write;         ///< (word)
  /// (pointer, ptr start, ptr bytes) -> {scratch word, i8}, which is 1 if the
  /// pointer lies in that space.
  Assembly IsWithin;
  /// The constraint that says that these change the condition flags.
  llvm::StringLiteral ClobbersFlags;
};

/// What a stack map needs to know of a frame. Registers have DWARF's numbers.
struct FrameLayout {
  uint16_t FramePointer;
  uint16_t StackPointer;
  /// Keeps the stack pointer's first value where there are dynamic allocas.
  uint16_t BasePointer;
  /// Whether the saved frame pointer and the return address lie just below the
  /// caller's stack pointer, so that a walker gets that for nothing.
  bool LinkIsAtTop;
};

struct Processor {
  llvm::Triple::ArchType Arch;
  /// The model to compile for: one that every machine of the kind can run.
  llvm::StringLiteral CPU;
  /// Registers LLVM's code generator, if this LLVM has it.
  void (*Initialize)();
  /// The width of the signed offsets that are near.
  unsigned OffsetBits;
  TopRegister Top;
  AllocationRegister Allocation;
  FrameLayout Frame;
  /// If LLVM makes no tail calls in graalcc here, the features that reserve the
  /// same registers in the C convention.
  llvm::StringLiteral ReservingFeatures;

  const Assembly &choose(const OffsetAssembly &Forms,
                         const llvm::Value *Offset) const;
};

struct TargetInfo {
  const Processor &Machine;
  llvm::Triple::ObjectFormatType Format;
  /// The system that the GNU toolchain below builds for.
  llvm::Triple::OSType System;
  /// The prefix of its commands, as in PREFIX-gcc. Empty if there is none.
  llvm::StringLiteral ToolPrefix;
  /// The ending of its Debian packages, as in gcc-ENDING.
  llvm::StringLiteral PackageSuffix;

  /// The reserved registers and the frames above are not those of Windows, and
  /// only mruby's arena needs neither.
  bool hasOnlyArena() const { return System == llvm::Triple::Win32; }
};

/// The row for \p Name, or for the host if that is empty. The error says which
/// targets there are.
llvm::Expected<const TargetInfo &> findTarget(const llvm::Triple &Name);
bool isSupportedTarget(const llvm::Triple &Name);
/// The processor of \p M, whose target must be supported.
const Processor &getProcessor(const llvm::Module &M);

/// The programs that link for a target on this machine.
struct Toolchain {
  std::string C, CXX;
  /// The Debian packages that have them.
  std::string CPackage, CXXPackage;
  /// Where the runtimes are, within lib/. It is empty for the host.
  std::string Folder;
};

/// Fails for a target for which Holdfast can only write code.
llvm::Expected<Toolchain> findToolchain(const llvm::Triple &Name);

} // namespace holdfast

#endif // HOLDFAST_TARGET_TARGETS_H
