; The I/O builtins on the C library of a 64-bit host. `exit` is the library's own.

@stdin = external global ptr
declare i32 @printf(ptr, ...)
declare i32 @scanf(ptr, ...)
declare i64 @getline(ptr, ptr, ptr)
declare i64 @strcspn(ptr, ptr)

@decimal = private constant [3 x i8] c"%d\00"
@decimal.line = private constant [4 x i8] c"%d\0A\00"
@string = private constant [3 x i8] c"%s\00"
@string.line = private constant [4 x i8] c"%s\0A\00"
@newline = private constant [2 x i8] c"\0A\00"
@nothing = private constant [1 x i8] c"\00"

define void @printInt(i32 signext %number) {
  %written = call i32 (ptr, ...) @printf(ptr @decimal, i32 %number)
  ret void
}

define void @printlnInt(i32 signext %number) {
  %written = call i32 (ptr, ...) @printf(ptr @decimal.line, i32 %number)
  ret void
}

define void @print(ptr %string) {
  %written = call i32 (ptr, ...) @printf(ptr @string, ptr %string)
  ret void
}

define void @println(ptr %string) {
  %written = call i32 (ptr, ...) @printf(ptr @string.line, ptr %string)
  ret void
}

define signext i32 @getInt() {
  %place = alloca i32
  store i32 0, ptr %place
  %matched = call i32 (ptr, ...) @scanf(ptr @decimal, ptr %place)
  %number = load i32, ptr %place
  ret i32 %number
}

define ptr @getString() {
entry:
  %place = alloca ptr
  %capacity = alloca i64
  store ptr null, ptr %place
  store i64 0, ptr %capacity
  %stream = load ptr, ptr @stdin
  %count = call i64 @getline(ptr %place, ptr %capacity, ptr %stream)
  %is.exhausted = icmp slt i64 %count, 0
  br i1 %is.exhausted, label %exhausted, label %trim
exhausted:
  ret ptr @nothing
trim:
  %line = load ptr, ptr %place
  %length = call i64 @strcspn(ptr %line, ptr @newline)
  %end = getelementptr i8, ptr %line, i64 %length
  store i8 0, ptr %end
  ret ptr %line
}
