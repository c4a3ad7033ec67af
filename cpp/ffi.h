/* The whole boundary between Rust, which decides, and C++, which inspects and rewrites IR. */
#ifndef SCRATCH_FFI_H
#define SCRATCH_FFI_H

#include <llvm-c/TargetMachine.h>
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Borrowed bytes, not terminated. */
typedef struct {
  const char *data;
  size_t size;
} scratch_text;

/* ---- Registration ---- */

/* A module while one of our passes runs on it. */
typedef struct scratch_unit scratch_unit;

typedef struct {
  const void *session;
  /* Whether `pass`, a pipeline element with its parameters, is ours. */
  bool (*owns_pass)(scratch_text pass);
  /* The name of each step, by its number. Empty after the last. */
  scratch_text (*step_name)(size_t number);
  /* Returns whether the module changed. `optimizing` is false inside an O0 pipeline. */
  bool (*run_pass)(const void *session, scratch_text pass, bool optimizing, scratch_unit *unit);
} scratch_hooks;

/* Adds the named passes to an llvm::PassBuilder, and joins its standard pipelines. */
void scratch_register(void *pass_builder, scratch_hooks hooks);
LLVMModuleRef scratch_unit_module(scratch_unit *unit);
/* Reports an error that concerns the whole module through the host's diagnostics. */
void scratch_unit_error(scratch_unit *unit, scratch_text message);
void scratch_unit_warning(scratch_unit *unit, scratch_text message);
/* Whether the host has been told of an error in this module already. */
bool scratch_unit_has_errors(scratch_unit *unit);
bool scratch_unit_wants_remarks(scratch_unit *unit);
/* Shows a step to the host's instrumentation as a pass. Returns false if the host skips it, and then no end follows. */
bool scratch_unit_begin_step(scratch_unit *unit, scratch_text name, bool required);
void scratch_unit_end_step(scratch_unit *unit, scratch_text name, bool changed);

/* ---- Repair. Each pass returns whether the module changed. ---- */

typedef struct {
  uint32_t alloca_space;
  /* The address space that can point into any other. */
  uint32_t generic_space;
  /* The space of allocas that stand for registers, and stay where they are; UINT32_MAX if there is none. */
  uint32_t register_space;
} scratch_spaces;

bool scratch_lower_alloca(scratch_unit *unit, scratch_spaces spaces);
bool scratch_move_allocas(scratch_unit *unit, scratch_spaces spaces);
bool scratch_repair_byval(scratch_unit *unit, scratch_spaces spaces);
bool scratch_split_i128(scratch_unit *unit, scratch_spaces spaces);
/* As above, but leaves what it cannot split to a later run, in case the optimiser removes it. */
bool scratch_split_i128_early(scratch_unit *unit, scratch_spaces spaces);
bool scratch_guard_promotion(scratch_unit *unit, scratch_spaces spaces);

/* ---- Placement. C++ analyses a function, Rust plans, C++ applies the plan. ---- */

typedef struct {
  const scratch_text *data;
  size_t size;
} scratch_texts;

static const uint32_t SCRATCH_NO_SPACE = 1 << 24;

/* The part of the descriptor's [tuning] that the analyses use. */
typedef struct {
  double input_loop_factor, search_trips, rarest_branch, iterative_instructions, call_instructions;
  uint32_t small_table_bytes, most_unrolled_trips, longest_ring, longest_walk, batch_trips[3];
} scratch_tuning;

/* What analysis and rewriting need of the descriptor. */
typedef struct {
  uint32_t alloca_space, generic_space, shared_space, constant_space, argument_space, vgpr_space;
  /* Run-time lanes go through scratch, but for powers of two of words up to the first, and any up to the second. */
  uint32_t vector_words, any_vector_words;
  uint32_t banks;
  /* The most instructions in an unrolled loop of unknown length. With zero, such loops are left to LLVM. */
  uint32_t batch_size;
  bool scalar_file, atomic_updates;
  scratch_texts thread_index, block_size, grid_size, stale_attributes;
  uint32_t packet_offsets[3];
  scratch_text barrier;
  scratch_texts varying, space_queries, calling, library, grid_barriers, ray_programs;
  scratch_texts assembly_shared, assembly_calls, assembly_ray_tracing;
  scratch_tuning tuning;
} scratch_target;

/* How a value differs between the threads of a wave. */
typedef enum {
  SCRATCH_UNIFORMITY_UNIFORM,
  /* Only by the paths that the threads took, like the depth of a stack. */
  SCRATCH_UNIFORMITY_DRIFTING,
  /* By the thread's index. */
  SCRATCH_UNIFORMITY_STRIDED,
  /* By the thread's own data. */
  SCRATCH_UNIFORMITY_SCATTERED,
} scratch_uniformity;

