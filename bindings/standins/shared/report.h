/* What a stand-in tells the user. Some programs never read an error code, so it is said on standard
 * error as well. */
#ifndef STANDINS_REPORT_H
#define STANDINS_REPORT_H

#define LIKE_PRINTF __attribute__((format(printf, 1, 2)))

/* RUN_MARK is the variable in which mfsolve-run names a file. The first call removes that file. */
#define RUN_MARK "MFSOLVE_RUN_MARK"

/* replaced_name is the library that this stand-in replaces, such as "MUMPS". */
extern const char replaced_name[];

/* tell writes a line to standard error. */
LIKE_PRINTF void tell(const char *format, ...);

/* add_to_log appends a line to the file MFSOLVE_LOG, if the environment names one. */
LIKE_PRINTF void add_to_log(const char *format, ...);

/* note_arrival lets mfsolve-run know that a call has reached a stand-in. */
void note_arrival(void);

#endif
