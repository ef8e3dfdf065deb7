// Process-wide set-up: the log handler that traps MuJoCo's errors, and plugins.

#define _GNU_SOURCE
#define SHIM_INTERNAL
#include "shim.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static _Thread_local jmp_buf* trap_target;
static _Thread_local char* trap_message;

void shim_arm(jmp_buf* target, char* message) {
  trap_target = target;
  trap_message = message;
  message[0] = 0;
}

int shim_untrap(int status) {
  trap_target = NULL;
  trap_message = NULL;
  return status;
}

// MuJoCo's own handler prints to stdout, writes a file and exits. This one keeps
// the last message for the caller. It must not return from an error.
static void handle_log(const mjLogMessage* log) {
  if (log->level < mjLOG_WARNING) return;
  if (trap_message) snprintf(trap_message, SHIM_MESSAGE_BYTES, "%s", log->subject);
  if (log->level < mjLOG_ERROR) return;
  jmp_buf* target = trap_target;
  if (!target) {
    fprintf(stderr, "MuJoCo error outside a trap: %s\n", log->subject);
    abort();
  }
  shim_untrap(SHIM_FATAL);
  _longjmp(*target, 1);
}

void shim_init(void) {
  mju_setLogHandler(handle_log);
  mju_user_malloc = shim_allocate;
#ifdef __GLIBC__
  // Otherwise glibc soon takes mjData arenas from its per-thread heaps, which keep the memory.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

const char* shim_library_path(void) {
  // A string that lives in the library: a function's address could be our own stub for it.
  Dl_info info;
  return dladdr(mj_versionString(), &info) ? info.dli_fname : "";
}

int shim_load_plugin(const char* path, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mj_loadPluginLibrary(path);
  return shim_untrap(SHIM_OK);
}

mjtNum shim_libm_sample(mjtNum x, int function) {
  switch (function) {
    case 0: return sin(x);
    case 1: return cos(x);
    case 2: return exp(x);
    case 3: return log(x);
    case 4: return pow(x, 1.7);
    default: return atan2(x, 1.3);
  }
}
