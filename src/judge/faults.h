/* Which failures and findings of a result tell of a fault, and whether another result has the same. */
#pragma once

#include "judge/digest.h"

/* Such as "the new run was cut short", where `which` is "new". */
struct message failure_text(enum failure failure, const char *which);

/* All findings tell of a fault but a few, which give advice or say what was left out. */
bool finding_is_fault(const json_t *finding);

/* The hosts of the devices or nodes that failed so, for json_decref. */
json_t *failure_hosts(enum failure failure, const struct catalog *catalog, const struct digest *digest);

/* What a result's findings accuse, with their factors, for json_decref. It must be in the inventory. */
json_t *digest_accused(const struct digest *digest);

/* Whether the finding, one of the digest's, accuses anything else, or of far worse. */
bool finding_is_new(const json_t *finding, const struct digest *digest, const json_t *accused);

/* The hosts that it names, or else those of its ranks, for json_decref. */
json_t *finding_hosts(const json_t *finding, const struct catalog *catalog, const struct digest *digest);
