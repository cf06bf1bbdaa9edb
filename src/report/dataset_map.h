/* What `netbench map` prints, from the JSON that netbench-map(1) describes. */
#pragma once

#include "base/json.h"

void dataset_map_print(const cJSON *map);
