# What code that went through LLVM expects of a C runtime. `c.NAME` is exported as NAME.
# None of this is linked into the compiler's own executables.

.routine c.printInt
    tail printInt

.routine c.printlnInt
    tail printlnInt

.routine c.getInt
    tail getInt

.routine c.exit
    tail exit

.routine c.malloc
    tail claim

# LLVM makes this of a malloc and a memset. Memory is zero until it is claimed.
.routine c.calloc
    mv a2, a0
    li a0, 0
next:
    andi t6, a2, 1
    beqz t6, skip
    add a0, a0, a1
skip:
    slli a1, a1, 1
    srli a2, a2, 1
    bnez a2, next
    tail claim

.routine c.putchar
    tail putByte

.routine c.print, ra
    mv a2, a0
    call c.strlen
    add a1, a2, a0
    mv a0, a2
    call put
    ret

.routine c.println, ra
    call c.print
    li a0, 10
    call putByte
    ret

.routine c.getString, ra
    call getString
    la a1, empty                # as a source of one zero byte
    li a2, 1
    call append
    lx a0, 0(a0)
    ret

.routine c.strlen
    addi a1, a0, -1
next:
    addi a1, a1, 1
    lbu t6, 0(a1)
    bnez t6, next
    sub a0, a1, a0
    ret

.routine c.memcmp
    add a2, a0, a2
    li a3, 0
next:
    beq a0, a2, done
    lbu a3, 0(a0)
    lbu t6, 0(a1)
    addi a0, a0, 1
    addi a1, a1, 1
    sub a3, a3, t6
    beqz a3, next
done:
    mv a0, a3
    ret

.routine c.bcmp
    tail c.memcmp

.routine c.memcpy
    beqz a2, done
    mv a4, a0
    mv a5, ra
    call copy1
    mv ra, a5
    mv a0, a4
done:
    ret

.routine c.memset
    beqz a2, done
    andi a1, a1, 255
    slli t6, a1, 8
    or a1, a1, t6
    slli t6, a1, 16
    or a1, a1, t6
.if 64
    slli t6, a1, 32
    or a1, a1, t6
.endif
    mv a4, a0
    mv a5, ra
    call fill1
    mv ra, a5
    mv a0, a4
done:
    ret

# Overlapping blocks move in steps of a3, which is 4 or 1, and negative if they must start from the
# top. a4 is the distance from the source to the destination.
.routine c.memmove
    sub a4, a0, a1
    bltu a4, a2, overlap
    neg t6, a4
    bltu t6, a2, overlap
    tail c.memcpy
overlap:
    or a5, a0, a1
    or a5, a5, a2
    andi a5, a5, 3
    li a3, 1
    bnez a5, sized
    li a3, 4
sized:
    add a2, a1, a2
    bltz a4, aimed
    sub t6, a1, a3
    sub a1, a2, a3
    mv a2, t6
    neg a3, a3
aimed:
    bnez a5, bytes
words:
    lw t6, 0(a1)
    add a5, a1, a4
    sw t6, 0(a5)
    add a1, a1, a3
    bne a1, a2, words
    ret
bytes:
    lbu t6, 0(a1)
    add a5, a1, a4
    sb t6, 0(a5)
    add a1, a1, a3
    bne a1, a2, bytes
    ret
