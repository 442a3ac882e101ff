/* Whole uses of the library on unsymmetric matrices, for both sweeps of faults. Telling one
 * allocates nothing of the test's own. */
#ifndef TEST_FAULTS_STORIES_H
#define TEST_FAULTS_STORIES_H
#include "test/support/general.h"

typedef enum {
    IN_BLOCKS,
    WITH_DELAYS,
    SINGULAR,
    CLEARED_ROWS,
    SAVED,
    SPARSE,
    BATCH,
    STORIES
} story_kind;

enum { STORY_MEMBERS = 3 };

typedef struct {
    story_kind kind;
    general a;
    int32_t count, *row, *column;
    double *values, *b, *x; /* for STORY_MEMBERS, which are all the same */
    char path[64];
} story;

story new_story(story_kind kind);
void free_story(story *s);

/* tell_story returns the first status that is not as it should be. After MF_OK, check_story judges
 * x. */
mf_status tell_story(mf_solver *solver, const story *s);
void check_story(const story *s);

#endif
