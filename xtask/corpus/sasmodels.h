// The macros that sasmodels generates around a model, for one of its three kernels.
// ALL lists the model's parameters as elements of P, and SIZES those that its volume depends on.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define FLOAT_SIZE 8
#define KERNEL_NAME intensity
#define PROJECTION 1
#define P local_values.table.p
#define NUM_VALUES (NUM_PARS + 2 + (NUM_MAGNETIC ? 4 + 3 * NUM_MAGNETIC : 0))
#define TRANSLATION_VARS(table)

#if ANGLES == 3
#define PARAMETER_TABLE double p[NUM_PARS - 3], theta, phi, psi;
#elif ANGLES == 2
#define PARAMETER_TABLE double p[NUM_PARS - 2], theta, phi;
#else
#define PARAMETER_TABLE double p[NUM_PARS];
#endif

#ifdef CONDITION
#define VALID(table) (CONDITION)
#else
#define VALID(table) 1
#endif

#ifndef SIZES
#define CALL_VOLUME(form, shell, table) form = shell = 1.0
#elif defined(HOLLOW)
#define CALL_VOLUME(form, shell, table) form = form_volume(SIZES), shell = shell_volume(SIZES)
#else
#define CALL_VOLUME(form, shell, table) form = shell = form_volume(SIZES)
#endif

#ifdef RADIUS
#define CALL_RADIUS_EFFECTIVE(mode, table) radius_effective(mode, SIZES)
#else
#define CALL_RADIUS_EFFECTIVE(mode, table) 0.0
#endif

#if DIMENSIONS == 1 && defined(AMPLITUDE)
#define CALL_FQ(q, f1, f2, table) Fq(q, &f1, &f2, ALL)
#elif DIMENSIONS == 1
#define CALL_IQ(q, table) Iq(q, ALL)
#elif ANGLES == 3
#define CALL_IQ_ABC(qa, qb, qc, table) Iqabc(qa, qb, qc, ALL)
#elif ANGLES == 2
#define CALL_IQ_AC(qa, qc, table) Iqac(qa, qc, ALL)
#elif defined(AMPLITUDE)
#define CALL_FQ_A(q, f1, f2, table) (Fq(q, &f1, &f2, ALL), f2)
#else
#define CALL_IQ_A(q, table) Iq(q, ALL)
#endif
