# What stands in for process.s, console.s and blocks.s on REIMU, which has a small C library and no
# system calls. It charges far less for memcpy and memset than for loads and stores.

# Moves from REIMU's small stack to one of 32 MiB, and runs the program.
.routine start
    la t0, caller
    sx sp, 0(t0)
    sx ra, WORD(t0)
    la t0, decimal
    li t1, 0x6425               # "%d"
    sw t1, 0(t0)
    la t0, decimalLine
    li t1, 0x0a6425             # "%d\n"
    sw t1, 0(t0)
    li tp, 0
    li gp, 0
    li a0, 0x2000000
    call libc.malloc
    li t0, 0x2000000
    add t0, t0, a0
    andi sp, t0, -16
    call main
    li a0, 0
    tail exit

.variable caller, 2*WORD
.variable decimal, WORD
.variable decimalLine, WORD
.variable scanned, WORD

# Returns from start. a0: the status.
.routine exit
    la t0, caller
    lx sp, 0(t0)
    lx ra, WORD(t0)
    ret

.routine reserve, ra, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5
    call libc.malloc
    ret

.routine printInt
    mv a1, a0
    la a0, decimal
    tail libc.printf

.routine printlnInt
    mv a1, a0
    la a0, decimalLine
    tail libc.printf

.routine getInt, ra
    la a0, decimal
    la a1, scanned
    call libc.scanf
    la a0, scanned
    lw a0, 0(a0)
    ret

.routine copyWords
    tail libc.memmove

.routine copy1
    tail libc.memmove

# Copies as a loop from the lowest element up would. That differs from memmove only where the loop
# reads what it has written.
.routine moveUp
    sub a3, a0, a1
    bltu a3, a2, close
    tail libc.memmove
close:
    mv a4, a3
    tail moveInPieces

# The same from the highest element down.
.routine moveDown
    sub a3, a1, a0
    bltu a3, a2, close
    tail libc.memmove
close:
    neg a4, a3
    add a0, a0, a2
    add a0, a0, a4
    tail moveInPieces

# a0, s0: where the next piece goes. a2, s1: the bytes left. a3, s2: the size of a piece.
# a4, s3: the step to the next piece, which is also the way from a piece's source to it.
.routine moveInPieces, ra, s0, s1, s2, s3
    beqz a3, done
    mv s0, a0
    mv s1, a2
    mv s2, a3
    mv s3, a4
next:
    bgeu s1, s2, whole
    bgez s3, short
    add s0, s0, s2              # going down, the last piece is the top of a whole one
    sub s0, s0, s1
short:
    mv s2, s1
whole:
    mv a0, s0
    sub a1, s0, s3
    mv a2, s2
    call libc.memcpy
    add s0, s0, s3
    sub s1, s1, s2
    bnez s1, next
done:
    ret

.routine fill1
    andi a1, a1, 255
    tail libc.memset

.routine fillWords
    srli t0, a1, 8
    slli t1, a1, 24
    or t0, t0, t1
    bne t0, a1, mixed           # its four bytes are not all the same
    tail fill1
mixed:
    tail fillByDoubling

# s0: the start. s1: the bytes that are filled. s2: those that are wanted.
.routine fillByDoubling, ra, s0, s1, s2
    sw a1, 0(a0)
    mv s0, a0
    li s1, 4
    mv s2, a2
next:
    sub a2, s2, s1
    beqz a2, done
    bltu a2, s1, sized
    mv a2, s1
sized:
    add a0, s0, s1
    mv a1, s0
    add s1, s1, a2
    call libc.memcpy
    j next
done:
    ret

.routine libc.malloc
.routine libc.memcpy
.routine libc.memmove
.routine libc.memset
.routine libc.printf
.routine libc.scanf
