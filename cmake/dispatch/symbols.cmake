# Decides which symbols the variants share and which each keeps to itself, and writes the options
# that make objcopy do so. docs/internals/dispatch.md gives the reason for each rule.

# Reads VARIANT.o. It adds to the lists `symbols` and `function_arrays`, and sets:
#   definers.SYMBOL          the variants that define a global symbol
#   VARIANT.symbol.SYMBOL    its binding, visibility, section, offset in that section, and size
#   VARIANT.section.SECTION  a section's flags, size, offset in the file, and alignment
# It does not use readelf, which cuts long section names short.
macro(read_object variant)
  run(${NDFUSE_OBJDUMP} --section-headers --syms ${variant}.o OUTPUT_FILE ${variant}.listing)
  set(hex "[0-9a-f]+")

  # As in:  3 .data.x  00000004  0000000000000000  0000000000000000  00000040  2**2  CONTENTS, ALLOC
  set(pattern "^ *[0-9]+ ([^ ]+) +(${hex}) +${hex} +${hex} +(${hex}) +2[*][*]([0-9]+) +(.*ALLOC.*)")
  # The flags come on a line of their own.
  file(STRINGS ${variant}.listing lines REGEX " 2[*][*][0-9]+$|^ +[A-Z]" ENCODING UTF-8)
  string(REGEX REPLACE "; +([A-Z])" " \\1" lines "${lines}")
  list(FILTER lines INCLUDE REGEX "[*].*ALLOC")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "${pattern}" match "${line}")
    set(section ${CMAKE_MATCH_1})
    math(EXPR alignment "1 << ${CMAKE_MATCH_4}")
    set(${variant}.section.${section} "${CMAKE_MATCH_5};0x${CMAKE_MATCH_2};0x${CMAKE_MATCH_3};${alignment}")
    if(section MATCHES "^[.](preinit|init|fini)_array")
      list(APPEND function_arrays ${section})
    elseif(section MATCHES "^([.][cd]tors.*|[A-Za-z][A-Za-z0-9_]*)$" AND NOT section STREQUAL "asan_globals")
      refuse("a section named ${section}, whose entries would be there once for each variant")
    endif()
  endforeach()

  # As in:  0000000000000000  w    O .data.x<tab>0000000000000004 .hidden x
  set(pattern "^(${hex}) (g | w|u )..(.).. ([^\t]+)\t(${hex}) +([.][a-z]+ )?([^ ]+)$")
  file(STRINGS ${variant}.listing lines REGEX "^${hex} (g | w|u )..... [^*]" ENCODING UTF-8)
  set(names "")
  foreach(line IN LISTS lines)
    if(NOT line MATCHES "${pattern}")
      refuse("a symbol that it cannot read (${line})")
    endif()
    set(name ${CMAKE_MATCH_7})
    if(CMAKE_MATCH_3 STREQUAL "i")
      refuse("the function ${name}, which has a dispatch of its own, as from target_clones")
    endif()
    set(binding weak)
    if(CMAKE_MATCH_2 STREQUAL "g ")
      set(binding global)
    endif()
    set(visibility hidden)
    if("${CMAKE_MATCH_6}" STREQUAL "")
      set(visibility default)
    endif()
    set(${variant}.symbol.${name} ${binding} ${visibility} ${CMAKE_MATCH_4} 0x${CMAKE_MATCH_1}
                                  0x${CMAKE_MATCH_5})
    list(APPEND definers.${name} ${variant})
    string(APPEND names "${name};")
  endforeach()
  list(APPEND symbols ${names})
endmacro()

function(refuse what)
  message(FATAL_ERROR "ndfuse_dispatch: ${target} has ${what}. Leave that file out of SOURCES")
endfunction()

# Sets a variable for each fact about a variant's definition of a symbol.
macro(look_up variant name)
  list(GET ${variant}.symbol.${name} 0 binding)
  list(GET ${variant}.symbol.${name} 1 visibility)
  list(GET ${variant}.symbol.${name} 2 section)
  list(GET ${variant}.symbol.${name} 3 offset)
  list(GET ${variant}.symbol.${name} 4 size)
  list(GET ${variant}.section.${section} 0 flags)
  list(GET ${variant}.section.${section} 3 section_alignment)
  math(EXPR size ${size})
endmacro()

function(edit variant option)
  file(APPEND ${variant}.edits "${option}\n")
endfunction()

# Gives a variant's definition the second name NAME.VARIANT, by which the glue reaches it.
function(add_alias variant name kind)
  look_up(${variant} ${name})
  edit(${variant} "--add-symbol=${name}.${variant}=${section}:${offset},global,${kind}")
endfunction()

function(place_symbol name)
  list(GET definers.${name} 0 first)
  look_up(${first} ${name})
  if(flags MATCHES "CODE")
    place_function(${name})
  else()
    place_variable(${name})
  endif()
endfunction()

# A function that every variant has gets an entry point, which jumps to the chosen one's. A wide
# variant calls its own inline functions directly, so no copy from elsewhere can replace them.
function(place_function name)
  set(is_everywhere FALSE)
  if("${definers.${name}}" STREQUAL "${variants}")
    set(is_everywhere TRUE)
    look_up(baseline ${name})
    add_entry_point(${name} ${binding})
  endif()
  foreach(variant IN LISTS definers.${name})
    if(is_everywhere)
      add_alias(${variant} ${name} function)
    endif()
    if(is_everywhere AND (binding STREQUAL "global" OR variant STREQUAL "baseline"))
      edit(${variant} --weaken-symbol=${name})
    else()
      edit(${variant} --localize-symbol=${name})
    endif()
  endforeach()
