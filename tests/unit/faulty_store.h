/* faulty_store.h: stands in for the local store, counts its calls, and does harm at one of them. */
#pragma once

#include "io/store.h"

typedef enum {
    FAULT_ERROR,     /* the call fails */
    FAULT_OUTAGE,    /* and so do all later ones */
    FAULT_DOUBT,     /* a file is stored, and reported as one that may not be */
    FAULT_CANCEL,    /* the query is cancelled */
    FAULT_NO_MEMORY, /* its budget runs out */
    FAULT_KINDS
} fault_kind;

/* From now on, with `call` counted from 1. */
void faulty_store_arm(skua_query *query, fault_kind kind, uint32_t call);
/* Puts the local store back. False if there were not so many calls. */
bool faulty_store_disarm(void);
