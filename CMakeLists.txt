cmake_minimum_required(VERSION 3.25)
project(ridge VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(RIDGE_SANITIZE "" CACHE STRING "Value for -fsanitize=; replaces jemalloc when set")
option(RIDGE_LTO "Optimise the program across files" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)
add_compile_options(-Wno-subobject-linkage)  # GCC takes files that are united for headers.
if(RIDGE_SANITIZE)
  add_compile_options(-fsanitize=${RIDGE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RIDGE_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(FastFloat REQUIRED)
find_package(CLI11 REQUIRED)
foreach(library libuv jemalloc libcurl liblz4 rocksdb libxxhash)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

# Where UNITY_BUILD is on, compiles each folder of `target` as one file, since headers take most of
# the time. So names in anonymous namespaces must differ within a folder.
function(ridge_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# One library per folder. The remaining arguments are what it may depend on.
function(ridge_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(ridge_${name} STATIC ${sources})
  target_include_directories(ridge_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(ridge_${name} PUBLIC ${ARGN})
  ridge_unite_folders(ridge_${name})
  set_target_properties(ridge_${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${RIDGE_LTO})
endfunction()

ridge_folder(base Threads::Threads PkgConfig::libuv PkgConfig::libxxhash fmt::fmt spdlog::spdlog
             absl::any_invocable absl::btree absl::flat_hash_map absl::flat_hash_set absl::statusor)
ridge_folder(protocol ridge_base FastFloat::fast_float)
ridge_folder(cluster ridge_protocol nlohmann_json::nlohmann_json absl::strings PkgConfig::libcurl
             PkgConfig::liblz4)
ridge_folder(proxy ridge_cluster)
ridge_folder(node ridge_cluster PkgConfig::liblz4 PkgConfig::rocksdb)
ridge_folder(cli ridge_proxy ridge_node CLI11::CLI11)
set_source_files_properties(base/version.cc PROPERTIES
                            COMPILE_DEFINITIONS RIDGE_VERSION="${PROJECT_VERSION}")

add_executable(ridge cli/main.cc)
target_link_libraries(ridge PRIVATE ridge_cli)
set_target_properties(ridge PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${RIDGE_LTO})
if(NOT RIDGE_SANITIZE)
  target_compile_definitions(ridge_cli PRIVATE RIDGE_JEMALLOC)
  target_link_libraries(ridge_cli PUBLIC PkgConfig::jemalloc)
endif()

option(RIDGE_TESTS "Build the tests" ON)
if(RIDGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
