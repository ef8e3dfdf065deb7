// Making an mjModel: from MJB bytes, or from XML with every file supplied by Go.

#define _GNU_SOURCE
#define SHIM_INTERNAL
#include "shim.h"

#include <sys/mman.h>

#include "_cgo_export.h"

static _Thread_local int loading_model;

// MuJoCo's own allocator, but a large model asks for huge pages: filling
// small ones is most of the time that it takes to load.
void* shim_allocate(size_t size) {
  enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };
  size_t unit = loading_model && size > 2 * HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
  void* memory = size ? aligned_alloc(unit, (size + unit - 1) / unit * unit) : NULL;
#ifdef MADV_HUGEPAGE
  if (memory && unit == HUGE_PAGE) madvise(memory, size / unit * unit, MADV_HUGEPAGE);
#endif
  return memory;
}

static int any_nonzero(const mjtNum* values, mjtSize count) {
  for (mjtSize i = 0; i < count; i++) {
    if (values[i] != 0) return 1;
  }
  return 0;
}

static mjModel* load_model(const void* mjb, int size, char* message) {
  SHIM_TRAP(message, NULL);
  mjModel* m = mj_loadModelBuffer(mjb, size);
  // MJB does not store this flag.
  if (m) {
    m->flg_adhesion = any_nonzero(m->geom_adhesion, m->ngeom) || any_nonzero(m->pair_adhesion, m->npair);
  }
  shim_untrap(SHIM_OK);
  return m;
}

mjModel* shim_load_model(const void* mjb, int size, char* message) {
  loading_model = 1;
  mjModel* m = load_model(mjb, size, message);
  loading_model = 0;
  return m;
}

typedef struct {
  void* bytes;
  int size;
} OpenFile;

static int open_file(mjResource* resource) {
  int size = 0;
  void* bytes = readModelFile(resource->name, &size);
  if (!bytes) return 0;
  OpenFile* file = malloc(sizeof(OpenFile));
  *file = (OpenFile){bytes, size};
  resource->data = file;
  return 1;
}

static int read_file(mjResource* resource, const void** buffer) {
  OpenFile* file = resource->data;
  *buffer = file->bytes;
  return file->size;
}

static void close_file(mjResource* resource) {
  OpenFile* file = resource->data;
  if (file) free(file->bytes);
  free(file);
  resource->data = NULL;
}

static int accept_mount(mjResource* resource) { return 1; }

mjModel* shim_compile(const char* path, char** mounts, int nmounts, char* message) {
  static const mjpResourceProvider provider = {
      .open = open_file, .read = read_file, .close = close_file, .mount = accept_mount};
  SHIM_TRAP(message, NULL);
  // The asset cache goes by name and time, and would hide a file from the capture.
  mj_setCacheCapacity(mj_getCache(), 0);
  mjVFS vfs;
  mj_defaultVFS(&vfs);
  for (int i = 0; i < nmounts; i++) mj_mountVFS(&vfs, mounts[i], &provider);
  mjModel* m = mj_loadXML(path, &vfs, message, SHIM_MESSAGE_BYTES);
  mj_deleteVFS(&vfs);
  shim_untrap(SHIM_OK);
  return m;
}
