# Copies and fills. a0: the destination. a1: the source or the pattern. a2: the bytes, never 0.
#
# Each loop is unrolled deeply and has no loop for a remainder. Instead its first round is entered
# part of the way through, with the addresses moved back by as much as was skipped.

.routine copyWords
    neg t6, a2
    andi t6, t6, 64*WORD-1
    add a2, a0, a2
    sub a0, a0, t6
    sub a1, a1, t6
.if 32
    slli t6, t6, 1
.endif
    skip t6, a3
round:
.unroll 64, WORD
    lx t6, @(a1)
    sx t6, @(a0)
.end
    addi a0, a0, 64*WORD
    addi a1, a1, 64*WORD
    bne a0, a2, round
    ret

.if 64
# Takes four bytes off either end, as needed to load the rest eight at a time.
.routine copy4
    andi t6, a1, 4
    beqz t6, back
    lw t6, 0(a1)
    sw t6, 0(a0)
    addi a0, a0, 4
    addi a1, a1, 4
    addi a2, a2, -4
back:
    andi t6, a2, 4
    beqz t6, middle
    addi a2, a2, -4
    add a3, a1, a2
    lw t6, 0(a3)
    add a3, a0, a2
    sw t6, 0(a3)
middle:
    beqz a2, done
    andi t6, a0, 4
    bnez t6, halves
    tail copyWords
halves:
    neg t6, a2
    andi t6, t6, 32*8-1
    add a2, a0, a2
    sub a0, a0, t6
    sub a1, a1, t6
    slli t6, t6, 1
    skip t6, a3
round:
.unroll 32, 8
    lx t6, @(a1)
    sw t6, @(a0)
    srli t6, t6, 32
    sw t6, @+4(a0)
.end
    addi a0, a0, 32*8
    addi a1, a1, 32*8
    bne a0, a2, round
done:
    ret
.endif

# Takes bytes off either end if that aligns both blocks.
.routine copy1
    xor t6, a0, a1
    andi t6, t6, 3
    sltiu a3, a2, 8
    or t6, t6, a3
    bnez t6, bytes
front:
    andi t6, a0, 3
    beqz t6, back
    lbu t6, 0(a1)
    sb t6, 0(a0)
    addi a0, a0, 1
    addi a1, a1, 1
    addi a2, a2, -1
    j front
last:
    addi a2, a2, -1
    add a3, a1, a2
    lbu t6, 0(a3)
    add a3, a0, a2
    sb t6, 0(a3)
back:
    andi t6, a2, 3
    bnez t6, last
.if 64
    tail copy4
.endif
.if 32
    tail copyWords
.endif
bytes:
    neg t6, a2
    andi t6, t6, 31
    add a2, a0, a2
    sub a0, a0, t6
    sub a1, a1, t6
    slli t6, t6, 3
    skip t6, a3
round:
.unroll 32, 1
    lbu t6, @(a1)
    sb t6, @(a0)
.end
    addi a0, a0, 32
    addi a1, a1, 32
    bne a0, a2, round
    ret

.routine fillWords
    neg t6, a2
    andi t6, t6, 128*WORD-1
    add a2, a0, a2
    sub a0, a0, t6
.if 64
    srli t6, t6, 1
.endif
    skip t6, a3
round:
.unroll 128, WORD
    sx a1, @(a0)
.end
    addi a0, a0, 128*WORD
    bne a0, a2, round
    ret

.if 64
.routine fill4
    andi t6, a0, 4
    beqz t6, back
    sw a1, 0(a0)
    addi a0, a0, 4
    addi a2, a2, -4
back:
    andi t6, a2, 4
    beqz t6, middle
    addi a2, a2, -4
    add t6, a0, a2
    sw a1, 0(t6)
middle:
    beqz a2, done
    tail fillWords
done:
    ret
.endif

.routine fill1
front:
    andi t6, a0, 3
    beqz t6, back
    sb a1, 0(a0)
    addi a0, a0, 1
    addi a2, a2, -1
    bnez a2, front
done:
    ret
last:
    addi a2, a2, -1
    add t6, a0, a2
    sb a1, 0(t6)
    beqz a2, done
back:
    andi t6, a2, 3
    bnez t6, last
.if 64
    tail fill4
.endif
.if 32
    tail fillWords
.endif
