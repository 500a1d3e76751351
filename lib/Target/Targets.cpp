//===- Targets.cpp - The table of targets ---------------------------------===//

#include "Target/Targets.h"
#include "llvm/Config/Targets.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace holdfast {
namespace {

#define INITIALIZE_BACK_END(Name)                                              \
  LLVMInitialize##Name##TargetInfo();                                          \
  LLVMInitialize##Name##Target();                                              \
  LLVMInitialize##Name##TargetMC();                                            \
  LLVMInitialize##Name##AsmPrinter();                                          \
  LLVMInitialize##Name##AsmParser()

void initializeX86() {
#if LLVM_HAS_X86_TARGET
  INITIALIZE_BACK_END(X86);
#endif
}

void initializeAArch64() {
#if LLVM_HAS_AARCH64_TARGET
  INITIALIZE_BACK_END(AArch64);
#endif
}

// clang-format off
constexpr Processor X86_64 = {
    Triple::x86_64, "x86-64", initializeX86, /*OffsetBits=*/32,
    {"%r15",
     /*Address=*/{{"leaq ${1:c}(%r15), $0", "=r,i"},
                  {"leaq (%r15,$1), $0", "=r,r"}},
     /*Adjust=*/ {{"leaq ${0:c}(%r15), %r15", "i"},
                  {"leaq (%r15,$0), %r15", "r"}},
     /*Load=*/   {{"movq ${1:c}(%r15), $0", "=r,i"},
                  {"movq (%r15,$1), $0", "=r,r"}},
     /*Store=*/  {{"movq $1, ${0:c}(%r15)", "i,er"},
                  {"movq $1, (%r15,$0)", "r,er"}},
     /*Write=*/   {"movq $0, %r15", "r"},
     /*Enter=*/   {"movq $0, %r15", "r,~{r15}"}},
    {/*Bump=*/    {"addq $1, %r14\n\tcmpq $2, %r14", "={@cca},er,*m"},
     /*Address=*/{{"leaq ${1:c}(%r14), $0", "=r,i"},
                  {"leaq (%r14,$1), $0", "=r,r"}},
     /*Read=*/    {"movq %r14, $0", "=r"},
     /*Write=*/   {"movq $0, %r14", "r"},
     /*IsWithin=*/{"movq $2, $0\n\tsubq $3, $0\n\tcmpq $4, $0",
                   "=r,={@ccb},r,*m,*m"},
     "~{flags}"},
    {/*%rbp*/ 6, /*%rsp*/ 7, /*%rbx*/ 3, /*LinkIsAtTop=*/true},
    /*ReservingFeatures=*/""};

constexpr Processor AArch64 = {
    Triple::aarch64, "generic", initializeAArch64, /*OffsetBits=*/9,
    {"x28",
     /*Address=*/{{"add $0, x28, #${1:c}", "=r,i"},
                  {"add $0, x28, $1", "=r,r"}},
     /*Adjust=*/ {{"add x28, x28, #${0:c}", "i"},
                  {"add x28, x28, $0", "r"}},
     /*Load=*/   {{"ldur $0, [x28, #${1:c}]", "=r,i"},
                  {"ldr $0, [x28, $1]", "=r,r"}},
     /*Store=*/  {{"stur $1, [x28, #${0:c}]", "i,r"},
                  {"str $1, [x28, $0]", "r,r"}},
     /*Write=*/   {"mov x28, $0", "r"},
     /*Enter=*/   {"mov x28, $1", "={x28},r"}},
    {/*Bump=*/    {"add x27, x27, $1\n\tldr x16, $2\n\tcmp x27, x16",
                   "={@cchi},Ir,*Q,~{x16}"},
     /*Address=*/{{"add $0, x27, #${1:c}", "=r,i"},
                  {"add $0, x27, $1", "=r,r"}},
     /*Read=*/    {"mov $0, x27", "=r"},
     /*Write=*/   {"mov x27, $0", "r"},
     /*IsWithin=*/{"ldr $0, $3\n\tsub $0, $2, $0\n\tldr x16, $4\n\tcmp $0, x16",
                   "=&r,={@cclo},r,*Q,*Q,~{x16}"},
     "~{cc}"},
    {/*x29*/ 29, /*sp*/ 31, /*x19*/ 19, /*LinkIsAtTop=*/false},
    /*ReservingFeatures=*/"+reserve-x27,+reserve-x28"};

constexpr TargetInfo Targets[] = {
    {X86_64,  Triple::ELF,   Triple::Linux,  "x86_64-linux-gnu",  "x86-64-linux-gnu"},
    {X86_64,  Triple::MachO, Triple::MacOSX, "",                  ""},
    {X86_64,  Triple::COFF,  Triple::Win32,  "x86_64-w64-mingw32", "mingw-w64-x86-64"},
    {AArch64, Triple::ELF,   Triple::Linux,  "aarch64-linux-gnu", "aarch64-linux-gnu"},
    {AArch64, Triple::MachO, Triple::MacOSX, "",                  ""},
};
// clang-format on

Triple orHost(const Triple &Name) {
  return Triple(Triple::normalize(Name.empty() ? sys::getDefaultTargetTriple()
                                               : Name.str()));
}

const TargetInfo *findRow(const Triple &Given) {
  Triple Name = orHost(Given);
  // A slot has eight bytes, and a pointer in it is not signed.
  if (Name.isX32() || Name.getEnvironment() == Triple::GNUILP32 ||
      Name.isArm64e() ||
      (Name.isOSWindows() && !Name.isWindowsGNUEnvironment()))
    return nullptr;
  // These call and unwind in their own way, whatever their object format.
  bool IsWindows = Name.isOSWindows() || Name.isUEFI();
  for (const TargetInfo &Row : Targets)
    if (Row.Machine.Arch == Name.getArch() &&
        Row.Format == Name.getObjectFormat() &&
        IsWindows == (Row.System == Triple::Win32))
      return &Row;
  return nullptr;
}

} // namespace

