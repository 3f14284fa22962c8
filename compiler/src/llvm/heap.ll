; Inlined, so that LLVM sees the `malloc` and drops the copy where nothing is kept.
define internal ptr @rt.allocate(WORD %size, ptr %from, WORD %kept) alwaysinline {
  %new = call ptr @malloc(WORD %size)
  call void @llvm.memcpy.p0.p0.WORD(ptr %new, ptr %from, WORD %kept, i1 false)
  ret ptr %new
}
