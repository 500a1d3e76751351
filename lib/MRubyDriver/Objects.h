//===- Objects.h - A program's object files, and what is made of them -----===//

#ifndef HOLDFAST_MRUBYDRIVER_OBJECTS_H
#define HOLDFAST_MRUBYDRIVER_OBJECTS_H

#include "MRuby/CodeGen/Modules.h"
#include "MRubyDriver/ObjectCache.h"

namespace holdfast::mruby {

using ObjectFiles = std::vector<std::string>;

/// Compiles the parts on every core, and then the program's data.
llvm::Expected<ObjectFiles> compileObjects(ProgramEmitter &Emit,
                                           const CompileOptions &Options,
                                           ObjectCache &Cache);

/// Writes an archive of \p Objects, whose members' names start with \p Stem,
/// and of the objects and archives \p Others.
llvm::Error writeArchive(llvm::StringRef Path, llvm::StringRef Stem,
                         const ObjectFiles &Objects,
                         llvm::ArrayRef<std::string> Others);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_OBJECTS_H
