declare void @printInt(i32 signext) nounwind
declare void @printlnInt(i32 signext) nounwind
declare signext i32 @getInt() nounwind
declare void @exit(i32 signext) noreturn nounwind
declare noalias ptr @malloc(WORD) nounwind

declare void @llvm.memcpy.p0.p0.WORD(ptr, ptr, WORD, i1)
declare void @llvm.memset.p0.WORD(ptr, i8, WORD, i1)
declare i32 @llvm.ctlz.i32(i32, i1)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i32 @llvm.cttz.i32(i32, i1)
declare i64 @llvm.cttz.i64(i64, i1)
declare i32 @llvm.ctpop.i32(i32)
declare i64 @llvm.ctpop.i64(i64)
