#include "unit.h"

bool scratch_lower_alloca(scratch_unit *, scratch_spaces) { return false; }
bool scratch_move_allocas(scratch_unit *, scratch_spaces) { return false; }
bool scratch_repair_byval(scratch_unit *, scratch_spaces) { return false; }
bool scratch_split_i128(scratch_unit *, scratch_spaces) { return false; }
