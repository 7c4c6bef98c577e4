find_package(PkgConfig REQUIRED)
pkg_check_modules(ZeroMQ REQUIRED IMPORTED_TARGET GLOBAL libzmq)
pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)

bora_cluster_module(transport
  SOURCES bundle.cpp code_store.cpp crypto.cpp draft.cpp frame.cpp link.cpp mesh.cpp message_stream.cpp rpc.cpp
    rpc_frame.cpp secret.cpp sockets.cpp
  LINKS fmt::fmt PkgConfig::ZeroMQ PkgConfig::Sodium)
