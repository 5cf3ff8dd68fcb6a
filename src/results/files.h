/* Writes output files, which appear whole or not at all. */
#pragma once

#include "base/message.h"

#include <jansson.h>
#include <limits.h>
#include <stdio.h>

struct output_file {
    FILE *stream;
    const char *path;
    char draft[PATH_MAX]; /* hidden beside `path`; empty if a pipe, device or link is written in place */
};

/* With its parents. It may exist already. */
bool output_folder_create(const char *folder, struct message *why);

/* Finds out by a trial whether the file could be written, so a full disk too. Leaves nothing behind. */
bool output_file_probe(const char *path, struct message *why);

/* `path` must outlive the file. Whatever is there stays as it is until output_file_finish. */
bool output_file_begin(struct output_file *file, const char *path, struct message *why);

/* Closes the stream, and puts the file in place if every write to it succeeded. */
bool output_file_finish(struct output_file *file, struct message *why);

/* Sets the message from errno and returns false. */
bool refuse_to_write(struct message *why, const char *path);

/* Creates or replaces the file. */
bool tree_write(const json_t *root, const char *path, struct message *why);
