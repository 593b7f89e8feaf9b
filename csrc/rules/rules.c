/* The list of rules. */
#include "rules/rule.h"

extern const bc_rule bc_linucb, bc_lints, bc_lingreedy, bc_squarecb, bc_suplinucb, bc_guardedlinucb;

const bc_rule *bc_find_rule(const char *name) {
    const bc_rule *rules[] = {&bc_linucb,   &bc_lints,     &bc_lingreedy,
                              &bc_squarecb, &bc_suplinucb, &bc_guardedlinucb};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (strcmp(rules[i]->name, name) == 0) return rules[i];
    return NULL;
}
