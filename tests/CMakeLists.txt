find_package(Catch2 2 REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
include(Catch)

# Test code need not be fast, and takes several times as long to compile at higher levels.
add_compile_options(-O1)
set(CMAKE_UNITY_BUILD ON)

# Apart from the rest, so that the tests of cluster/ need no node.
add_library(test_processes STATIC support/client.cc support/etcd_server.cc support/process.cc)
target_link_libraries(test_processes PUBLIC ridge_protocol Catch2::Catch2 PkgConfig::hiredis)
ridge_unite_folders(test_processes)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
list(FILTER support_sources EXCLUDE REGEX "/(main|client|etcd_server|process)\\.cc$")
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC test_processes ridge_proxy ridge_node)
ridge_unite_folders(test_support)
# These use Catch2, which ridge_sim does not link.
set_source_files_properties(support/backed_keyspace.cc support/test_store.cc
                            PROPERTIES UNITY_GROUP keyspace)

add_library(test_main OBJECT support/main.cc)
target_link_libraries(test_main PUBLIC Catch2::Catch2)

# One program per folder of tests. The remaining arguments are the libraries it tests.
function(ridge_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*_test.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE test_main ${ARGN})
  ridge_unite_folders(${name}_test)
  # Each case is an entry of its own. Catch2 v2 cannot skip one, so the case prints the word.
  catch_discover_tests(${name}_test TEST_PREFIX "${name}: "
                       PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

ridge_tests(base ridge_base)
ridge_tests(protocol ridge_protocol)
target_compile_definitions(protocol_test PRIVATE RIDGE_DOCS="${PROJECT_SOURCE_DIR}/docs")
ridge_tests(cluster ridge_cluster test_processes)
ridge_tests(node test_support)
ridge_tests(commands test_support)
add_test(NAME "commands: all of them again, with every key cold" COMMAND commands_test)
set_tests_properties("commands: all of them again, with every key cold"
                     PROPERTIES TIMEOUT 900 COST 1000 ENVIRONMENT RIDGE_TEST_COLD=1)
ridge_tests(simulation test_support)
target_sources(simulation_test PRIVATE simulation/model.cc)
file(GLOB chaos_sources CONFIGURE_DEPENDS chaos/*.cc)
list(FILTER chaos_sources EXCLUDE REGEX "(/main|_test)\\.cc$")
add_library(chaos STATIC ${chaos_sources})
target_link_libraries(chaos PUBLIC test_support)
ridge_unite_folders(chaos)
add_executable(ridge_sim chaos/main.cc)
target_link_libraries(ridge_sim PRIVATE chaos)
ridge_tests(chaos chaos)
file(GLOB difference_sources CONFIGURE_DEPENDS difference/*.cc)
list(FILTER difference_sources EXCLUDE REGEX "(/main|/catch_runtime|_test)\\.cc$")
add_library(difference STATIC ${difference_sources})
target_link_libraries(difference PUBLIC test_processes)
ridge_unite_folders(difference)
add_executable(ridge_diff difference/main.cc difference/catch_runtime.cc)
target_link_libraries(ridge_diff PRIVATE difference)
set_target_properties(ridge_diff PROPERTIES UNITY_BUILD OFF)
ridge_tests(difference difference)
ridge_tests(system test_support ridge_cli)

target_compile_definitions(test_processes PRIVATE RIDGE_PROGRAM="$<TARGET_FILE:ridge>")
add_dependencies(system_test ridge)
add_dependencies(difference_test ridge)
add_dependencies(ridge_diff ridge)
