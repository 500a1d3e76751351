//===- Compile.h - From a front end's module to a file --------------------===//
//
// What the compilers share: their common options, the order of the passes, code
// emission and linking.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_DRIVER_COMPILE_H
#define HOLDFAST_DRIVER_COMPILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/raw_ostream.h"
#include <optional>
#include <string>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace holdfast {

/// The form in which a front end hands over its references.
enum class RootForm { SSA, GCRoot, Statepoint };

enum class OutputKind { IR, Assembly, Object, Archive, Executable };

/// The kind of file that the ending of \p Path asks for.
OutputKind getOutputKind(llvm::StringRef Path);

struct CompileOptions {
  /// 0 or 2.
  unsigned OptLevel = 2;
  /// The passes to run before roots are placed, as for `opt -passes`. If this
  /// is empty, LLVM's default pipeline for \c OptLevel runs.
  std::string Pipeline;
  /// The code generator's effort, if it is not to follow \c OptLevel.
  std::optional<llvm::CodeGenOptLevel> CodeGenLevel;
  /// A target that lib/Target knows. If this is empty, the host.
  std::string Triple;
  RootForm Roots = RootForm::SSA;
  /// Stops once the references are in the form \c Roots. The output must be IR.
  bool NoLower = false;
  /// Skips root placement and its verification.
  bool UnsafeNoRoots = false;
  /// Hands the live values of holdfast-shadow functions to LLVM's own
  /// "shadow-stack" strategy, as a baseline.
  bool UseLLVMShadowStack = false;
  /// If this is not empty, the linker keeps one copy of each internal function
  /// among the modules that have the same. A name must then decide a body.
  std::string Family;
};

/// The options -O, -o, --roots, --no-lower and --unsafe-no-roots, which exist
/// for as long as this object does. It also gives --version its answer.
class CommonFlags {
public:
  explicit CommonFlags(
      llvm::cl::OptionCategory &Category,
      llvm::cl::SubCommand &Command = llvm::cl::SubCommand::getTopLevel());

  CompileOptions getOptions() const;
  /// The value of -o, or the empty string.
  llvm::StringRef getOutput() const { return Output; }

private:
  enum Level : unsigned { O0 = 0, O2 = 2 };
  llvm::cl::opt<Level> OptLevel;
  llvm::cl::opt<std::string> Output;
  llvm::cl::opt<RootForm> Roots;
  llvm::cl::opt<bool> NoLower;
  llvm::cl::opt<bool> UnsafeNoRoots;
};

/// Gives \p M its triple and data layout. \c compileModule does so too; call
/// this first if IR generation needs the layout.
llvm::Error setTarget(llvm::Module &M, const CompileOptions &Options);

/// Runs LLVM's verifier. The error blames \p Origin.
llvm::Error verifyIR(const llvm::Module &M, llvm::StringRef Origin);

/// Prepares \p M, and runs \p Pipeline, which is written as for `opt -passes`.
llvm::Error runPipeline(llvm::Module &M, llvm::TargetMachine *Machine,
                        llvm::StringRef Pipeline);

/// Optimises, lowers and verifies \p M, whose references are SSA values, and
/// writes it as IR, or as position-independent assembly or object code. Threads
/// may call this at once, each with an LLVMContext of its own.
llvm::Error compileModule(llvm::Module &M, const CompileOptions &Options,
                          OutputKind Kind, llvm::raw_pwrite_stream &OS);

/// Refuses an output that would replace one of the files \p Inputs.
llvm::Error checkOutputIsNoInput(llvm::StringRef Path,
                                 llvm::ArrayRef<std::string> Inputs);

/// Replaces the file \p Path with what \p Write produces, unless that fails.
/// The path "-" is standard output.
llvm::Error
writeOutput(llvm::StringRef Path,
            llvm::function_ref<llvm::Error(llvm::raw_pwrite_stream &)> Write);

/// Links \p Objects, the contents of object files, into the executable \p Path,
/// which is replaced only on success. \p Linker is a compiler driver on PATH,
/// and \p Arguments follow the objects on its command line. \p Package is the
/// Debian package to recommend if it is missing, where that is not gcc or g++.
llvm::Error linkExecutable(llvm::StringRef Path,
                           llvm::ArrayRef<llvm::StringRef> Objects,
                           llvm::ArrayRef<std::string> Arguments,
                           llvm::StringRef Linker = "cc",
                           llvm::StringRef Package = "");

/// Writes \p Members as the static library \p Path, replaced only on success.
llvm::Error writeLibrary(llvm::StringRef Path,
                         llvm::ArrayRef<llvm::MemoryBufferRef> Members);

} // namespace holdfast

#endif // HOLDFAST_DRIVER_COMPILE_H
