/* What the tables, the blocks and the journal need of each other. */
#ifndef BC_STORAGE_H
#define BC_STORAGE_H

#include "model/screen.h"

/* A blank model's. */
bc_status bc_ridge_allocate_tables(bc_ridge *model);

/* Sets a block's rows of the table to the prior's. */
void bc_ridge_reset_table_rows(bc_ridge *model, size_t block);

/* A block outside the model, without its rows of the table. */
bc_status bc_block_clone(const bc_ridge *model, size_t block, bc_block *clone);
void bc_block_swap(bc_ridge *model, size_t block, bc_block *other);
void bc_block_free(bc_block *block);

bc_status bc_journal_save(bc_ridge *model, size_t block);

#endif
