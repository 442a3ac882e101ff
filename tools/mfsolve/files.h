/* The files of a command line, taken together. */
#ifndef FILES_H
#define FILES_H
#include "arguments.h"

/* Before any work: each output can be written, and is neither an input nor another output. */
bool check_files(const struct arguments *arguments, struct outcome *outcome);

/* Whether an output goes to standard output, so that the report must give way. */
bool takes_standard_output(const struct arguments *arguments);

#endif