/* One read or write. It starts at `first`, or a multiple of `stride` further on, up to `last`. */
typedef struct {
  /* Times for each run of the function. */
  double frequency;
  uint32_t bytes, first, last, stride;
  scratch_uniformity uniformity;
  bool writes, in_divergent_loop;
} scratch_access;

/* Why an object's accesses cannot all be rewritten. */
typedef enum {
  SCRATCH_BLOCKER_NONE,
  SCRATCH_BLOCKER_VOLATILE,
  SCRATCH_BLOCKER_CALL,
  SCRATCH_BLOCKER_ESCAPE,
  SCRATCH_BLOCKER_INTEGER,
  SCRATCH_BLOCKER_FOREIGN,
  SCRATCH_BLOCKER_UNSUPPORTED,
  /* From here on, its address cannot move either. */
  SCRATCH_BLOCKER_RUN_TIME_SIZE,
  SCRATCH_BLOCKER_SCALABLE,
  SCRATCH_BLOCKER_EMPTY,
  SCRATCH_BLOCKER_HUGE,
  SCRATCH_BLOCKER_BIG_ENDIAN,
  /* An earlier run left it as the part in scratch of a split. */
  SCRATCH_BLOCKER_REMAINDER,
} scratch_blocker;

static const uint32_t SCRATCH_LARGEST_OBJECT = 1 << 16;

typedef enum {
  SCRATCH_ANNOTATION_NONE,
  SCRATCH_ANNOTATION_REGISTERS,
  SCRATCH_ANNOTATION_SHARED,
  SCRATCH_ANNOTATION_LEAVE,
  SCRATCH_ANNOTATION_CONFLICTING,
} scratch_annotation;

/* What the unwritten part of an object is a copy of. */
typedef enum { SCRATCH_ORIGIN_NONE, SCRATCH_ORIGIN_CONSTANT, SCRATCH_ORIGIN_ARGUMENT } scratch_origin;

/* Which run-time offsets would become constants if loops were unrolled. */
typedef enum { SCRATCH_UNROLLING_NONE, SCRATCH_UNROLLING_SOME, SCRATCH_UNROLLING_ALL } scratch_unrolling;

typedef struct {
  /* Empty if it has none. */
  scratch_text name;
  /* A DILocation, or null. */
  LLVMMetadataRef location;
  /* For one without a name, where the source may have it. */
  LLVMMetadataRef mention;
  /* UINT64_MAX if only known at run time. */
  uint64_t bytes;
} scratch_variable;

typedef struct {
  uint32_t bytes, alignment;
  scratch_blocker blocker;
  scratch_annotation annotation;
  scratch_origin origin;
  scratch_unrolling unrolling;
  /* The words that differ from the origin. */
  uint32_t written_words;
  /* Objects with the same number are never live together. */
  uint32_t stack_colour;
  bool live_across_call;
  bool has_volatile;
  /* Whether code that the analysis cannot follow may hold its address. */
  bool escapes;
  /* Whether its pointers could be in another address space. */
  bool can_change_space;
  bool fits_vgpr_space;
  bool in_vgpr_space;
  /* It stands for a vector value that is indexed at run time, and so is in registers already. */
  bool is_vector_value;
  /* The planner's `Traits` says what these mean. */
  bool is_library, is_cold;
} scratch_traits;

/* Variables whose pointers meet are one object. */
typedef struct {
  scratch_traits traits;
  const scratch_variable *variables;
  size_t variable_count;
  const scratch_access *accesses;
  size_t access_count;
  scratch_text blocking_instruction;
  LLVMMetadataRef blocking_location;
} scratch_object;

/* What a thread does besides using its objects, for each run of the function. */
typedef struct {
  double instructions, shared_accesses;
  /* Scattered accesses to global tables so small that they always hit in the cache. */
  double table_accesses;
  /* Accesses to global memory: bytes that neighbouring threads move together, and accesses far apart. */
  double streamed_bytes, scattered_accesses;
  /* Loads from global memory that are waited for one after another, by their addresses' uniformity. */
  double uniform_waits, streamed_waits, scattered_waits;
  /* The most words live at once; and the most without those loaded from objects at constant offsets. */
  uint32_t live_words, other_live_words;
  /* The most if each block's global loads start together, and no word is loaded twice. */
  uint32_t eager_live_words;
} scratch_workload;

/* What a function and all that it calls do. */
typedef struct {
  uint32_t shared_bytes;
  uint64_t callee_object_bytes;
  /* The planner's `Surroundings` says what each means. */
  bool dynamic_shared, dynamic_shared_nearby, unknown_shared, unknown_registers, tests_spaces, has_calls, convergent;
  bool cannot_duplicate, may_poll, waits_for_blocks, is_ray_program, vectors_use_stack, has_deferred_loops;
} scratch_surroundings;

