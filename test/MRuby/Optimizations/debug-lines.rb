# Native code is mapped to Ruby's names and lines, also where it is inlined.
#
# RUN: mruby-aot %s -o %t.o
# RUN: llvm-dwarfdump --verify --quiet %t.o
# RUN: llvm-dwarfdump --debug-info %t.o | FileCheck %s
# RUN: llvm-dwarfdump --debug-line %t.o | FileCheck %s --check-prefix=LINES

# LINES: name: "{{.*}}debug-lines.rb"

class Engine
  def thrust(fuel)
    # LINES-DAG: {{^0x[0-9a-f]+}} [[#@LINE+1]] 0
    fuel * 3
  end
end

# CHECK:      DW_AT_name ("Object#launch")
# CHECK-NEXT: DW_AT_decl_file ("{{.*}}debug-lines.rb")
# CHECK:      DW_TAG_inlined_subroutine
# CHECK-NEXT: DW_AT_abstract_origin ({{.*}} "Engine#thrust")
# CHECK:      DW_AT_call_line ([[#@LINE+2]])
def launch(engine, fuel)
  speed = engine.thrust(fuel)
  # LINES-DAG: {{^0x[0-9a-f]+}} [[#@LINE+1]] 0
  speed - 10
end

p launch(Engine.new, 5)
