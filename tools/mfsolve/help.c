/* The text of --help. The solver's options come from the library, so the two cannot disagree. */
#include "arguments.h"
#include "models/example.h"

#include <stdio.h>
#include <string.h>

enum { MEANING_COLUMN = 26, LINE_WIDTH = 80 };

static const char *const INTRODUCTION =
    "Usage: mfsolve [OPTION...] MATRIX [RHS]\n"
    "       mfsolve [OPTION...] --example NAME[:SCALE] [RHS]\n"
    "       mfsolve [OPTION...] --load FACTORS [RHS]\n"
    "\n"
    "Solves A x = b for a sparse square A, by LDL' if it is symmetric and else by LU.\n"
    "MATRIX is a Matrix Market, Harwell-Boeing, Rutherford-Boeing, scipy, PETSc or\n"
    "Abaqus file, or lines of \"i j value\". RHS may also be plain columns, CSV or a\n"
    "NumPy array. Either may be packed by gzip, bzip2, xz, zstd, tar or zip, or be -\n"
    "for standard input.\n"
    "Without RHS, b is the one in MATRIX, or else made from a fixed pseudo-random x.\n"
    "\n"
    "  -o FILE                 write x as a Matrix Market array; - is standard output\n"
    "  --transpose             solve with the transpose of A, not conjugated\n"
    "  --save FACTORS          write the matrix and its factors\n"
    "  --load FACTORS          solve with those, in place of MATRIX\n"
    "  --null-space FILE       write a basis of the null space, likewise\n"
    "  --schur-unknowns LIST   with --schur: the unknowns to keep, counted from 1\n"
    "  --schur FILE            write the Schur complement on those, likewise\n"
    "  --trace FILE            write the run's timeline in Chrome's trace format\n"
    "  --report FILE.html      write the run in pictures, as one web page\n"
    "  --json                  print one JSON object in place of the report\n"
    "  --analyze-only          predict the work and the memory, and stop\n"
    "  --info                  only read MATRIX, whatever its shape, and describe it\n"
    "  --example NAME[:SCALE]  one of " EXAMPLE_NAMES ";\n"
    "                          SCALE multiplies the nodes along each edge of its mesh\n"
    "  --help                  print this text\n"
    "  --version               print the version\n"
    "  --                      take the words that follow as files\n"
    "\n"
    "Solver options, as --name=value or --name value. The default comes first, and\n"
    "MFSOLVE_OPTIONS=\"name=value name=value\" in the environment changes it.\n"
    "\n";

static const char *const CONCLUSION =
    "\n"
    "Exit status: 0 solved; 1 no acceptable solution; 2 bad usage or input;\n"
    "3 out of memory, GPU or disk trouble.\n";

/* Prints the words from MEANING_COLUMN on, given the column where the cursor stands. */
static void print_wrapped(const char *words, int column) {
    for (bool first = true; *words; first = false) {
        int length = (int)strcspn(words, " ");
        if (first ? column + 2 > MEANING_COLUMN : column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column < MEANING_COLUMN ? MEANING_COLUMN - column : 1;
        printf("%*s%.*s", gap, "", length, words);
        column += gap + length;
        words += length + strspn(words + length, " ");
    }
    putchar('\n');
}

static void print_option(const mf_description *option) {
    fputs("  --", stdout);
    for (const char *c = option->name; *c; c++) putchar(*c == '_' ? '-' : *c);
    printf("=%s", option->values);
    print_wrapped(option->meaning,
                  (int)(strlen("  --=") + strlen(option->name) + strlen(option->values)));
}

void print_help(void) {
    fputs(INTRODUCTION, stdout);
    for (int k = 0; mf_describe_option(k); k++)
        if (is_offered(mf_describe_option(k))) print_option(mf_describe_option(k));
    fputs(CONCLUSION, stdout);
}
