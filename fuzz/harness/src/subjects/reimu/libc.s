# REIMU's start-up and C library, on Linux system calls. As on REIMU, the stack has 1 MiB, formats
# are bare %d %u %s %c with arguments in registers, nothing is freed, and a call spoils t0-t6 and a1-a7.

    .macro function name
    .weak \name
\name:
    .endm

    .macro map bytes
    li a0, 0
    li a1, \bytes
    li a2, 3                    # PROT_READ | PROT_WRITE
    li a3, 0x4022               # MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
    li a4, -1
    li a5, 0
    li a7, 222                  # mmap
    ecall
    .endm

    # Lists a1 to a7 in memory, and points t3 at the one numbered `first`.
    .macro list_arguments first
    la t3, arguments
    .irp n, 1, 2, 3, 4, 5, 6, 7
    sw a\n, 4*\n(t3)
    .endr
    addi t3, t3, 4*\first
    .endm

    .equ STACK, 1 << 20
    .equ HEAP, 255 << 20

    .bss
    .align 2
heap: .zero 8                   # the next free byte, then the end
pending: .zero 4                # 2 more than the input byte that has been looked at, or 0
arguments: .zero 32
digits: .zero 12
transit: .zero 4

    .text
    .globl _start
_start:
    map STACK
    add sp, a0, a1
    map HEAP
    add a1, a0, a1
    la t0, heap
    sw a0, 0(t0)
    sw a1, 4(t0)
    call main
    li a7, 94                   # exit_group
    ecall

# Every function returns through here.
leave:
    li t0, 0x5a5a5a5b
    .irp register, t1, t2, t3, t4, t5, t6, a1, a2, a3, a4, a5, a6, a7
    mv \register, t0
    .endr
    ret

# Output. t4: the format. t5: where the text goes, or 0 for standard output. t6: its length so far.

# Writes the byte in a0, and returns to t0.
put:
    addi t6, t6, 1
    beqz t5, 1f
    sb a0, 0(t5)
    addi t5, t5, 1
    jr t0
1:  la a1, transit
    sb a0, 0(a1)
    li a0, 1
    li a2, 1
    li a7, 64                   # write
    ecall
    jr t0

# Writes the string at a3, and returns to t1.
put_string:
    lbu a0, 0(a3)
    beqz a0, 1f
    jal t0, put
    addi a3, a3, 1
    j put_string
1:  jr t1

function putchar
    li t5, 0
    mv a3, a0
    jal t0, put
    mv a0, a3
    j leave

function puts
    li t5, 0
    mv a3, a0
    jal t1, put_string
    li a0, '\n'
    jal t0, put
    j leave

function sprintf
    list_arguments 2
    mv t4, a1
    mv t5, a0
    li t6, 0
    j print_next

function printf
    list_arguments 1
    mv t4, a0
    li t5, 0
    li t6, 0
print_next:
    lbu a0, 0(t4)
    addi t4, t4, 1
    beqz a0, print_done
    li t0, '%'
    bne a0, t0, print_byte
    lbu a4, 0(t4)
    addi t4, t4, 1
    beq a4, t0, print_byte
    lw a3, 0(t3)
    addi t3, t3, 4
    mv a0, a3
    li t0, 'c'
    beq a4, t0, print_byte
    li t0, 's'
    beq a4, t0, print_string
    li t0, 'u'
    beq a4, t0, print_unsigned
    li t0, 'd'
    bne a4, t0, abort
    bgez a3, print_unsigned
    neg a3, a3
    li a0, '-'
    jal t0, put
print_unsigned:
    mv a4, a3
    la a3, digits + 11
    li a5, 10
1:  remu t0, a4, a5
    divu a4, a4, a5
    addi t0, t0, '0'
    addi a3, a3, -1
    sb t0, 0(a3)
    bnez a4, 1b
print_string:
    jal t1, put_string
    j print_next
print_byte:
    jal t0, put
    j print_next
print_done:
    mv a0, t6
    beqz t5, leave
    sb zero, 0(t5)
    j leave

abort:
    unimp

# Input. t4: the format. t5: the text, or 0 for standard input. t6: the conversions so far.

# Gives the next byte in a0, or -1 at the end, and returns to t0.
peek:
    beqz t5, 1f
    lbu a0, 0(t5)
    seqz a1, a0
    sub a0, a0, a1
    jr t0
1:  lw a0, pending
    bnez a0, 3f
    la a1, transit
    li a2, 1
    li a7, 63                   # read
    ecall
    blez a0, 2f
    lbu a0, 0(a1)
    addi a0, a0, 1
2:  addi a0, a0, 1
    sw a0, pending, a1
3:  addi a0, a0, -2
    jr t0

# Consumes the byte that peek gave, and returns to t0.
take:
    beqz t5, 1f
    addi t5, t5, 1
    jr t0
1:  sw zero, pending, a1
    jr t0

