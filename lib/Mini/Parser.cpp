//===- Parser.cpp - From text to nested lists -----------------------------===//
//
//   forms := form*
//   form  := atom | '(' forms ')' | '[' forms ']'
//   atom  := integer | '#t' | '#f' | 'nil' | name
//
//===----------------------------------------------------------------------===//

#include "Mini/Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

bool isOpening(char C) { return C == '(' || C == '['; }
bool isClosing(char C) { return C == ')' || C == ']'; }

bool isAtomCharacter(char C) {
  return !isASCII(C) || isAlnum(C) ||
         StringRef("!#$%&*+-./:<=>?@^_~").contains(C);
}

bool isUTF8(StringRef Text) {
  const UTF8 *Begin = Text.bytes_begin();
  return isLegalUTF8String(&Begin, Text.bytes_end());
}

class Parser {
public:
  explicit Parser(const Source &File) : File(File), Rest(File.getText()) {}

  Expected<std::vector<Form>> parseFile() {
    std::vector<Form> Forms;
    if (Error Failure = parseForms(Forms, /*Depth=*/0))
      return Failure;
    if (!Rest.empty())
      return File.error(Here, "unexpected '" + Rest.take_front() + "'");
    return Forms;
  }

private:
  /// Stops at a closing bracket or the end of the file.
  Error parseForms(std::vector<Form> &Forms, unsigned Depth) {
    for (skipBlanks(); !Rest.empty() && !isClosing(Rest[0]); skipBlanks()) {
      Expected<Form> Next = isOpening(Rest[0]) ? parseList(Depth) : parseAtom();
      if (!Next)
        return Next.takeError();
      Forms.push_back(std::move(*Next));
    }
    return Error::success();
  }

  Expected<Form> parseList(unsigned Depth) {
    if (Depth == MaxNesting)
      return File.error(Here, "lists are nested more than " +
                                  Twine(MaxNesting) + " deep");
    Form List{Form::List, Here};
    StringRef Opening = take(1);
    if (Error Failure = parseForms(List.Items, Depth + 1))
      return Failure;
    if (Rest.empty())
      return File.error(List.Where, "this '" + Opening + "' is never closed");
    StringRef Closing = Opening == "(" ? ")" : "]";
    if (!Rest.starts_with(Closing))
      return File.error(Here, "expected '" + Closing + "' to match the '" +
                                  Opening + "' on line " +
                                  Twine(List.Where.Line));
    take(1);
    return List;
  }

  Expected<Form> parseAtom() {
    Position Where = Here;
    StringRef Text = take(Rest.take_while(isAtomCharacter).size());
    if (Text.empty())
      return File.error(Where, "unexpected character");
    if (!isUTF8(Text))
      return File.error(Where, "this name is not valid UTF-8");

    if (Text == "nil")
      return Form{Form::Literal, Where, Nil};
    if (Text == "#t" || Text == "#f")
      return Form{Form::Literal, Where, makeBoolean(Text == "#t")};
    if (Text.starts_with("#"))
      return File.error(Where, "expected '#t' or '#f'");

    StringRef Digits = Text.drop_front(Text[0] == '-' || Text[0] == '+');
    if (Digits.empty() || !all_of(Digits, isDigit))
      return Form{Form::Name, Where, Nil, Text};
    int64_t N;
    if (Text.ltrim('+').getAsInteger(10, N) || N < MinInteger || N > MaxInteger)
      return File.error(Where, "integer literal out of range");
    return Form{Form::Literal, Where, makeInteger(N)};
  }

  void skipBlanks() {
    while (!Rest.empty() && (isSpace(Rest[0]) || Rest[0] == ';'))
      take(Rest[0] == ';' ? Rest.find('\n') : 1);
  }

  StringRef take(size_t Bytes) {
    StringRef Taken = Rest.take_front(Bytes);
    Rest = Rest.drop_front(Taken.size());
    for (char Byte : Taken) {
      if (Byte == '\n')
        Here = {Here.Line + 1, 1};
      else
        Here.Column += startsCharacter(Byte);
    }
    return Taken;
  }

  const Source &File;
  StringRef Rest;
  Position Here = {1, 1};
};

} // namespace

Expected<std::vector<Form>> parse(const Source &File) {
  return Parser(File).parseFile();
}

} // namespace holdfast::mini
