/* Finds a level's fastest sweep schedule on the device at hand, and checks that all give the same bits. Both
   overwrite the level's r and z, leave the chosen schedule in use, and are collective. */
#pragma once

#include "backend/backend.h"

struct hierarchy;
struct level;

struct schedule_trial {
    int index; /* among the back end's schedules */
    struct schedule_offer offer;
    double seconds; /* of the level's sweeps in one V-cycle, on the slowest rank; 0 if it had no rival */
    bool dropped;   /* on some rank its bits differ from the first schedule's */
};

/* A rank without schedules is given the choice of the first that has them. */
struct schedule_choice {
    char order[32]; /* of the rows */
    int count;      /* 0 if no rank's back end has schedules */
    int chosen;
    struct schedule_trial trials[MAX_SCHEDULES];
};

/* Sets level->schedule, by timing a sample of each schedule's sweeps. */
void choose_schedule(struct level *level);

/* Runs whole sweeps in every schedule that was tried, and drops those that differ. That is validation, unless
   it changes a choice. So it returns the seconds that count as tuning: its own on such levels. */
double check_schedules(struct hierarchy *hierarchy);