typedef struct {
  scratch_workload workload;
  /* Whether all accesses to objects lie on a way that threads take by their own data, and what they do otherwise. */
  bool has_cold_region;
  scratch_workload without_cold_region;
  scratch_surroundings surroundings;
  const scratch_object *objects;
  size_t object_count;
  /* Variables that became plain values on the way to this candidate. */
  const scratch_variable *dissolved;
  size_t dissolved_count;
  /* Whether an earlier pass has inlined, unrolled and batched it for this placement. */
  bool is_reshaped;
} scratch_facts;

typedef enum {
  SCRATCH_FORM_MEMORY,
  SCRATCH_FORM_SELECTS,
  SCRATCH_FORM_VECTOR,
  SCRATCH_FORM_VGPR_SPACE,
  SCRATCH_FORM_INTERLEAVED,
  SCRATCH_FORM_SLAB,
  SCRATCH_FORM_ORIGIN,
} scratch_form;

typedef struct {
  scratch_form form;
  /* Vector: its words. Interleaved: a thread's adjacent bytes. Slab: the bytes from one thread's to the next. */
  uint32_t unit;
  /* Interleaved: bytes `begin` to `split` are in shared memory, from there to `end` in scratch, others in registers.
   * VGPR space: `begin` is the offset in the register file. */
  uint32_t begin, split, end;
  /* Shared memory: the threads that it is laid out for, and a number that objects which overlay each other share. */
  uint32_t threads, slot;
} scratch_placement;

typedef enum {
  SCRATCH_GUARD_NONE,
  /* Threads from the limit on run the original code. */
  SCRATCH_GUARD_THREAD,
  /* Blocks over the limit do. */
  SCRATCH_GUARD_BLOCK,
} scratch_guard;

typedef struct {
  /* One for each object of the analysis. */
  const scratch_placement *placements;
  scratch_guard guard;
  uint32_t guard_limit;
  /* In a block of up to this many times the limit, all threads get shared memory, one group after another. */
  uint32_t turns;
  /* But not in a grid of fewer threads than this. */
  uint32_t turns_grid;
} scratch_plan;

typedef struct scratch_placer scratch_placer;
typedef struct scratch_analysis scratch_analysis;

/* `target` and its texts must outlive the placer. */
scratch_placer *scratch_placer_new(scratch_unit *unit, const scratch_target *target);
void scratch_placer_free(scratch_placer *placer);
/* Whether `name` is an intrinsic without operands that gives an i32, or a pointer. */
bool scratch_is_thread_query(LLVMModuleRef module, scratch_text name, bool gives_pointer);
/* Whether `name` is an intrinsic that takes an i32 and gives nothing. */
bool scratch_is_barrier(LLVMModuleRef module, scratch_text name);
/* Marks the kernels of a module that declares dynamic shared memory, before the optimiser can drop the declaration.
 * Returns whether the module changed. */
bool scratch_note_dynamic_shared(scratch_unit *unit, uint32_t shared_space);
/* Marks the objects of the functions with these prefixes, and of all that they call. Returns whether that is new. */
bool scratch_note_library(scratch_unit *unit, scratch_texts prefixes);
/* Whether the host's command line selects instructions with GlobalISel. */
bool scratch_uses_global_isel(void);
bool scratch_is_kernel(LLVMValueRef function);
bool scratch_is_optimized(LLVMValueRef function);
/* Whether the function has objects, or calls something. Otherwise there is nothing to analysis. */
bool scratch_needs_analysis(scratch_placer *placer, LLVMValueRef function);
scratch_surroundings scratch_surroundings_of(scratch_placer *placer, LLVMValueRef function);
/* Whether direct calls lead from it back to it. */
bool scratch_is_recursive(scratch_placer *placer, LLVMValueRef function);
bool scratch_has_allocas_in(LLVMValueRef function, uint32_t space);
/* The defined functions that it calls directly. The list is valid until the placer's next call. */
const LLVMValueRef *scratch_callees(scratch_placer *placer, LLVMValueRef function, size_t *count);
/* A number that changes when the function's instructions do. */
uint64_t scratch_fingerprint(LLVMValueRef function);
/* Deletes the internal functions and declarations that placement has left unused. */
void scratch_delete_unused(scratch_placer *placer);

