//===- EmitNodes.cpp - The code for each operation ------------------------===//

#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

Value *Emitter::emitNode(const Node &N, const Block &In) {
  auto Get = [&](size_t Index) { return Values.get(N.Inputs[Index]); };
  auto Boxed = [&](size_t Index) { return Values.boxed(N.Inputs[Index]); };
  auto Object = [&](size_t Index) { return Values.object(N.Inputs[Index]); };
  auto Variable = [&] { return B.tag(Region::Variables, N.Inputs[0]->name()); };
  auto Name = [&] { return B.getInt32(Tables.symbolIndex(N.name())); };
  auto Site = [&] {
    return descriptor(Tables.addCall(*N.get<payload::Call>()));
  };

  switch (N.Operation) {
  case Op::AtomConstant:
  case Op::IntConstant:
  case Op::FloatConstant:
  case Op::Undefined:
  case Op::Symbol:
  case Op::Virtual:
    break;

  case Op::Parameter:
    if (auto *Passed = dyn_cast<Argument>(Parameters[N.slot()]);
        Passed && N.IsSettled)
      Passed->addAttr(Attribute::get(B.getContext(), attr::Rooted));
    return Parameters[N.slot()];
  case Op::Phi:
    return B.CreatePHI(Values.heldAs(N.Ty), N.Inputs.size());
  case Op::Refine:
    return Values.refine(N.Inputs[0], N.Ty);
  case Op::Select: {
    Value *Condition = Get(0), *Then = Values.get(N.Inputs[1], N.Ty);
    return B.CreateSelect(Condition, Then, Values.get(N.Inputs[2], N.Ty));
  }
  case Op::IsPreempted:
    return isPreempted();
  case Op::Guard:
    guard(Get(0), N);
    return nullptr;

  case Op::HasType:
    return Values.hasType(N.Inputs[0], N.get<payload::Kinds>().Ty);
  case Op::IsObjectOf:
    return isObjectOf(Boxed(0), N.get<ObjectShape>());
  case Op::IsUndefined:
    return Values.isUndefined(N.Inputs[0]);
  case Op::Same:
    return Values.same(N.Inputs[0], N.Inputs[1]);
  case Op::Not:
    return B.CreateNot(Get(0));

  case Op::AddInt:
    return N.State ? checked(Intrinsic::sadd_with_overflow, N)
                   : B.CreateNSWAdd(Get(0), Get(1));
  case Op::SubtractInt:
    return checked(Intrinsic::ssub_with_overflow, N);
  case Op::MultiplyInt:
    return multiply(N);
  case Op::DivideInt:
  case Op::ModuloInt:
    return divide(N);
  case Op::ShiftLeft:
  case Op::ShiftRight:
    return shift(N);
  case Op::AndInt:
    return B.CreateBinOp(llvm::Instruction::And, Get(0), Get(1));
  case Op::OrInt:
    return B.CreateBinOp(llvm::Instruction::Or, Get(0), Get(1));
  case Op::XorInt:
    return B.CreateBinOp(llvm::Instruction::Xor, Get(0), Get(1));
  case Op::CompareInt:
  case Op::CompareFloat:
    return compare(N);

  case Op::AddFloat:
    return floatBinary(llvm::Instruction::FAdd, N);
  case Op::SubtractFloat:
    return floatBinary(llvm::Instruction::FSub, N);
  case Op::MultiplyFloat:
    return floatBinary(llvm::Instruction::FMul, N);
  case Op::DivideFloat:
    return floatBinary(llvm::Instruction::FDiv, N);
  case Op::FloatFunction:
    return floatFunction(N);
  case Op::OperateOnFloats:
    return callRuntime(N, "holdfast_operate_on_floats", Unit);
  case Op::IntToFloat:
    return B.CreateSIToFP(Values.number(N.Inputs[0]), B.getDoubleTy());
  case Op::FloatToInt:
    return floatToInt(N);

  case Op::ClassOf:
    return Values.classOf(N.Inputs[0]);
  case Op::AsClass:
    return Object(0);
  case Op::CoreClass:
    return coreClass(N.get<payload::Kinds>().Ty);
  case Op::ObjectClass:
    return coreClass(type::Object);
  case Op::IndexedClass:
    return classInState(N.get<payload::Kinds>().Ty == type::Array
                            ? Memory.StateIndexedArrays
                            : Memory.StateIndexedHashes);
  case Op::AssignedClass:
    return classInState(Memory.StateAssignedArrays);
  case Op::SameClass:
    return B.CreateICmpEQ(Get(0), Get(1));
  case Op::IsA:
    return callRuntime(N, "holdfast_is_a", {});
  case Op::CheckMethod:
    return checkMethod(N);
  case Op::ChooseMethod:
    return chooseMethod(N);

  case Op::Scope:
    return atEntry([&] { return scope(N.get<ScopeKind>()); });
  case Op::LookupConstant:
  case Op::LookupScopedConstant:
  case Op::LookupHolder:
    return lookUpConstant(N);

  case Op::IsLambda:
    return isLambda();
  case Op::BlockGiven:
    return callRuntime(N, "holdfast_block_given", Unit);
  case Op::LoadRegister:
    return Values.load(registerAddress(N.slot()), registerTag(N));
  case Op::StoreRegister:
    storeInto(registerAddress(N.slot()), N.Inputs[0], nullptr, registerTag(N));
    return nullptr;
  case Op::Environment:
    return atEntry([&] { return environment(N.get<payload::Level>().Blocks); });
  case Op::LoadUpvar:
    return Values.load(upvarAddress(N), upvarTag(N));
  case Op::StoreUpvar:
    storeInto(upvarAddress(N), N.Inputs[1], Get(0), upvarTag(N));
    return nullptr;

  case Op::IvarAddress:
    return variableAddress(N, Boxed(0),
                           ivarTable(Boxed(0), Memory.TypesWithIvars));
  case Op::FieldAddress:
    return variableAddress(N, Boxed(0),
                           ivarTable(Boxed(0), 1U << Memory.TypeObject));
  case Op::GlobalAddress:
    return variableAddress(N, Values.undefined(),
                           B.load(B.getPtrTy(), State, Memory.StateGlobals,
                                  B.tag(Region::Tables)));
  case Op::IsMissing:
    return B.CreateICmpEQ(Get(0), B.offset(Unit, offsetof(hf_unit, missing)));
  case Op::IsFrozen:
    return Calls.ask("holdfast_is_frozen", Boxed(0), Region::Definitions);
  case Op::LoadVariable:
    return Values.load(Get(0), Variable());
  case Op::StoreIvar:
    storeInto(Get(0), N.Inputs[1], Object(2), Variable());
    return nullptr;
  case Op::StoreGlobal:
    storeInto(Get(0), N.Inputs[1], nullptr, Variable());
    return nullptr;
  case Op::GetIvar:
    return callRuntime(N, "holdfast_get_ivar", {Unit, Name()});
  case Op::GetGlobal:
    return callRuntime(N, "holdfast_get_global", {Unit, Name()});
  case Op::SetIvar:
    return callRuntime(N, "holdfast_set_ivar", Unit, {slotCache(N), Name()});
  case Op::AddGlobal:
    return callRuntime(N, "holdfast_add_global", {Unit, Name()});

  case Op::ArrayLength:
    return Values.fromSize(arrayLength(Boxed(0)));
  case Op::ArrayGet:
    return arrayGet(N);
  case Op::ArraySet:
  case Op::ArrayPush:
    arrayStore(N);
    return nullptr;
  case Op::ArrayPop:
    return callRuntime(N, "holdfast_array_pop", {});

  case Op::HashLookup:
    return callRuntime(N, "holdfast_hash_lookup", Unit);
  case Op::HashContains:
    return callRuntime(N, "holdfast_hash_contains", Unit);
  case Op::FindKeyword:
    return callRuntime(N, "holdfast_find_keyword", Unit);
  case Op::DropKeyword:
    return callRuntime(N, "holdfast_drop_keyword", Unit);
  case Op::NoKeywords:
    return callRuntime(N, "holdfast_no_keywords", {});

  case Op::LiteralBytes:
    return bytecode(N.get<payload::Address>().Offset);
  case Op::StringLength:
    return Values.fromSize(stringBounds(Object(0)).second);
  case Op::StringByte:
    return stringByte(N);
  case Op::StringEquals:
    return callRuntime(N, "holdfast_string_equals", {});
  case Op::SameText:
    return callRuntime(N, "holdfast_same_text", {});
  case Op::AppendString:
    return callRuntime(N, "holdfast_string_append", Unit);
  case Op::AppendLiteral:
    return callRuntime(N, "holdfast_append_literal", Unit);

  case Op::RangeBegin:
    return rangeEnd(N, Memory.RangeBegin);
  case Op::RangeEnd:
    return rangeEnd(N, Memory.RangeEnd);
  case Op::RangeExcludes:
    return B.CreateIsNotNull(B.load(B.getInt8Ty(), Object(0),
                                    Memory.RangeExclusive,
                                    B.tag(Region::Definitions)));

  case Op::Spare:
    countSpared(N.get<payload::Count>().Objects);
    return nullptr;
  case Op::NewArray:
    return newArray(N);
  case Op::NewHash:
    return newHash(N);
  case Op::NewObject:
    return newObject(N);
  case Op::NewString:
    return callRuntime(N, "holdfast_new_string", Unit);
  case Op::NewRange:
    return callRuntime(N, "holdfast_new_range", Unit);
  case Op::NewBlock:
    return callRuntime(
        N, "holdfast_new_block",
        {Unit, codeIndex(*N.get<payload::Allocation>()->Closure)});
  case Op::NewEnvironment:
    return callRuntime(N, "holdfast_new_env", Unit);
  case Op::CloseEnvironment:
    return callRuntime(N, "holdfast_close_env", Unit);

  case Op::DirectCall:
    return callDirectly(N);
  case Op::Send:
    return callRuntime(N, "holdfast_send", {Unit, Site()});
  case Op::Super:
    return callRuntime(N, "holdfast_super", {Unit, Site()});
  case Op::Operate:
    return callRuntime(N, "holdfast_operate", {Unit, Site()});
  case Op::Operator:
    return callRuntime(N, "holdfast_operator", {Unit, Site()});
  case Op::Index:
    return callRuntime(N, "holdfast_index", {Unit, Site()});
  case Op::SetIndex:
    return callRuntime(N, "holdfast_set_index", {Unit, Site()});
  case Op::Catch:
    return callRuntime(N, "holdfast_catch", {Unit, Site()});
  case Op::TakeException:
    return takeException();
  case Op::SetException:
    B.store(Values.object(N.Inputs[0]), State, Memory.StateException,
            B.tag(Region::Frames));
    return nullptr;
  case Op::NewBreak:
    return callRuntime(N, "holdfast_new_break", Unit);
  case Op::BreakResult:
    return callRuntime(N, "holdfast_break_result", Unit);
  case Op::CheckAlive: {
    auto [Body, PC] = N.get<payload::Line>();
    return callVariadic("holdfast_stress_check",
                        {Unit, B.getInt32(Body->Index), B.getInt32(PC),
                         B.getInt32(N.Inputs.size())},
                        N.Inputs);
  }

  case Op::Jump:
    return B.CreateBr(Starts[In.Successors[0]->Id]);
  case Op::Branch:
    emitBranch(N, In);
    return nullptr;
  case Op::Switch:
    emitSwitch(N, In);
    return nullptr;
  case Op::Return:
    return leave(Boxed(0));
  case Op::Exit:
    return B.CreateBr(exitTo(*N.State));
  }
  reportFatalInternalError("the node belongs in no block");
}

} // namespace holdfast::mruby
