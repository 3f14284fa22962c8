/* As much of the C library as a rendering uses, on the runtime of rxc. Input and output are not counted. */
#pragma once
#include <stddef.h>

void printInt(int), printlnInt(int);
int getInt(void), putchar(int), memcmp(const void*, const void*, size_t);
char* getString(void);
_Noreturn void exit(int);
void *malloc(size_t), *memcpy(void*, const void*, size_t), *memmove(void*, const void*, size_t);

#define EOF (-1)
#define abort() __builtin_unreachable()
#define printf(format, number) ((format)[2] ? printlnInt(number) : printInt(number))
#define scanf(format, to) (*(to) = getInt(), 1)
#define fwrite(bytes, size, count, file) print(bytes, count)
#define fputs(text, file) (*(text) ? print(text, 1) : (void)0)
#define sprintf(to, format, sign, size) decimal(to, *(sign), size)

/* Under the name of the builtin, which the emulator leaves out. */
__attribute__((noipa)) static void print(const char* bytes, size_t count) {
    while (count--) putchar(*bytes++);
}

static inline int getchar(void) {
    static const unsigned char* line;
    if (!line) line = (const unsigned char*)getString();
    return *line ? *line++ : (line = NULL, '\n');
}

static inline int decimal(char* to, char sign, unsigned long size) {
    int length = !!sign + 1;
    for (unsigned long rest = size; rest > 9; rest /= 10) length++;
    to[0] = sign;
    for (int at = length; at > !!sign; size /= 10) to[--at] = '0' + size % 10;
    return length;
}
