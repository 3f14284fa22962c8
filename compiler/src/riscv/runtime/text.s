# A text is the address of three words: where its bytes are, how many there are, and how many
# spare bytes follow them. Of the texts that share a buffer only the longest has spare bytes, so
# appending to it can work in place. Buffers double, which makes a run of appends linear.

.routine textLength
    lx a0, WORD(a0)
    ret

.variable empty, 3*WORD

.routine concat
    lx a2, WORD(a1)
    lx a1, 0(a1)
    tail append

# The text a0 followed by the a2 bytes at a1. The result's three words are built in a4 to a6.
.routine append, ra, a1, a2, a3, a4, a5, a6, a7, t0
    beqz a2, done
    lx a4, 0(a0)
    lx a5, WORD(a0)
    lx a6, 2*WORD(a0)
    bltu a6, a2, grow
    sx zero, 2*WORD(a0)
    j extend
grow:
    add a0, a5, a2
    slli a0, a0, 1
    sub a6, a0, a5
    call claim
    mv a7, a1
    mv t0, a2
    mv a1, a4
    mv a4, a0
    mv a2, a5
    beqz a2, moved
    call copy1
moved:
    mv a1, a7
    mv a2, t0
extend:
    add a0, a4, a5
    add a5, a5, a2
    sub a6, a6, a2
    call copy1
    li a0, 3*WORD
    call claim
    sx a4, 0(a0)
    sx a5, WORD(a0)
    sx a6, 2*WORD(a0)
done:
    ret

.routine compareTexts
    lx a2, WORD(a0)
    lx a3, WORD(a1)
    lx a0, 0(a0)
    lx a1, 0(a1)
next:
    mv a4, a2                   # once either has run out, what is left decides
    mv t6, a3
    beqz a2, decide
    beqz a3, decide
    lbu a4, 0(a0)
    lbu t6, 0(a1)
    addi a0, a0, 1
    addi a1, a1, 1
    addi a2, a2, -1
    addi a3, a3, -1
    beq a4, t6, next
decide:
    sltu a0, t6, a4
    sltu t6, a4, t6
    sub a0, a0, t6
    ret

.routine unsignedText
    li a4, 0
    tail decimalText

.routine signedText
    srai a4, a0, XLEN-1
    tail decimalText

# The text of the digits of a0, which counts as negative if a4 is all ones.
.routine decimalText, ra
    addi sp, sp, -32
    addi a1, sp, 32
    call digits
    addi a2, sp, 32
    sub a2, a2, a1
    la a0, empty
    call append
    addi sp, sp, 32
    ret

.routine signedDigits
    srai a4, a0, XLEN-1
    tail digits

# Writes a0 in decimal so that it ends at a1, and moves a1 to its start. It counts as negative if
# a4 is all ones. Shifts and adds multiply by 0.8, so that a2 is the tenth or one less.
.routine digits
    xor a0, a0, a4
    sub a0, a0, a4
next:
    srli a2, a0, 1
    srli t6, a0, 2
    add a2, a2, t6
    srli t6, a2, 4
    add a2, a2, t6
    srli t6, a2, 8
    add a2, a2, t6
    srli t6, a2, 16
    add a2, a2, t6
.if 64
    srli t6, a2, 32
    add a2, a2, t6
.endif
    srli a2, a2, 3
    slli t6, a2, 2
    add t6, t6, a2
    slli t6, t6, 1
    sub a3, a0, t6
    sltiu t6, a3, 10
    bnez t6, exact
    addi a2, a2, 1
    addi a3, a3, -10
exact:
    addi a3, a3, 48             # '0'
    addi a1, a1, -1
    sb a3, 0(a1)
    mv a0, a2
    bnez a0, next
    beqz a4, done
    li t6, 45                   # '-'
    addi a1, a1, -1
    sb t6, 0(a1)
done:
    ret
