// CUDA's half types have HIP's names.
#pragma once

#include <cuda_fp16.h>
