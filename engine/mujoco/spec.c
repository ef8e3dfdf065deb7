#define SHIM_INTERNAL
#include "spec.h"

#include <mujoco/mjxmacro.h>
#include <stdio.h>
#include <string.h>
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

// The next three functions run in the compiler's process, which ends soon: an error may leak their mjData.

int shim_set_const(mjModel* m, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mjData* d = mj_makeData(m);
  mj_setConst(m, d);
  mj_deleteData(d);
  return shim_untrap(SHIM_OK);
}

// Returns the poses and contacts of a keyframe, or of the model's start for -1.
mjData* shim_start(const mjModel* m, int keyframe, char* message) {
  SHIM_TRAP(message, NULL);
  mjData* d = mj_makeData(m);
  mj_resetDataKeyframe(m, d, keyframe);
  mj_forward(m, d);
  shim_untrap(SHIM_OK);
  return d;
}

// Steps from the start at the velocity qvel, and returns the last velocity in it. Gravity, contacts
// and all that clamps a force are off, so that only springs, servos and the integrator are left.
int shim_coast(const mjModel* m, mjtNum timestep, int nsteps, mjtNum* qvel, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mjModel bare = *m;
  bare.opt.timestep = timestep;
  bare.opt.enableflags &= ~mjENBL_SLEEP;
  bare.opt.disableflags |= mjDSBL_GRAVITY | mjDSBL_CONTACT | mjDSBL_LIMIT | mjDSBL_FRICTIONLOSS | mjDSBL_AUTORESET;
  mjtBool* unlimited = calloc(m->nactuator + m->njnt + 1, sizeof(mjtBool));
  bare.actuator_forcelimited = bare.jnt_actfrclimited = unlimited;
  mjData* d = mj_makeData(m);
  mju_copy(d->qvel, qvel, m->nv);
  for (int i = 0; i < nsteps; i++) mj_step(&bare, d);
  mju_copy(qvel, d->qvel, m->nv);
  mj_deleteData(d);
  free(unlimited);
  return shim_untrap(SHIM_OK);
}

static int is_label(const char* field) { return strstr(field, "name") || strstr(field, "path"); }

// Compares the options and every array, but for those that hold or index names and paths.
int shim_same_physics(const mjModel* m, const mjModel* other) {
#define X(size) \
  if (m->size != other->size && !is_label(#size) && strcmp(#size, "nbuffer") != 0) return 0;
  MJMODEL_SIZES
#undef X
  MJMODEL_POINTERS_PREAMBLE(m)
#define X(type, name, rows, columns) \
  if (!is_label(#name) && m->rows && memcmp(m->name, other->name, sizeof(type) * m->rows * (columns)) != 0) return 0;
  MJMODEL_POINTERS
#undef X
  return memcmp(&m->opt, &other->opt, sizeof(mjOption)) == 0;
}
