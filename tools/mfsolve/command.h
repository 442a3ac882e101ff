/* The whole command, for mfsolve and mfsolve-mpi. */
#ifndef COMMAND_H
#define COMMAND_H
#include <mfsolve.h>

/* Takes the solver over, which is NULL if there was no memory for one. Returns the exit status. */
int run_command(int argc, char **argv, mf_solver *solver);

/* For main to return; or it ends the process itself. */
int end_with(int status);

#endif
