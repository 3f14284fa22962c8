; A text says where its bytes are, how many there are, and how many spare ones follow. Of the texts
; that share a buffer only the longest has spare bytes, and only that one ends in a NUL.
%text = type { ptr, WORD, WORD }

declare void @print(ptr) nounwind
declare void @println(ptr) nounwind
declare ptr @getString() nounwind
declare signext i32 @putchar(i32 signext)
declare WORD @strlen(ptr)
declare signext i32 @memcmp(ptr, ptr, WORD)

@rt.nul = private constant i8 0
@rt.empty = private constant %text { ptr @rt.nul, WORD 0, WORD 0 }

define internal WORD @rt.textLength(ptr %text) nounwind {
  %field = getelementptr %text, ptr %text, i32 0, i32 1
  %length = load WORD, ptr %field
  ret WORD %length
}

define internal void @rt.print(ptr %text) nounwind {
  call void @rt.write(ptr %text, ptr @print)
  ret void
}

define internal void @rt.println(ptr %text) nounwind {
  call void @rt.write(ptr %text, ptr @println)
  ret void
}

; Prints the parts between NULs as C strings, the last with %finish. A text that has been appended
; to gets its terminator back for the time being.
define internal void @rt.write(ptr %text, ptr %finish) alwaysinline nounwind {
entry:
  %bytes = load ptr, ptr %text
  %length = call WORD @rt.textLength(ptr %text)
  %end = getelementptr i8, ptr %bytes, WORD %length
  %following = load i8, ptr %end
  %is.prefix = icmp ne i8 %following, 0
  br i1 %is.prefix, label %terminate, label %scan
terminate:
  store i8 0, ptr %end
  br label %scan
scan:
  %part = phi ptr [ %bytes, %entry ], [ %bytes, %terminate ], [ %next, %inner ]
  %count = call WORD @strlen(ptr %part)
  %nul = getelementptr i8, ptr %part, WORD %count
  %is.last = icmp eq ptr %nul, %end
  br i1 %is.last, label %last, label %inner
inner:
  call void @print(ptr %part)
  %written = call i32 @putchar(i32 0)
  %next = getelementptr i8, ptr %nul, WORD 1
  br label %scan
last:
  call void %finish(ptr %part)
  br i1 %is.prefix, label %restore, label %done
restore:
  store i8 %following, ptr %end
  br label %done
done:
  ret void
}

define internal ptr @rt.getString() nounwind {
  %line = call ptr @getString()
  %length = call WORD @strlen(ptr %line)
  %text = call ptr @rt.append(ptr @rt.empty, ptr %line, WORD %length)
  ret ptr %text
}

define internal ptr @rt.concat(ptr %first, ptr %second) nounwind {
  %bytes = load ptr, ptr %second
  %length = call WORD @rt.textLength(ptr %second)
  %text = call ptr @rt.append(ptr %first, ptr %bytes, WORD %length)
  ret ptr %text
}

define internal ptr @rt.append(ptr %text, ptr %more, WORD %count) nounwind {
entry:
  %old = load ptr, ptr %text
  %length = call WORD @rt.textLength(ptr %text)
  %total = add WORD %length, %count
  %spare.field = getelementptr %text, ptr %text, i32 0, i32 2
  %spare = load WORD, ptr %spare.field
  %is.empty = icmp eq WORD %count, 0
  br i1 %is.empty, label %same, label %measure
same:
  ret ptr %text
measure:
  %fits = icmp ule WORD %count, %spare
  br i1 %fits, label %reuse, label %grow
reuse:
  store WORD 0, ptr %spare.field
  %rest = sub WORD %spare, %count
  br label %extend
grow:
  %double = shl WORD %total, 1
  %size = add WORD %double, 1
  %new = call ptr @malloc(WORD %size)
  call void @llvm.memcpy.p0.p0.WORD(ptr %new, ptr %old, WORD %length, i1 false)
  br label %extend
extend:
  %bytes = phi ptr [ %old, %reuse ], [ %new, %grow ]
  %left = phi WORD [ %rest, %reuse ], [ %total, %grow ]
  %seam = getelementptr i8, ptr %bytes, WORD %length
  call void @llvm.memcpy.p0.p0.WORD(ptr %seam, ptr %more, WORD %count, i1 false)
  %end = getelementptr i8, ptr %bytes, WORD %total
  store i8 0, ptr %end
  %one = insertvalue %text poison, ptr %bytes, 0
  %two = insertvalue %text %one, WORD %total, 1
  %three = insertvalue %text %two, WORD %left, 2
  %result = call ptr @malloc(WORD 24)
  store %text %three, ptr %result
  ret ptr %result
}

define internal i32 @rt.compareTexts(ptr %a, ptr %b) nounwind {
  %a.bytes = load ptr, ptr %a
  %b.bytes = load ptr, ptr %b
  %a.length = call WORD @rt.textLength(ptr %a)
  %b.length = call WORD @rt.textLength(ptr %b)
  %is.shorter = icmp ult WORD %a.length, %b.length
  %is.longer = icmp ugt WORD %a.length, %b.length
  %shared = select i1 %is.shorter, WORD %a.length, WORD %b.length
  %order = call i32 @memcmp(ptr %a.bytes, ptr %b.bytes, WORD %shared)
  %is.below = icmp slt i32 %order, 0
  %is.above = icmp sgt i32 %order, 0
  %longer = zext i1 %is.longer to i32
  %by.length = select i1 %is.shorter, i32 -1, i32 %longer
  %unless.below = select i1 %is.above, i32 1, i32 %by.length
  %result = select i1 %is.below, i32 -1, i32 %unless.below
  ret i32 %result
}

define internal ptr @rt.unsignedText(WORD %number) nounwind {
  %text = call ptr @rt.decimal(WORD %number, i1 false)
  ret ptr %text
}

define internal ptr @rt.signedText(WORD %number) nounwind {
  %is.negative = icmp slt WORD %number, 0
  %negated = sub WORD 0, %number
  %magnitude = select i1 %is.negative, WORD %negated, WORD %number
  %text = call ptr @rt.decimal(WORD %magnitude, i1 %is.negative)
  ret ptr %text
}

; The buffer starts as minus signs, so the byte before the digits is one.
define internal ptr @rt.decimal(WORD %magnitude, i1 %is.negative) nounwind {
entry:
  %buffer = alloca [24 x i8]
  call void @llvm.memset.p0.WORD(ptr %buffer, i8 45, WORD 24, i1 false)
  br label %digit
digit:
  %number = phi WORD [ %magnitude, %entry ], [ %tenth, %digit ]
  %after = phi WORD [ 24, %entry ], [ %at, %digit ]
  %tenth = udiv WORD %number, 10
  %value = urem WORD %number, 10
  %byte = trunc WORD %value to i8
  %character = add i8 %byte, 48
  %at = sub WORD %after, 1
  %place = getelementptr i8, ptr %buffer, WORD %at
  store i8 %character, ptr %place
  %more = icmp ne WORD %tenth, 0
  br i1 %more, label %digit, label %done
done:
  %sign = zext i1 %is.negative to WORD
  %start = sub WORD %at, %sign
  %bytes = getelementptr i8, ptr %buffer, WORD %start
  %length = sub WORD 24, %start
  %text = call ptr @rt.append(ptr @rt.empty, ptr %bytes, WORD %length)
  ret ptr %text
}
