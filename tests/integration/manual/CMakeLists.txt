include(blocks.cmake)
ndfuse_add_manual(cpp)
