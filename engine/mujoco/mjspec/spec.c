#define SHIM_INTERNAL
#include "spec.h"

#include <stdio.h>
#ifdef __GLIBC__
#include <malloc.h>
#include <sys/sysinfo.h>
#endif

#include "_cgo_export.h"

#ifdef __GLIBC__
static int only_compiling;

// This stands in for std::thread::hardware_concurrency. MuJoCo compiles meshes on half as many threads as that
// reports, which on two cores is one, and has no setting for it. The model does not depend on their number.
unsigned _ZNSt6thread20hardware_concurrencyEv(void) { return get_nprocs() * (only_compiling ? 2 : 1); }
#endif

void shim_dedicate_process(void) {
#ifdef __GLIBC__
  only_compiling = 1;
  // Each mesh takes and frees large arrays, which would otherwise be fresh pages every time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

typedef struct {
  void* bytes;  // fetched at the first read, since MuJoCo opens most files only to see that they exist
  int size;
} OpenFile;

static int open_file(mjResource* resource) {
  if (!hasModelFile(resource->name)) return 0;
  resource->data = calloc(1, sizeof(OpenFile));
  return 1;
}

static int read_file(mjResource* resource, const void** buffer) {
  OpenFile* file = resource->data;
  if (!file->bytes) file->bytes = readModelFile(resource->name, &file->size);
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

mjVFS* shim_mount(char** mounts, int nmounts) {
  static const mjpResourceProvider provider = {
      .open = open_file, .read = read_file, .close = close_file, .mount = accept_mount};
  // The asset cache goes by name and time, and would hide a file from the capture.
  mj_setCacheCapacity(mj_getCache(), 0);
  mjVFS* vfs = malloc(sizeof(mjVFS));
  mj_defaultVFS(vfs);
  for (int i = 0; i < nmounts; i++) mj_mountVFS(vfs, mounts[i], &provider);
  return vfs;
}

void shim_unmount(mjVFS* vfs) {
  mj_deleteVFS(vfs);
  free(vfs);
}

mjSpec* shim_parse(const char* path, const mjVFS* vfs, char* message) {
  SHIM_TRAP(message, NULL);
  mjSpec* spec = mj_parseXML(path, vfs, message, SHIM_MESSAGE_BYTES);
  shim_untrap(SHIM_OK);
  return spec;
}

mjModel* shim_compile_spec(mjSpec* spec, const mjVFS* vfs, char* message) {
  SHIM_TRAP(message, NULL);
  mjModel* m = mj_compile(spec, vfs);
  if (!m) snprintf(message, SHIM_MESSAGE_BYTES, "%s", mjs_getError(spec));
  shim_untrap(SHIM_OK);
  return m;
}
