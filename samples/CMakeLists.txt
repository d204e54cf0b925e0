# A project of its own, which uses the installed library: cmake -S samples -B DIR -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.18)
project(rigpipe_samples C)
find_package(rigpipe 1.0 REQUIRED)

add_executable(means means.c)
target_link_libraries(means PRIVATE rigpipe::rigpipe)

add_executable(means_static EXCLUDE_FROM_ALL means.c)
target_link_libraries(means_static PRIVATE rigpipe::static)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(peaks peaks.cu)
  target_link_libraries(peaks PRIVATE rigpipe::rigpipe)
endif()
