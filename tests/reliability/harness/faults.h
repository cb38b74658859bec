/* One fault at a time, at the call with a given number: once, or from then on. */
#ifndef BG_RELIABILITY_FAULTS_H
#define BG_RELIABILITY_FAULTS_H

#include <bergy/catalog.h>

/* What can fail, as bits. */
enum {
    /* The C library's, whether Bergy, SQLite or a codec calls it. */
    CALL_ALLOCATE = 1 << 0,
    CALL_START_THREAD = 1 << 1,
    CALL_OPEN = 1 << 2,
    CALL_READ = 1 << 3,
    CALL_WRITE = 1 << 4,
    CALL_SYNC = 1 << 5,
    CALL_SYNC_DATA = 1 << 6, /* SQLite's, and that of a large file while it grows */
    CALL_CREATE = 1 << 7,
    CALL_MAKE_NAME = 1 << 8, /* of a folder, or by renaming */
    CALL_SPILL = 1 << 9,
    CALL_REMOVE = 1 << 10,
    CALL_OTHER = 1 << 11, /* to look at, list, cut or close */
    SYSTEM_CALLS = (CALL_OTHER << 1) - CALL_OPEN,

    /* Those of the tables of functions. */
    CALL_STORAGE = 1 << 12,
    CALL_STORAGE_REMOVE = 1 << 13,
    CALL_CATALOG = 1 << 14,
    CALL_SWAP = 1 << 15,
    CALL_KIND_COUNT = 16,
};

typedef enum fault_effect {
    FAULT_FAILS,         /* a write that fails has written half */
    FAULT_INTERRUPTS,    /* when it lasts, each call fails once before it works */
    FAULT_SHORTENS,      /* a read or a write does half its work */
    FAULT_LOSES_REQUEST, /* a swap does not land, and its outcome is unknown */
    FAULT_LOSES_REPLY,   /* a swap lands, and its outcome is unknown */
    FAULT_KILLS_THE_PROCESS,
} fault_effect;

/* What the tables of functions give as the cause. */
#define INJECTED_CAUSE "the line went dead"

typedef struct fault_kind {
    const char *name;
    unsigned calls;
    fault_effect effect;
    int error_number;
    /* What the caller may be told. With BERGY_OK, the fault must do no harm. */
    bergy_status status;
    const char *causes[5]; /* the message has one of them */
    unsigned later_calls;  /* that fail too once it lasts */
} fault_kind;

typedef struct fault {
    const fault_kind *kind; /* with NULL, calls are only counted */
    int64_t point;          /* how many of the kind's calls go before it */
    bool is_lasting;
    struct call_paths *allocations; /* takes those that are counted; may be NULL */
} fault;

/* These two are for times when no other thread works. */
void faults_arm(fault planned);
/* Returns the call that the fault struck first, or 0 if it never did. */
unsigned faults_disarm(void);

/* Between the last arming and disarming. */
int64_t faults_count(unsigned calls);

/* Counts a call. Returns NULL if it goes through. `is_first` may be NULL. */
const fault_kind *faults_strike(unsigned call, bool *is_first);

/* Puts a catalog's and its storage's functions in the way of faults, before any table is loaded. One catalog
 * at a time. */
void faults_attach(bergy_catalog *catalog);
/* Makes the next swap lose to another writer, so that the commit takes the lock and tries again. */
void faults_lose_race(bool loses);

/* Whether to run every fault point and every kill, as BERGY_SOAK=1 asks, or a seeded part. */
bool is_soak(void);

#endif