endfunction()

# Compares the variants' definitions of a variable. Sets `has_one_size`, `has_one_value`,
# `has_pointers`, `is_zero` and `alignment`, which is the largest.
function(compare_definitions name)
  set(sizes "")
  set(values "")
  set(has_pointers FALSE)
  set(alignment 1)
  foreach(variant IN LISTS definers.${name})
    look_up(${variant} ${name})
    set(value zero)
    if(flags MATCHES "CONTENTS" AND size GREATER 0)
      list(GET ${variant}.section.${section} 2 start)
      math(EXPR start "${start} + ${offset}")
      file(READ ${variant}.o bytes OFFSET ${start} LIMIT ${size} HEX)
      string(SHA1 value "${bytes}")
    endif()
    list(APPEND sizes ${size})
    list(APPEND values ${size}.${value})
    if(flags MATCHES "RELOC")
      set(has_pointers TRUE)
    endif()
    if(section_alignment GREATER alignment)
      set(alignment ${section_alignment})
    endif()
  endforeach()

  list(REMOVE_DUPLICATES sizes)
  list(REMOVE_DUPLICATES values)
  string(COMPARE EQUAL "${sizes}" ${size} has_one_size)
  string(COMPARE EQUAL "${values}" ${size}.${value} has_one_value)
  string(COMPARE EQUAL "${values}" ${size}.zero is_zero)
  foreach(result has_one_size has_one_value has_pointers is_zero alignment)
    set(${result} ${${result}} PARENT_SCOPE)
  endforeach()
endfunction()

# Sets `rule` for a variable, to one of:
#   private  each variant has its own
#   shared   there is one, which the narrowest variant defines
#   copied   the same, but the chosen variant's initial value is copied into it at start-up
#   split    the wide variants have their own, and other code uses the baseline's
#   unique   there is one in the whole process, which the glue defines
function(choose_rule name)
  list(GET definers.${name} 0 first)
  look_up(${first} ${name})
  compare_definitions(${name})
  string(COMPARE EQUAL "${definers.${name}}" "${variants}" is_everywhere)

  if(name MATCHES "^_ZT[IS]")  # A type's identity, which points to no code.
    set(rule shared)
  elseif(NOT has_one_size OR (NOT is_everywhere AND (has_pointers OR binding STREQUAL "global")))
    set(rule private)
  elseif(name MATCHES "^_ZT[VTC]")  # A virtual table.
    set(rule split)
  elseif(binding STREQUAL "global" AND (has_pointers OR NOT has_one_value))
    set(rule copied)
    if(flags MATCHES "THREAD_LOCAL")
      set(rule private)  # Each thread would need the copy.
    endif()
  elseif(NOT has_one_value)
    set(rule private)
  elseif(has_pointers AND section MATCHES "^\\.(rodata|data\\.rel\\.ro)")
    set(rule split)
  elseif(name MATCHES "^_Z(GV)?N6ndfuse" AND is_zero AND binding STREQUAL "weak"
         AND visibility STREQUAL "default" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(rule unique)
  else()
    set(rule shared)
  endif()

  # A guard says whether a variable has been initialised, and so must be shared just as widely.
  string(REGEX REPLACE "^_ZGV" _Z guarded ${name})
  if(NOT guarded STREQUAL name AND DEFINED definers.${guarded})
    choose_rule(${guarded})
    if(NOT rule MATCHES "private|split|unique")
      set(rule shared)
    endif()
  endif()
  set(rule ${rule} PARENT_SCOPE)
endfunction()

function(place_variable name)
  choose_rule(${name})
  compare_definitions(${name})
  list(GET definers.${name} 0 first)
  look_up(${first} ${name})
  if(rule STREQUAL "unique")
    add_unique_variable(${name} ${size} ${alignment} "${flags}")
    return()
  endif()

  foreach(variant IN LISTS definers.${name})
    if(rule STREQUAL "private" OR (rule STREQUAL "split" AND NOT variant STREQUAL "baseline"))
      edit(${variant} --localize-symbol=${name})
    elseif(NOT variant STREQUAL first)
      edit(${variant} --weaken-symbol=${name})
      if(rule STREQUAL "copied")
        add_alias(${variant} ${name} object)
        add_copy(${variant} ${name} ${size})
      endif()
    else()
      # A wide variant may count on more alignment than this one asked for.
      if(section_alignment LESS alignment)
        edit(${variant} --set-section-alignment=${section}=${alignment})
      endif()
      if(rule STREQUAL "copied" AND section MATCHES "^\\.(rodata|data\\.rel\\.ro)")
        edit(${variant} --rename-section=${section}=.data.${name},alloc,load,data,contents)
      endif()
    endif()
  endforeach()
endfunction()

# Turns a section such as .init_array, whose functions the loader would call, into plain data. The
# glue takes its place, and calls the functions of the chosen variant alone.
function(place_function_array section)
  set(rows "")
  foreach(variant IN LISTS instruction_sets)
    if(NOT DEFINED ${variant}.section.${section})
      list(APPEND rows "0, 0")
      continue()
    endif()
    list(GET ${variant}.section.${section} 1 size)
    set(first functions${section}.${variant})
    list(APPEND rows "${first}, ${size} / 8")
    # With other flags than it had, the section also loses its special type.
    edit(${variant} --rename-section=${section}=.data.rel.ro.${first},alloc,load,contents)
    edit(${variant} --add-symbol=${first}=.data.rel.ro.${first}:0,global,object)
  endforeach()
  add_function_array(${section} "${rows}")
endfunction()
