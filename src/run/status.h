/* How a command ended → a status, and its reason in plain words. */
#pragma once

#include "record/parts.h"
#include "record/planned_run.h"

struct outcome status_decide(const struct run_parts *parts, const struct planned_run *run);
