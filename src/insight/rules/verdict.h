/*
 * The verdict: what limits a run. verdict.c finds the kind of activity that took most of the time,
 * and the file for that kind chooses among its verdicts and writes the sentences.
 */
#pragma once

#include "insight/rules/rule.h"
#include "record/activity.h"

/* Returns the run's one verdict, with its sentences in the claim; or NULL. */
const struct rule *verdict_choose(const struct evidence *evidence, struct claim *claim);

/* The same, for each kind. One that returns NULL has written nothing. */
const struct rule *verdict_on_computing(const struct evidence *evidence, struct claim *claim);
const struct rule *verdict_on_files(const struct evidence *evidence, struct claim *claim);
const struct rule *verdict_on_round_trips(const struct evidence *evidence, struct claim *claim);
const struct rule *verdict_on_transfer(const struct evidence *evidence, struct claim *claim);
const struct rule *verdict_on_unread_data(const struct evidence *evidence, struct claim *claim);
const struct rule *verdict_on_full_link(const struct evidence *evidence, struct claim *claim);
/* Computing counts before waiting, so it can hide waits that would take as long without it. */
const struct rule *verdict_on_hidden_waits(const struct evidence *evidence, struct claim *claim);

/* The part of the time spent receiving bodies so small that they cost round trips, not a rate. */
double small_bodies_share(const struct evidence *evidence);
/* The activity's part of the time after start-up. */
double activity_share(const struct evidence *evidence, enum activity activity);
/* "93% of the time", with " after start-up" where that makes a difference. */
struct hint format_time_share(const struct evidence *evidence, double share);
