# A known method that is not inlined is called as a native function.
#
# RUN: %{ssa} | FileCheck %s --implicit-check-not=Send
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT
# RUN: %{ir} | FileCheck %s --check-prefix=IR

class Tree
  # CHECK-LABEL:   function leaves
  # CHECK:         CheckMethod 'leaves'
  # CHECK-COUNT-2: DirectCall 'leaves'
  # IR: define {{.*}} [[LEAVES:@ruby.Tree_leaves.[0-9]+]](
  # IR: call {{.*}} [[LEAVES]](
  # EXIT: in leaves: {{.*}}a method is not the expected one
  def leaves(depth)
    return 1 if depth == 0
    leaves(depth - 1) + leaves(depth - 1)
  end
end

tree = Tree.new
p tree.leaves(4)
tree.instance_eval "def leaves(depth) depth == 2 ? 10 : super end"
p tree.leaves(4)
