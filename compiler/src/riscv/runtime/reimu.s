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
    beq a0, a1, done
    tail libc.memcpy
done:
    ret

.routine copy1
    tail copyWords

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
.routine libc.memset
.routine libc.printf
.routine libc.scanf
