# Writes glue.s, the assembly that leads from a binary's symbols to the chosen variant. Its tables
# have the layout of the structs in start_up.cpp.

function(emit text)
  file(APPEND glue.s "${text}\n")
endfunction()

function(begin_glue)
  file(WRITE glue.s [[
  # The stack need not be executable.
  .section .note.GNU-stack, "", @progbits
  # This code is fit for indirect branch tracking and for shadow stacks.
  .section .note.gnu.property, "a", @note
  .balign 8
  .long 4, 16, 5
  .asciz "GNU"
  .long 0xc0000002, 4, 3, 0
  # The choice comes before every static initialiser.
  .section .init_array.00000, "aw"
  .balign 8
  .quad ndfuse_start_up_choose
]])
  foreach(variant IN LISTS instruction_sets)
    emit("
  .section .data.rel.ro.copies.${variant}, \"aw\"
  .balign 8
.Lcopies.${variant}:")
  endforeach()
endfunction()

# An entry point changes no register, since a caller may know which ones its callee leaves alone.
function(add_entry_point name binding)
  set(jumps "")
  foreach(variant IN LISTS variants)
    list(FIND instruction_sets ${variant} rank)
    if(rank GREATER 0)
      string(PREPEND jumps "  cmpb $${rank}, ndfuse_start_up_choice(%rip)\n  je ${name}.${variant}\n")
    endif()
  endforeach()
  emit("
  .section .text.${name}, \"ax\"
  .${binding} ${name}
  .type ${name}, @function
${name}:
  .cfi_startproc
  endbr64
${jumps}  jmp ${name}.baseline
  .cfi_endproc
  .size ${name}, . - ${name}")
endfunction()

function(add_copy variant name size)
  emit("
  .section .data.rel.ro.copies.${variant}
  .quad ${name}, ${name}.${variant}, ${size}")
endfunction()

# Defines a variable that starts as zeros in the way that GCC does, so that the loader gives all the
# libraries of a process one instance. `flags` are those of its section.
function(add_unique_variable name size alignment flags)
  set(section ".bss.${name}, \"awG\"")
  if(flags MATCHES "THREAD_LOCAL")
    set(section ".tbss.${name}, \"awTG\"")
  endif()
  emit("
  .section ${section}, @nobits, ${name}, comdat
  .balign ${alignment}
  .weak ${name}
  .type ${name}, @gnu_unique_object
  .size ${name}, ${size}
${name}:
  .zero ${size}")
endfunction()

# Adds an entry to `section`, which calls the chosen variant's functions for that section. `rows`
# has their address and their number for each instruction set.
function(add_function_array section rows)
  set(caller ndfuse_start_up_initialise)
  if(section MATCHES "fini")
    set(caller ndfuse_start_up_finalise)
  endif()
  list(JOIN rows "\n  .quad " rows)
  emit("
  .section .data.rel.ro, \"aw\"
  .balign 8
.Lfunctions${section}:
  .quad ${rows}
  .text
.Lcall${section}:
  endbr64
  lea .Lfunctions${section}(%rip), %rcx
  jmp ${caller}
  .section ${section}, \"aw\"
  .balign 8
  .quad .Lcall${section}")
endfunction()

# Writes the table of instruction sets. It and its lists end with a null pointer.
function(end_glue)
  set(rows "")
  foreach(variant IN LISTS instruction_sets)
    set(strings ".Lname.${variant}: .asciz \"${variant}\"\n")
    set(pointers "")
    foreach(feature IN LISTS features_of_${variant})
      string(APPEND strings ".Lfeature.${feature}: .asciz \"${feature}\"\n")
      string(APPEND pointers ".Lfeature.${feature}, ")
    endforeach()
    emit("
  .section .rodata
${strings}
  .section .data.rel.ro, \"aw\"
  .balign 8
.Lfeatures.${variant}:
  .quad ${pointers}0
  .section .data.rel.ro.copies.${variant}
  .quad 0, 0, 0")
    set(is_built 0)
    if(variant IN_LIST variants)
      set(is_built 1)
    endif()
    string(APPEND rows
           "  .quad .Lname.${variant}, .Lfeatures.${variant}, .Lcopies.${variant}, ${is_built}\n")
  endforeach()
  emit("
  .section .data.rel.ro
  .global ndfuse_start_up_sets
ndfuse_start_up_sets:
${rows}  .quad 0, 0, 0, 0")
endfunction()