const Assembly &Processor::choose(const OffsetAssembly &Forms,
                                  const Value *Offset) const {
  const auto *Known = dyn_cast<ConstantInt>(Offset);
  return Known && isIntN(OffsetBits, Known->getSExtValue()) ? Forms.Near
                                                            : Forms.Far;
}

Expected<const TargetInfo &> findTarget(const Triple &Name) {
  if (const TargetInfo *Row = findRow(Name))
    return *Row;
  return createStringError("unsupported target '" +
                           (Name.empty() ? orHost(Name) : Name).str() +
                           "': it must be x86-64 or AArch64, with ELF or "
                           "Mach-O, or x86-64 with MinGW");
}

bool isSupportedTarget(const Triple &Name) { return findRow(Name); }

const Processor &getProcessor(const Module &M) {
  return cantFail(findTarget(M.getTargetTriple())).Machine;
}

Expected<Toolchain> findToolchain(const Triple &Given) {
  Expected<const TargetInfo &> Row = findTarget(Given);
  if (!Row)
    return Row.takeError();
  Triple Name = orHost(Given), Host = orHost({});
  bool HasUsualLibrary = !Name.hasEnvironment() || Name.isGNUEnvironment();
  if (&*Row == findRow(Host) && Name.getOS() == Host.getOS() &&
      (!Name.hasEnvironment() ||
       Name.getEnvironment() == Host.getEnvironment()))
    return Toolchain{"cc", "c++", "gcc", "g++", ""};
  if (Row->ToolPrefix.empty() || Name.getOS() != Row->System ||
      !HasUsualLibrary)
    return createStringError("cannot link for '" + Given.str() +
                             "' here; write a .s or .o file, and link it with "
                             "that target's tools");
  std::string Prefix(Row->ToolPrefix), Suffix(Row->PackageSuffix);
  return Toolchain{Prefix + "-gcc", Prefix + "-g++", "gcc-" + Suffix,
                   "g++-" + Suffix, Prefix};
}

} // namespace holdfast
