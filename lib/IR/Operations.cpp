//===- Operations.cpp - The functions that Holdfast gives a meaning -------===//

#include "IR/Operations.h"
#include "IR/Contract.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast {
namespace {

/// How far the optimiser may move an operation. A safepoint may write the
/// memory that the module cannot see, so nothing that touches it passes one.
enum class Motion { NotSpeculated, BetweenSafepoints, Fixed, IsSafepoint };

struct OperationInfo {
  StringLiteral Name;
  /// The result, then the parameters: void, bit, word, pointer or reference.
  StringLiteral Signature;
  Motion Moves;
};

/// In the order of \c Operation.
constexpr OperationInfo Operations[] = {
    {"holdfast.box", "rw", Motion::NotSpeculated},
    {"holdfast.same", "brr", Motion::BetweenSafepoints},
    {"holdfast.keep_alive", "vr", Motion::Fixed},
    {"holdfast.root_top", "p", Motion::BetweenSafepoints},
    {"holdfast.set_root_top", "vp", Motion::Fixed},
    {"holdfast.new_object", "rp", Motion::BetweenSafepoints},
    {"holdfast.poll", "v", Motion::IsSafepoint},
    {"holdfast.distance", "wrr", Motion::BetweenSafepoints},
    {"holdfast.state", "vp", Motion::Fixed},
    {"holdfast.anchor", "rr", Motion::BetweenSafepoints},
    {"holdfast.address", "wp", Motion::BetweenSafepoints},
    {"holdfast.pin", "vp", Motion::Fixed},
    {"holdfast.fresh", "vp", Motion::Fixed},
    {"holdfast.add_coroutine", "vp", Motion::Fixed},
    {"holdfast.remove_coroutine", "vp", Motion::Fixed},
};

const OperationInfo &getInfo(Operation Op) {
  return Operations[static_cast<unsigned>(Op)];
}

Type *decodeType(char Code, LLVMContext &Context) {
  switch (Code) {
  case 'b':
    return Type::getInt1Ty(Context);
  case 'w':
    return Type::getInt64Ty(Context);
  case 'p':
    return PointerType::getUnqual(Context);
  case 'r':
    return getReferenceType(Context);
  default:
    return Type::getVoidTy(Context);
  }
}

MemoryEffects getEffects(Motion Moves) {
  if (Moves == Motion::NotSpeculated)
    return MemoryEffects::none();
  return MemoryEffects::inaccessibleMemOnly(
      Moves == Motion::Fixed ? ModRefInfo::ModRef : ModRefInfo::Ref);
}

} // namespace

std::optional<Operation> getOperation(const Function &F) {
  if (!F.isDeclaration() || F.isIntrinsic())
    return std::nullopt;
  StringRef Name = F.getName();
  for (auto [Index, Info] : enumerate(Operations))
    if (Name == Info.Name)
      return static_cast<Operation>(Index);
  return std::nullopt;
}

std::optional<Operation> getOperationCalled(const Value *V) {
  if (const auto *Call = dyn_cast<CallBase>(V))
    if (const Function *Callee = Call->getCalledFunction())
      return getOperation(*Callee);
  return std::nullopt;
}

FunctionType *getOperationType(Operation Op, LLVMContext &Context) {
  StringRef Signature = getInfo(Op).Signature;
  SmallVector<Type *, 2> Parameters;
  for (char Code : Signature.drop_front())
    Parameters.push_back(decodeType(Code, Context));
  return FunctionType::get(decodeType(Signature.front(), Context), Parameters,
                           /*isVarArg=*/false);
}

Function *declareOperation(Module &M, Operation Op) {
  const OperationInfo &Info = getInfo(Op);
  auto *F = cast<Function>(
      M.getOrInsertFunction(Info.Name, getOperationType(Op, M.getContext()))
          .getCallee());
  if (F->hasFnAttribute(attr::Leaf) && F->hasFnAttribute(Attribute::Memory))
    return F;
  // The inliner would otherwise charge for a call.
  F->addFnAttr("call-inline-cost", "0");
  F->setDoesNotThrow();
  if (Info.Moves == Motion::IsSafepoint)
    return F;
  F->addFnAttr(attr::Leaf);
  F->setMemoryEffects(getEffects(Info.Moves));
  for (Attribute::AttrKind Kind : {Attribute::WillReturn, Attribute::NoCallback,
                                   Attribute::NoSync, Attribute::NoFree})
    F->addFnAttr(Kind);
  return F;
}

CallInst *createOperation(IRBuilderBase &B, Operation Op,
                          ArrayRef<Value *> Arguments) {
  return B.CreateCall(declareOperation(*B.GetInsertBlock()->getModule(), Op),
                      Arguments);
}

} // namespace holdfast
