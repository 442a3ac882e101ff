/* Messages that travel while their sender and their receiver compute. The receiver need not expect
 * one: its label goes ahead and says how much room it takes. */
#ifndef LIB_MPI_MAILBOX_H
#define LIB_MPI_MAILBOX_H
#include "lib/base/pool.h"
#include "lib/mpi/group.h"

typedef enum { STOP, PANEL, DELAYS, COLUMN_BLOCK } message_kind;

typedef struct {
    message_kind kind;
    int32_t front, block;             /* that it is, or is for */
    int32_t rows, candidates, pivots; /* of a panel */
    int32_t slot;                     /* of the first child that it is from */
    int32_t delayed;                  /* by all those children */
    span offered;                     /* the columns of their borders that the sender has */
    int64_t bytes;
} message_label;

typedef struct message {
    message_label label;
    int holders;
    struct message *next; /* in whatever list it waits */
    _Alignas(CACHE_LINE) char body[];
} message;

/* A mailbox starts as {group, memory}. */
typedef struct {
    group *group;
    pool *memory;
    struct transfer *under_way;
    message *arrived;
    bool out_of_memory;
    bool stopped; /* some process has failed */
} mailbox;

/* new_message returns one with one holder, or NULL. Those `kept` lie apart from the others. */
message *new_message(mailbox *p, message_label label, bool kept);
void release_message(mailbox *p, message *item);
void release_messages(mailbox *p, message **list);

/* send_message holds the message until it has gone. Nobody may write to it any more. */
void send_message(mailbox *p, int to, message *item);
/* poll_mailbox is to be called often, since MPI moves long messages only while it is called. */
void poll_mailbox(mailbox *p);

/* close_mailbox, on all, waits until nothing is under way. One that has failed stops the rest. */
void close_mailbox(mailbox *p, bool has_failed);

#endif
