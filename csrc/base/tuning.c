#include "base/tuning.h"

#define VALUE(name, value) .name = value,
#define THRESHOLD(name, value) {#name, &bc_tuning.name},
#define COUNT(name) {#name, &bc_counts.name},

struct bc_tuning bc_tuning = {BC_TUNING(VALUE)};
struct bc_counts bc_counts;

const bc_named_size bc_tuning_by_name[] = {BC_TUNING(THRESHOLD){NULL, NULL}};
const bc_named_size bc_counts_by_name[] = {BC_COUNTS(COUNT){NULL, NULL}};
