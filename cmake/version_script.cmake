# Writes the linker's version script for libbora. BoraExports.cmake runs it, and sets these:
#
#   OBJECTS          the library's object files
#   USERS            the object files whose use of internals is to be served; if there are none, any use is
#   INCLUDE_FOLDERS  where the public headers are
#   PUBLIC_NODE, PRIVATE_NODE, OUTPUT, NM
cmake_minimum_required(VERSION 3.25)

# The start of a mangled name in the namespace `bora`: also of a type's tables, a thunk or a function's static.
set(in_bora "^_Z(Thn[0-9]+_)?[A-Z]*4bora")

# Each as "NAME|VALUE|CLASS|TYPE|SIZE|LINE|SECTION".
function(read_symbols out)
  execute_process(COMMAND ${NM} --format=sysv --extern-only --no-sort ${ARGN}
    OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE " " "" text "${text}")
  string(REPLACE "\n" ";" symbols "${text}")
  list(FILTER symbols INCLUDE REGEX "^_Z")
  set(${out} "${symbols}" PARENT_SCOPE)
endfunction()

# The names of those in the list `symbols` that match.
function(names_matching out symbols regex)
  set(names "${${symbols}}")
  list(FILTER names INCLUDE REGEX "${regex}")
  list(TRANSFORM names REPLACE "\\|.*" "")
  list(REMOVE_DUPLICATES names)
  set(${out} "${names}" PARENT_SCOPE)
endfunction()

# Of the classes that the public headers declare and never define, such as `FileSpout::Task`: "4Task|8Settings".
function(opaque_classes out)
  list(TRANSFORM INCLUDE_FOLDERS APPEND /*.hpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE headers ${patterns})
  set(text "")
  foreach(header IN LISTS headers)
    file(READ ${header} content)
    string(APPEND text "${content}")
  endforeach()
  string(REPLACE ";" "@" text "${text}")
  string(REGEX MATCHALL "(class|struct) [A-Za-z]+@" declared "${text}")
  list(TRANSFORM declared REPLACE "^[a-z]+ (.*)@" "\\1")
  list(REMOVE_DUPLICATES declared)
  set(mangled 8internal)
  foreach(name IN LISTS declared)
    if(NOT text MATCHES "(class|struct) ${name} (final )?[:{]")
      string(LENGTH ${name} length)
      string(APPEND mangled "|${length}${name}")
    endif()
  endforeach()
  set(${out} "${mangled}" PARENT_SCOPE)
endfunction()

read_symbols(defined --defined-only ${OBJECTS})

# Inline functions and templates are weak, and their users have copies. So only data of that kind is public.
names_matching(public defined "${in_bora}[^|]*\\|[^|]*\\|[TDBRVu]\\|")
opaque_classes(opaque)
list(FILTER public EXCLUDE REGEX "${in_bora}(6detail)?([0-9]+[A-Za-z]+)?(${opaque})")
# Nor is a type within a function, or a template for an internal type, such as its `Codec`.
list(FILTER public EXCLUDE REGEX "^_ZT[ISV]Z|${in_bora}(6detail)?[0-9]+[A-Za-z]+I[NS].*8internal")

# A variable that a header defines, whoever wrote that, must stay one object in the process.
set(shared_variable "\\|[Vu]\\|.*\\|\\.(t?bss|t?data|data\\.rel|data\\.rel\\.local)\\._Z")
names_matching(private defined "${in_bora}|${shared_variable}")
list(REMOVE_ITEM private ${public})

if(USERS)
  read_symbols(mentioned ${USERS})
  names_matching(used mentioned "${in_bora}[^|]*\\|[^|]*\\|[UVuw]\\||${shared_variable}")
  set(unused "${private}")
  list(REMOVE_ITEM unused ${used})
  list(REMOVE_ITEM private ${unused})
endif()

list(JOIN public ";\n  " public)
list(JOIN private ";\n  " private)
file(WRITE ${OUTPUT} "${PUBLIC_NODE} {\n  ${public};\n};\n${PRIVATE_NODE} {\nglobal:\n  ${private};\nlocal:\n  *;\n};\n")