/* An analysis changes nothing until it is applied. */
scratch_analysis *scratch_analysis_new(scratch_placer *placer, LLVMValueRef function);
/* Each analyses a changed copy of what `base` analyses, or returns null if there is nothing to change. */
scratch_analysis *scratch_analysis_inlined(scratch_analysis *base, uint32_t growth, bool every_call);
scratch_analysis *scratch_analysis_unrolled(scratch_analysis *base, uint32_t growth, const bool *objects);
const scratch_facts *scratch_analysis_facts(scratch_analysis *analysis);
/* Returns the function, which is a new one if an argument had to change. Only freeing may follow. */
LLVMValueRef scratch_analysis_apply(scratch_analysis *analysis, scratch_plan plan);
/* Replaces the function's code with the analysed copy, and moves nothing. Only freeing may follow. */
void scratch_analysis_adopt(scratch_analysis *analysis);
void scratch_analysis_free(scratch_analysis *analysis);

typedef enum {
  SCRATCH_REMARK_PLACED,
  SCRATCH_REMARK_LEFT,
  SCRATCH_REMARK_SUMMARY,
  SCRATCH_REMARK_LIBRARY,
  SCRATCH_REMARK_RECURSION,
  SCRATCH_REMARK_ERROR,
} scratch_remark;

/* `parts` alternate between a key and its text. Text with an empty key is only wording. */
void scratch_emit_remark(LLVMValueRef function, scratch_remark kind, LLVMMetadataRef location, scratch_texts parts);

/* ---- Passes around placement ---- */

/* Whether some loop uses the function's objects, and runs a number of times that is only known at run time. */
bool scratch_has_open_loops(scratch_placer *placer, LLVMValueRef function);
/* Keeps LLVM's vectoriser and unroller off the loops over these objects that we will unroll, or also batch.
 * Returns whether there were any. */
bool scratch_defer_unrolling(scratch_analysis *analysis, const bool *objects, bool for_batches);
bool scratch_has_loops_to_batch(scratch_analysis *analysis);
/* Analyses a copy in which such loops do several trips at a time, or returns null if there are none. */
scratch_analysis *scratch_analysis_batched(scratch_analysis *base, uint32_t growth);
/* Returns whether the module changed. */
bool scratch_fuse_updates(scratch_unit *unit);
/* Returns whether the module changed. Handles of its functions are then stale. */
bool scratch_pass_values(scratch_unit *unit);

/* ---- The driver ---- */

/* Receives text that is valid only during the call. */
typedef struct {
  void *state;
  void (*put)(void *state, scratch_text text);
} scratch_sink;

/* Registers every back end of this LLVM. */
void scratch_initialize_back_ends(void);
/* Each puts the names that the triple's back end knows, one a call, and none if there is no back end. */
void scratch_list_processors(scratch_text triple, scratch_sink names);
void scratch_list_features(scratch_text triple, scratch_sink names);
/* Puts each part of the triple that means nothing to LLVM. */
void scratch_list_unknown_triple_parts(scratch_text triple, scratch_sink parts);
/* Returns false, and puts the cause, if `layout` is not a data layout. */
bool scratch_is_intrinsic(scratch_text name);
bool scratch_check_data_layout(scratch_text layout, scratch_sink error);

/* What a module is taken to have when it names no triple or no data layout. An empty layout means the triple's. */
typedef struct {
  scratch_text triple;
  scratch_text data_layout;
} scratch_defaults;

/* Reads text or bitcode without verifying it. Returns null, and puts the cause, on failure. */
LLVMModuleRef scratch_read_module(LLVMContextRef context, scratch_text name, scratch_text bytes,
                                  scratch_defaults defaults, scratch_sink error);
/* Whether some type in the module nests more than `limit` deep. */
bool scratch_types_nest_beyond(LLVMModuleRef module, uint32_t limit);
/* Returns false, and puts the verifier's findings, if the module is invalid. Unusable debug info is only dropped. */
bool scratch_verify_module(LLVMModuleRef module, scratch_sink error);
/* Links what the module calls of CUDA's libdevice. */
bool scratch_link_libdevice(LLVMModuleRef module, scratch_text bitcode, scratch_sink error);
/* Sets an option of LLVM's, written as on its command line, for the whole process. */
bool scratch_set_llvm_option(scratch_text option, scratch_sink error);
/* Runs a pipeline written as for `opt -passes`. `machine` may be null. Returns false if it does not parse. */
bool scratch_run_pipeline(LLVMModuleRef module, LLVMTargetMachineRef machine, scratch_text pipeline,
                          scratch_hooks hooks, scratch_sink error);
/* Returns false if the back end cannot write that kind of file. */
bool scratch_generate_code(LLVMModuleRef module, LLVMTargetMachineRef machine, bool object, scratch_sink output);

#ifdef __cplusplus
}
#endif

#endif
