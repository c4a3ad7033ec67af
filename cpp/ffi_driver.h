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
/* Puts the source form of a C++ symbol, and any other name as it is. */
void scratch_demangle_symbol(scratch_text symbol, scratch_sink name);
/* Returns false, and puts the cause, if `layout` is not a data layout. */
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
/* Runs a pipeline written as for `opt -passes`. `machine` may be null. Returns false if it does not parse. */
bool scratch_run_pipeline(LLVMModuleRef module, LLVMTargetMachineRef machine, scratch_text pipeline,
                          scratch_hooks hooks, scratch_sink error);
/* Returns false if the back end cannot write that kind of file. */
bool scratch_generate_code(LLVMModuleRef module, LLVMTargetMachineRef machine, bool object, scratch_sink output);
