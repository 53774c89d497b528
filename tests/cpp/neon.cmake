# Fails unless LIBRARY's busiest loops multiply and add pairs of doubles in NEON's registers.
execute_process(COMMAND ${OBJDUMP} --disassemble --demangle --no-show-raw-insn ${LIBRARY}
  OUTPUT_VARIABLE code COMMAND_ERROR_IS_FATAL ANY)

foreach(name Eigen::internal::gebp_kernel quadrabo::FourierFeatures::evaluate
    quadrabo::Weights::update quadrabo::Likelihood::fill quadrabo::Gram::pairs)
  # A function starts with its address and its name, and ends with an empty line.
  string(REGEX MATCHALL "\n[0-9a-f]+ <${name}[(<][^\n]*(\n[^\n]+)*" functions "${code}")
  string(REGEX MATCHALL "fml[as]\tv[0-9]+\\.2d" found "${functions}")
  list(LENGTH found count)
  message(STATUS "${name} has ${count} vector multiply-adds")
  if(count EQUAL 0)
    message(SEND_ERROR "${name} does not use NEON")
  endif()
endforeach()
