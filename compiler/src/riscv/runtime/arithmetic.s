# The operators that need M or Zbb, under their names in the IR. They take a0 and a1, and give a0.
# One that calls another keeps its return address in a register, which is cheaper than the stack.

# One round for each bit of the smaller operand.
.routine mul
    mv a2, a0
    bgeu a0, a1, ordered
    mv a2, a1
    mv a1, a0
ordered:
    li a0, 0
round:
    andi t6, a1, 1
    neg t6, t6
    and t6, t6, a2
    add a0, a0, t6
    slli a2, a2, 1
    srli a1, a1, 1
    bnez a1, round
    ret

# Long multiplication that shifts the sum right, carry included, and lets the low half fall off.
.routine umulh
    mv a2, a0
    li a0, 0
    li a3, XLEN
round:
    andi t6, a1, 1
    beqz t6, shift
    add a0, a0, a2
    sltu t6, a0, a2
    slli t6, t6, XLEN-1
shift:
    srli a0, a0, 1
    add a0, a0, t6
    srli a1, a1, 1
    addi a3, a3, -1
    bnez a3, round
    ret

# Reading a negative operand as unsigned adds the other operand to the high half.
.routine smulh
    srai a4, a0, XLEN-1
    and a4, a4, a1
    srai t6, a1, XLEN-1
    and t6, t6, a0
    add a4, a4, t6
    mv a5, ra
    call umulh
    mv ra, a5
    sub a0, a0, a4
    ret

# Also gives the remainder, in a1. t6 is the bit of the quotient that the divisor a2 is scaled by.
.routine udiv
    mv a2, a1
    mv a1, a0
    li a0, 0
    li t6, 1
    beqz a2, done
scale:
    srli a0, a1, 1
    bltu a0, a2, scaled
    slli a2, a2, 1
    slli t6, t6, 1
    j scale
scaled:
    li a0, 0
round:
    bltu a1, a2, lower
    sub a1, a1, a2
    add a0, a0, t6
lower:
    srli a2, a2, 1
    srli t6, t6, 1
    bnez t6, round
done:
    ret

.routine urem
    mv a3, ra
    call udiv
    mv ra, a3
    mv a0, a1
    ret

# Also gives the remainder, in a1. a4 and a5 are the signs of the remainder and of the quotient.
.routine sdiv
    srai a4, a0, XLEN-1
    xor a0, a0, a4
    sub a0, a0, a4
    srai a5, a1, XLEN-1
    xor a1, a1, a5
    sub a1, a1, a5
    xor a5, a5, a4
    mv a3, ra
    call udiv
    mv ra, a3
    xor a0, a0, a5
    sub a0, a0, a5
    xor a1, a1, a4
    sub a1, a1, a4
    ret

.routine srem
    mv a6, ra
    call sdiv
    mv ra, a6
    mv a0, a1
    ret

# A binary search, which leaves 0 or 1 in a0.
.routine clz
    li a1, XLEN
    li a2, 4*WORD
round:
    srl t6, a0, a2
    beqz t6, halve
    mv a0, t6
    sub a1, a1, a2
halve:
    srli a2, a2, 1
    bnez a2, round
    sub a0, a1, a0
    ret

# Counts the ones that subtracting 1 puts in the place of the trailing zeros.
.routine ctz
    addi t6, a0, -1
    xori a0, a0, -1
    and a0, a0, t6
    tail popcnt

.routine popcnt
    mv a1, a0
    li a0, 0
    beqz a1, done
round:
    addi t6, a1, -1
    and a1, a1, t6
    addi a0, a0, 1
    bnez a1, round
done:
    ret

# The same on 32 bits of a 64-bit register, sign-extended on the way in and out.
.if 64
.routine mul.i32
    mv a3, ra
    call zeroExtend
    call mul
    mv ra, a3
    addiw a0, a0, 0
    ret

.routine umulh.i32
    mv a3, ra
    call zeroExtend
    call mul
    mv ra, a3
    srai a0, a0, 32
    ret

.routine smulh.i32
    mv a3, ra
    call mul
    mv ra, a3
    srai a0, a0, 32
    ret

.routine udiv.i32
    mv a3, ra
    call zeroExtend
    call udiv
    mv ra, a3
    addiw a0, a0, 0
    ret

.routine urem.i32
    mv a3, ra
    call zeroExtend
    call udiv
    mv ra, a3
    addiw a0, a1, 0
    ret

.routine sdiv.i32
    tail sdiv

.routine srem.i32
    tail srem

# A one just past the 32 bits ends the count.
.routine clz.i32
    slli a0, a0, 1
    ori a0, a0, 1
    slli a0, a0, 31
    tail clz

.routine ctz.i32
    li t6, 0x100000000
    or a0, a0, t6
    tail ctz

.routine popcnt.i32
    slli a0, a0, 32
    tail popcnt

.routine zeroExtend
    slli a0, a0, 32
    srli a0, a0, 32
    slli a1, a1, 32
    srli a1, a1, 32
    ret
.endif
