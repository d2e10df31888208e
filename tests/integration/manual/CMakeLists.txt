include(blocks.cmake)
ndfuse_add_manual(cpp tests/integration/manual/wrong.md)
set_tests_properties(
  "manual: tests/integration/manual/wrong.md"
  PROPERTIES PASS_REGULAR_EXPRESSION "wrong.md:4: but it prints: .0 1 2.*states 2 results, and 1 were")