# As peek, after any white space. Returns to t1.
skip_blanks:
    jal t0, peek
    li a1, ' '
    bgtu a0, a1, 1f
    jal t0, take
    j skip_blanks
1:  jr t1

function getchar
    li t5, 0
    jal t0, peek
    jal t0, take
    j leave

function sscanf
    list_arguments 2
    mv t4, a1
    mv t5, a0
    li t6, 0
    j scan_next

function scanf
    list_arguments 1
    mv t4, a0
    li t5, 0
    li t6, 0
scan_next:
    lbu a4, 0(t4)
    addi t4, t4, 1
    beqz a4, scan_done
    li t0, '%'
    beq a4, t0, scan_conversion
    li t0, ' '
    bgtu a4, t0, 1f
    jal t1, skip_blanks
    j scan_next
1:  jal t0, peek
    bne a0, a4, scan_done
    jal t0, take
    j scan_next
scan_conversion:
    lbu a4, 0(t4)
    addi t4, t4, 1
    lw a3, 0(t3)
    addi t3, t3, 4
    li t0, 'c'
    beq a4, t0, scan_byte
    jal t1, skip_blanks
    bltz a0, scan_ended
    li t0, 's'
    beq a4, t0, scan_word
    addi a6, a0, -'-'           # 0 for a negative number
    li t0, '+'
    beq a0, t0, 1f
    bnez a6, 2f
1:  jal t0, take
    jal t0, peek
2:  li a4, 0
    li a5, 10
    addi t2, a0, -'0'
    bgeu t2, a5, scan_done
3:  mul a4, a4, a5
    add a4, a4, t2
    jal t0, take
    jal t0, peek
    addi t2, a0, -'0'
    bltu t2, a5, 3b
    bnez a6, 4f
    neg a4, a4
4:  sw a4, 0(a3)
    j scan_counted
scan_word:
    sb a0, 0(a3)
    addi a3, a3, 1
    jal t0, take
    jal t0, peek
    li t0, ' '
    bgt a0, t0, scan_word
    sb zero, 0(a3)
    j scan_counted
scan_byte:
    jal t0, peek
    bltz a0, scan_ended
    sb a0, 0(a3)
    jal t0, take
scan_counted:
    addi t6, t6, 1
    j scan_next
scan_ended:
    beqz t6, leave              # with -1
scan_done:
    mv a0, t6
    j leave

# Memory. A block has its size in the word before it, and is aligned to 16.

# a0: the size, then the block, which is full of zeros. Returns to t0.
claim:
    la t1, heap
    lw t2, 0(t1)
    lw t3, 4(t1)
    addi t2, t2, 4 + 15
    andi t2, t2, -16
    bgtu t2, t3, abort
    sub t3, t3, t2
    bgtu a0, t3, abort
    sw a0, -4(t2)
    add t3, t2, a0
    sw t3, 0(t1)
    mv a0, t2
    jr t0

function calloc
    mul a0, a0, a1
function malloc
    jal t0, claim
function free
    j leave

function realloc
    mv a2, a1
    mv a1, a0
    mv a0, a2
    jal t0, claim
    beqz a1, leave
    lw t0, -4(a1)
    bgeu t0, a2, copy
    mv a2, t0
    j copy

function strcat
    mv t1, a0
1:  lbu t0, 0(t1)
    beqz t0, copy_string
    addi t1, t1, 1
    j 1b

function strcpy
    mv t1, a0
copy_string:
    lbu t0, 0(a1)
    sb t0, 0(t1)
    addi a1, a1, 1
    addi t1, t1, 1
    bnez t0, copy_string
    j leave

function memcpy
function memmove
copy:
    beqz a2, leave
    li t1, 0                    # the position, its step and its end
    li t2, 1
    bleu a0, a1, 1f
    addi t1, a2, -1
    li t2, -1
    li a2, -1
1:  add t3, a1, t1
    lbu t0, 0(t3)
    add t3, a0, t1
    sb t0, 0(t3)
    add t1, t1, t2
    bne t1, a2, 1b
    j leave

function memset
    add a2, a0, a2
1:  beq a2, a0, leave
    addi a2, a2, -1
    sb a1, 0(a2)
    j 1b

function strlen
    mv t1, a0
1:  lbu t0, 0(t1)
    addi t1, t1, 1
    bnez t0, 1b
    sub a0, t1, a0
    addi a0, a0, -1
    j leave

function strcmp
    li a2, -1
    li a3, 0                    # the byte that ends the comparison
    j 1f

function memcmp
    li a3, -1
1:  mv t1, a0
    li a0, 0
2:  beqz a2, leave
    lbu t2, 0(t1)
    lbu t3, 0(a1)
    sub a0, t2, t3
    bnez a0, leave
    beq t2, a3, leave
    addi t1, t1, 1
    addi a1, a1, 1
    addi a2, a2, -1
    j 2b
