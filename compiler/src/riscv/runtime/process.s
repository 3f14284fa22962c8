# The start and end of the process, and its pages.

# Moves to a stack of 512 MiB, which the system commits page by page, and runs the program.
.routine start
    li tp, 0
    li gp, 0
    li a0, 0x20000000
    call reserve
    li t6, 0x20000000
    add sp, a0, t6
    call main
    li a0, 0
    tail exit

# a0: the status.
.routine exit
    call flush
    tail quit

# Ends the process without flushing. a0: the status.
.routine quit, a7
    li a7, 94                   # exit_group
    ecall

# Fresh zeroed pages. a0: their size in bytes, then their address.
.routine reserve, a1, a2, a3, a4, a5, a7
    mv a1, a0
    li a0, 0
    li a2, 3                    # PROT_READ | PROT_WRITE
    li a3, 0x4022               # MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
    li a4, -1
    li a5, 0
    li a7, 222                  # mmap
    ecall
    li t6, -4096
    bgeu a0, t6, refused
    ret
refused:
    call flush
    li t6, 0x2074756f           # "out "
    sw t6, 0(sp)
    li t6, 0x6d20666f           # "of m"
    sw t6, 4(sp)
    li t6, 0x726f6d65           # "emor"
    sw t6, 8(sp)
    li t6, 0x0a79               # "y\n"
    sw t6, 12(sp)
    li a0, 2
    mv a1, sp
    li a2, 14
    li a7, 64                   # write
    ecall
    li a0, 125
    call quit
