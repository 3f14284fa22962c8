# What takes the place of routines of process.s and heap.s beside code of another compiler. That
# code owns gp and tp, as the psABI says: GNU ld makes it reach its variables through gp.

# As in process.s. The listing sets gp before it.
.routine start
    li a0, 0x20000000
    call reserve
    li t6, 0x20000000
    add sp, a0, t6
    call main
    li a0, 0
    tail exit

# The next free byte, and the end of its chunk.
.variable heap, 2*WORD

# As in heap.s.
.routine claim, ra, s0, s1
    addi s0, a0, WORD-1
    andi s0, s0, -WORD
    la s1, heap
    lx a0, 0(s1)
    lx t6, WORD(s1)
    sub t6, t6, a0
    bgeu t6, s0, serve
    li a0, 0x100000
    add a0, a0, s0
    sx a0, WORD(s1)
    call reserve
    lx t6, WORD(s1)
    add t6, t6, a0
    sx t6, WORD(s1)
serve:
    add t6, a0, s0
    sx t6, 0(s1)
    ret
