/* syris names its types by the precision that it is set to. */
#define VECTOR(lanes) __attribute__((ext_vector_type(lanes)))
typedef REAL vfloat;
typedef REAL vfloat2 VECTOR(2);
typedef REAL vfloat3 VECTOR(3);
typedef REAL vfloat4 VECTOR(4);
typedef REAL vfloat8 VECTOR(8);
typedef REAL vfloat16 VECTOR(16);
