/* Stands in for the standard headers in users' kernels. */
#ifndef RP_KERNELS_INTEGERS_CUH
#define RP_KERNELS_INTEGERS_CUH

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t, uintptr_t;

#endif
