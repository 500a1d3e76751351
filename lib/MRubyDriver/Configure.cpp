//===- Configure.cpp - Asking a libmruby what it is like ------------------===//

#include "MRubyDriver/Configure.h"
#include "MRuby/Bytecode/Irep.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
struct HeaderQuestion {
  StringLiteral Name, Expression;
};

/// A row of experiments.def. Only a fast path has a description.
struct Experiment {
  StringLiteral Name, Needs, Description, Wrapped;
};

class Configurer {
public:
  explicit Configurer(const Workbench &Bench);

  Error askHeaders();
  Error askVM();
  Error runExperiments(bool IsPortable);
  Error writeReport() const;

private:
  Error writeHeader() const;
  Expected<std::string> findObstacle(const Experiment &Tried);

  const Workbench &Bench;
  std::string Renamings, FastPaths;
  MapVector<std::string, bool, StringMap<unsigned>> Answers;
};
} // namespace

static constexpr HeaderQuestion HeaderQuestions[] = {
#define HAS(Name, ...) {#Name, #__VA_ARGS__},
#include "configure/headers.def"
};

static constexpr Experiment Experiments[] = {
#define EXPERIMENT(Name) {#Name, "", "", ""},
#define FAST_PATH(Name, Needs, Description, Wrapped)                           \
  {#Name, #Needs, Description, Wrapped},
#include "configure/experiments.def"
};

/// The runtime is C, also where the library is C++ and its names are mangled.
Configurer::Configurer(const Workbench &Bench) : Bench(Bench) {
  for (const auto &[Name, Symbol] : Bench.Build.Functions)
    if (Name != Symbol)
      for (const char *Role : {"", "__wrap_", "__real_"})
        Renamings += formatv("#pragma redefine_extname {0}{1} {0}{2}\n", Role,
                             Name, Symbol);
  for (const Experiment &Each : Experiments)
    Answers[Each.Name.str()] = false;
}

Error Configurer::writeHeader() const {
  std::string Text = "#pragma once\n" + Renamings;
  for (const auto &[Name, Answer] : Answers)
    Text += formatv("#define HF_{0} {1}\n", Name, int(Answer));
  return writeFile(Bench.path("config.h"), Text);
}

Error Configurer::askHeaders() {
  if (Error E = writeHeader())
    return E;
  auto Compiles = [&](StringRef Expression) {
    return Bench.compile({"-fsyntax-only",
                          ("-DHF_EXPRESSION=" + Expression).str(),
                          Bench.source("configure/headers.c")});
  };
  if (!Compiles("0"))
    return Bench.failure("its headers do not compile");
  for (const HeaderQuestion &Question : HeaderQuestions)
    Answers[Question.Name.str()] = Compiles(Question.Expression);
  return writeHeader();
}

static std::optional<std::string> evaluate(const Workbench &Bench,
                                           const std::string &Ruby) {
  return Bench.translate(Ruby)
             ? Bench.run(Bench.path("evaluate"), {Bench.scratch("mrb")})
             : std::nullopt;
}

Error Configurer::askVM() {
  if (!Bench.build(Bench.path("evaluate"),
                   {Bench.source("configure/evaluate.c")}))
    return Bench.failure("no program can be linked to its library");
  for (const std::string &Ruby :
       listFiles(Bench.source("configure/behaviour"))) {
    std::optional<std::string> Value = evaluate(Bench, Ruby);
    if (Value != "true" && Value != "false")
      return Bench.failure("its VM fails the experiment " +
                           sys::path::stem(Ruby));
    Answers[sys::path::stem(Ruby).upper()] = Value == "true";
  }
  return Error::success();
}

/// Why the experiment does not succeed, or the empty string. It is compiled as
/// if it had.
Expected<std::string> Configurer::findObstacle(const Experiment &Tried) {
  if (!Tried.Needs.empty() && !Answers[Tried.Needs.str()])
    return "it needs " + Tried.Needs.lower();
  Answers[Tried.Name.str()] = true;
  if (Error E = writeHeader())
    return E;
  std::vector<std::string> Flags;
  if (!Tried.Wrapped.empty())
    Flags.push_back("-Wl,--wrap=" + Bench.Build.symbolOf(Tried.Wrapped));
  std::string Program = Bench.scratch("program");
  if (!Bench.build(
          Program,
          {Bench.source("configure/experiments/" + Tried.Name.lower() + ".c")},
          Flags))
    return "it does not compile";
  return Bench.run(Program) ? "" : "its self-test fails";
}

Error Configurer::runExperiments(bool IsPortable) {
  for (const Experiment &Each : Experiments) {
    bool IsFastPath = !Each.Description.empty();
    std::string Obstacle = "--portable was given";
    if (!IsFastPath || !IsPortable)
      if (Error E = findObstacle(Each).moveInto(Obstacle))
        return E;
    Answers[Each.Name.str()] = Obstacle.empty();
    if (IsFastPath)
      FastPaths +=
          formatv("  {0,-3} {1}: {2}{3}\n", Obstacle.empty() ? "on" : "off",
                  Each.Name.lower(), Each.Description,
                  Obstacle.empty() ? "" : " (" + Obstacle + ")");
  }
  return writeHeader();
}

Error Configurer::writeReport() const {
  std::string Text = "fast paths:\n" + FastPaths + "traits:\n";
  for (const auto &[Name, Answer] : Answers)
    if (none_of(Experiments, [&Name = Name](const Experiment &Each) {
          return Each.Name == Name && !Each.Description.empty();
        }))
      Text += formatv("  {0,-3} {1}\n", Answer ? "yes" : "no",
                      StringRef(Name).lower());
  return writeFile(Bench.path("report"), Text);
}

Error configure(const Workbench &Bench, bool IsPortable) {
  Configurer Asker(Bench);
  if (Error E = Asker.askHeaders())
    return E;
  if (Error E = Asker.askVM())
    return E;
  if (Error E = Asker.runExperiments(IsPortable))
    return E;
  return Asker.writeReport();
}

Expected<std::string> completeDialect(const Workbench &Bench,
                                      std::string Words) {
  std::optional<std::string> Sample =
      Bench.translate(Bench.source("configure/literals.rb"));
  if (!Sample)
    return Bench.failure("its mrbc does not work");
  Words.insert(0, Sample->substr(0, sizeof "RITE0000" - 1) + " ");
  for (const std::string &Guess :
       {Words, Words + " " + Dialect::Terminated.str()}) {
    Expected<Dialect> Spoken = Dialect::read(Guess);
    if (!Spoken)
      return Spoken.takeError();
    std::optional<RiteFile> File =
        expectedToOptional(readRite(*Sample, *Spoken));
    if (File && !File->Root->Literals.empty() &&
        File->Root->Literals.back().Text == "end")
      return Guess;
  }
  return createStringError("its mrbc writes bytecode in an unknown format");
}

Error compareWithVM(const Workbench &Bench, const std::string &Ruby,
                    const std::string &Compiled) {
  std::optional<std::string> Expected = evaluate(Bench, Ruby);
  if (!Expected)
    return Bench.failure("its VM fails a test program");
  std::string Program = Bench.scratch("program");
  if (!Bench.build(Program,
                   {("-DHF_LOAD=" + ComparedEntry).str(),
                    Bench.source("configure/evaluate.c")},
                   {Compiled}))
    return Bench.failure("the runtime cannot be linked to its library");
  std::optional<std::string> Found = Bench.run(Program);
  if (!Found)
    return Bench.failure("compiled code fails on its VM");
  // Each line starts with its topic.
  for (auto [Right, Ours] :
       zip_longest(split(*Expected, '\n'), split(*Found, '\n')))
    if (Right != Ours)
      return createStringError("compiled code would differ from its VM in " +
                               Right.value_or("length").split(':').first);
  return Error::success();
}

} // namespace holdfast::mruby
