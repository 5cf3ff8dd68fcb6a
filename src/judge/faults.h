/* A result's failures in words, and which of its findings an earlier result lacks. */
#pragma once

#include "judge/digest.h"

/* Such as "the new run was cut short", where `which` is "new". */
struct message failure_text(enum failure failure, const char *which);

/* The gravest of a digest that has any. */
enum failure first_failure(const struct digest *digest);

/* For each of a result's findings, whether it accuses anything that no finding of its kind does in the
   earlier result, or of far worse. Their devices must be traced. For memory_free. */
bool *findings_are_new(const struct digest *digest, const struct digest *earlier);
