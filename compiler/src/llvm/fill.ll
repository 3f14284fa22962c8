define internal void @rt.fill.CELL(ptr %to, CELL %value, WORD %count) alwaysinline nounwind {
entry:
  br label %round
round:
  %index = phi WORD [ 0, %entry ], [ %next, %round ]
  %place = getelementptr inbounds CELL, ptr %to, WORD %index
  store CELL %value, ptr %place
  %next = add WORD %index, 1
  %more = icmp ult WORD %next, %count
  br i1 %more, label %round, label %done
done:
  ret void
}
