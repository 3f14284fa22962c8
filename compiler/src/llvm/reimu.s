# The I/O builtins that exported LLVM IR of edition 2026 calls, on REIMU's C library.

    .text
    .align 2
    .globl printInt
printInt:
    mv a1, a0
    la a0, .Ldecimal
    tail printf

    .globl printlnInt
printlnInt:
    mv a1, a0
    la a0, .Ldecimal_line
    tail printf

    .globl getInt
getInt:
    addi sp, sp, -16
    sw ra, 12(sp)
    la a0, .Ldecimal
    mv a1, sp
    call scanf
    lw a0, 0(sp)
    lw ra, 12(sp)
    addi sp, sp, 16
    ret

    .section .rodata
.Ldecimal:
    .asciz "%d"
.Ldecimal_line:
    .asciz "%d\n"
