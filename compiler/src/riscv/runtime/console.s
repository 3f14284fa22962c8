# Buffered input and output. The builtins here change only a0, ra and t6.

.routine printInt, ra, a1, a2, a3, a4
    addi sp, sp, -16
    addi a1, sp, 16
    call signedDigits
    mv a0, a1
    addi a1, sp, 16
    call put
    addi sp, sp, 16
    ret

.routine printlnInt, ra
    call printInt
    li a0, 10
    call putByte
    ret

.routine print, ra, a1, a2, a3, a4
    lx a1, WORD(a0)
    lx a0, 0(a0)
    add a1, a0, a1
    call put
    ret

.routine println, ra
    call print
    li a0, 10
    call putByte
    ret

# Writes the low byte of a0.
.routine putByte, ra, a1, a2, a3, a4
    addi sp, sp, -16
    sb a0, 0(sp)
    mv a0, sp
    addi a1, sp, 1
    call put
    addi sp, sp, 16
    ret

# The number of bytes that wait to be written, then room for them. It is never left full.
.variable output, WORD+4096

# Writes the bytes from a0 up to a1.
.routine put, ra
    la a2, output
    lx a3, 0(a2)
next:
    beq a0, a1, done
    lbu t6, 0(a0)
    addi a0, a0, 1
    add a4, a2, a3
    sb t6, WORD(a4)
    addi a3, a3, 1
    srli t6, a3, 12
    beqz t6, next
    sx a3, 0(a2)
    call flush
    li a3, 0
    j next
done:
    sx a3, 0(a2)
    ret

# Empties the output buffer. If the output cannot be written, the process ends with status 125.
.routine flush, a0, a1, a2, a7
    la a1, output
    lx a2, 0(a1)
    sx zero, 0(a1)
    addi a1, a1, WORD
more:
    beqz a2, done
    li a0, 1
    li a7, 64                   # write
    ecall
    bltz a0, failed
    add a1, a1, a0
    sub a2, a2, a0
    j more
done:
    ret
failed:
    li t6, -4                   # EINTR
    beq a0, t6, more
    li t6, -11                  # EAGAIN
    beq a0, t6, more
    li a0, 125
    call quit

# The next unread byte, the end of those that were read, then room for them.
.variable input, 2*WORD+4096

# Gives the unread bytes as a1 up to a2, reading more if there are none. At the end of the input
# a1 equals a2. The caller consumes bytes by storing a1 at 0(a3).
.routine unread, ra, a0, a7
    la a3, input
    lx a1, 0(a3)
    lx a2, WORD(a3)
    bne a1, a2, done
    call flush                  # a prompt must be visible before the program waits
    addi a1, a3, 2*WORD
again:
    li a0, 0
    li a2, 4096
    li a7, 63                   # read
    ecall
    bgez a0, filled
    li t6, -4                   # EINTR
    beq a0, t6, again
    li t6, -11                  # EAGAIN
    beq a0, t6, again
    li a0, 0
filled:
    add a2, a1, a0
    sx a1, 0(a3)
    sx a2, WORD(a3)
done:
    ret

# a4: all ones after a minus sign. a5: the byte under inspection.
.routine getInt, ra, a1, a2, a3, a4, a5
    li a0, 0
    li a4, 0
refill:
    call unread
    beq a1, a2, done
blank:
    lbu a5, 0(a1)
    li t6, 32
    bltu t6, a5, sign
    addi a1, a1, 1
    bne a1, a2, blank
    sx a1, 0(a3)
    j refill
sign:
    li t6, 43                   # '+'
    beq a5, t6, advance
    li t6, 45                   # '-'
    bne a5, t6, digit
    li a4, -1
advance:
    addi a1, a1, 1
    bne a1, a2, digit
    sx a1, 0(a3)
    call unread
    beq a1, a2, done
digit:
    lbu a5, 0(a1)
    addi a5, a5, -48            # '0'
    li t6, 10
    bgeu a5, t6, done
    slli t6, a0, 2
    add a0, a0, t6
    slli a0, a0, 1
    add a0, a0, a5
    j advance
done:
    sx a1, 0(a3)
    xor a0, a0, a4
    sub a0, a0, a4
.if 64
    addiw a0, a0, 0
.endif
    ret

# Appends what each filling of the buffer holds of the line. a4 scans for the newline.
.routine getString, ra, a1, a2, a3, a4, a5
    la a0, empty
refill:
    call unread
    beq a1, a2, done
    mv a4, a1
scan:
    lbu a5, 0(a4)
    addi a4, a4, 1
    addi a5, a5, -10
    beqz a5, take
    bne a4, a2, scan
take:
    sx a4, 0(a3)
    sub a2, a4, a1
    sltiu t6, a5, 1
    sub a2, a2, t6
    call append
    bnez a5, refill
done:
    ret
