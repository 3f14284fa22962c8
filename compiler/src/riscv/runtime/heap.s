# Memory that is never freed, handed out in order from large chunks. Compiled code leaves tp and gp
# alone, so they hold the next free byte and the end of the chunk. Both start as 0.

# a0: the size in bytes, then the address, which is aligned to a word.
.routine claim
    addi t6, a0, WORD-1
    andi t6, t6, -WORD
    sub a0, gp, tp
    bltu a0, t6, full
    mv a0, tp
    add tp, tp, t6
    ret
full:
    mv a0, t6
    tail claimChunk

# Serves a request from a new chunk, which has 1 MiB to spare.
.routine claimChunk, ra
    mv tp, a0
    li t6, 0x100000
    add gp, a0, t6
    mv a0, gp
    call reserve
    add gp, gp, a0
    add tp, tp, a0
    ret

# As claim, and starts with the a2 bytes at a1.
.routine allocate
    bnez a2, keep
    tail claim
keep:
    tail claimCopy

.routine claimCopy, ra, s0
    call claim
    mv s0, a0
    addi a2, a2, WORD-1
    andi a2, a2, -WORD
    call copyWords
    mv a0, s0
    ret
