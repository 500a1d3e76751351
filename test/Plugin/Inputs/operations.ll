; What the operations mean, for programs that are built without the plugin.

define ptr addrspace(1) @holdfast.box(i64 %word) {
  %reference = inttoptr i64 %word to ptr addrspace(1)
  ret ptr addrspace(1) %reference
}

define ptr addrspace(1) @holdfast.new_object(ptr %address) {
  %reference = addrspacecast ptr %address to ptr addrspace(1)
  ret ptr addrspace(1) %reference
}

define i1 @holdfast.same(ptr addrspace(1) %left, ptr addrspace(1) %right) {
  %same = icmp eq ptr addrspace(1) %left, %right
  ret i1 %same
}

define void @holdfast.keep_alive(ptr addrspace(1) %reference) {
  ret void
}

define ptr @plain.gcread(ptr %object, ptr %field) {
  %read = load ptr, ptr %field
  ret ptr %read
}

define void @plain.gcwrite(ptr %stored, ptr %object, ptr %field) {
  store ptr %stored, ptr %field
  ret void
}
