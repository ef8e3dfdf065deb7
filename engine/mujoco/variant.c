#define SHIM_INTERNAL
#include "variant.h"

#include <mujoco/mjxmacro.h>
#include <string.h>

// Exported by the library, for its compiler, but not declared in its headers.
MJAPI void mj_makeDofDofSparse(int nv, int nC, int nD, int nM, const int* dof_parentid,
                               const int* dof_simplenum, int* rownnz, int* rowadr, int* diag,
                               int* colind, int reduced, int upper, int* remaining);
MJAPI void mj_makeDofDofMaps(int nv, int nM, int nC, int nD, const int* dof_Madr,
                             const int* dof_simplenum, const int* dof_parentid, const int* D_rownnz,
                             const int* D_rowadr, const int* D_colind, const int* M_rownnz,
                             const int* M_rowadr, const int* M_colind, int* mapM2D, int* mapD2M,
                             int* mapM2M, int* M, int* scratch);

typedef struct {
  const char* name;
  size_t offset;  // of its pointer in mjModel
  size_t bytes;
} Array;

#define X(type, name, nr, nc) +1
enum { NARRAYS = 0 MJMODEL_POINTERS };
#undef X

static void list_arrays(const mjModel* m, Array* arrays) {
  MJMODEL_POINTERS_PREAMBLE(m)
#define X(type, name, nr, nc) *arrays++ = (Array){#name, offsetof(mjModel, name), sizeof(type) * m->nr * (nc)};
  MJMODEL_POINTERS
#undef X
}

static void** pointer_to(const mjModel* m, const Array* array) { return (void**)((char*)m + array->offset); }

// These arrays are most of a model's size, and mj_setConst writes to none of them.
static int is_bulk(const Array* array) {
  static const char* const prefixes[] = {"mesh_", "skin_", "hfield_", "tex_", "bvh_", "oct_"};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
    if (!strncmp(array->name, prefixes[i], strlen(prefixes[i]))) return 1;
  }
  return 0;
}

mjModel* shim_open_variant(const mjModel* base) {
  mjModel* variant = memcpy(malloc(sizeof *base), base, sizeof *base);
  Array arrays[NARRAYS];
  list_arrays(base, arrays);
  for (const Array* array = arrays; array < arrays + NARRAYS; array++) {
    if (array->bytes && !is_bulk(array)) {
      *pointer_to(variant, array) = memcpy(malloc(array->bytes), *pointer_to(base, array), array->bytes);
    }
  }
  return variant;
}

void shim_share_unchanged(mjModel* variant, const mjModel* base) {
  Array arrays[NARRAYS], originals[NARRAYS];
  list_arrays(variant, arrays);
  list_arrays(base, originals);
  for (int i = 0; i < NARRAYS; i++) {
    void **own = pointer_to(variant, arrays + i), *shared = *pointer_to(base, arrays + i);
    if (*own == shared || is_bulk(arrays + i) || arrays[i].bytes != originals[i].bytes) continue;
    if (!memcmp(*own, shared, arrays[i].bytes)) {
      free(*own);
      *own = shared;
    }
  }
}

void shim_close_variant(mjModel* variant, const mjModel* base) {
  Array arrays[NARRAYS];
  list_arrays(base, arrays);
  for (const Array* array = arrays; array < arrays + NARRAYS; array++) {
    if (*pointer_to(variant, array) != *pointer_to(base, array)) free(*pointer_to(variant, array));
  }
  free(variant);
}

// The size of the buffer that would hold all of a model's arrays. An MJB file must state it.
static mjtSize buffer_size(const mjModel* m) {
  enum { ALIGNMENT = 64 };
  Array arrays[NARRAYS];
  list_arrays(m, arrays);
  size_t size = 0;
  for (int i = 0; i < NARRAYS; i++) size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + arrays[i].bytes;
  return size;
}

static int index_mass_matrix(mjModel* m, int* scratch, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mj_makeDofDofSparse(m->nv, m->nC, m->nD, m->nM, m->dof_parentid, m->dof_simplenum, m->M_rownnz,
                      m->M_rowadr, NULL, m->M_colind, /*reduced=*/1, /*upper=*/0, scratch);
  mj_makeDofDofMaps(m->nv, m->nM, m->nC, m->nD, m->dof_Madr, m->dof_simplenum, m->dof_parentid,
                    m->D_rownnz, m->D_rowadr, m->D_colind, m->M_rownnz, m->M_rowadr, m->M_colind,
                    m->mapM2D, m->mapD2M, m->mapM2M, scratch + m->nv, scratch);
  return shim_untrap(SHIM_OK);
}

int shim_shape_mass_matrix(mjModel* m, char* message) {
  m->nC = m->nv;
  for (int dof = 0; dof < m->nv; dof++) {
    if (m->dof_simplenum[dof]) continue;
    for (int above = m->dof_parentid[dof]; above >= 0; above = m->dof_parentid[above]) m->nC++;
  }
  m->nbuffer = buffer_size(m);
  m->M_colind = realloc(m->M_colind, m->nC * sizeof(int));
  m->mapM2M = realloc(m->mapM2M, m->nC * sizeof(int));
  m->mapD2M = realloc(m->mapD2M, m->nC * sizeof(int));
  int* scratch = malloc((m->nv + m->nM) * sizeof(int));
  int status = index_mass_matrix(m, scratch, message);
  free(scratch);
  return status;
}

static int set_constants(mjModel* m, mjData** d, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mj_makeRawData(d, m);
  if (!*d) return shim_untrap(SHIM_FATAL);
  mj_resetData(m, *d);
  mj_setConst(m, *d);
  return shim_untrap(SHIM_OK);
}

int shim_set_constants(mjModel* m, char* message) {
  mjOption options = m->opt;
  m->opt.disableflags |= mjDSBL_CONTACT;
  m->opt.enableflags &= ~mjENBL_SLEEP;
  mjData* d = NULL;
  int status = set_constants(m, &d, message);
  shim_delete_data(d);
  m->opt = options;
  return status;
}

static mjData* make_data(const mjModel* m, char* message) {
  SHIM_TRAP(message, NULL);
  mjData* d = mj_makeData(m);
  shim_untrap(SHIM_OK);
  return d;
}

int shim_adopt(ShimSim* sim, const mjModel* model) {
  // Plugins read the model when their data is made. And a reset that cannot put a tree to sleep
  // frees its mjData, so a model's first reset must not be of data that is in use.
  if (model->nC != sim->model.nC || model->nplugin || model->opt.enableflags & mjENBL_SLEEP) {
    mjData* data = make_data(model, sim->message);
    if (!data) return SHIM_FATAL;
    shim_delete_data(sim->data);
    shim_delete_data(sim->woken);
    sim->data = sim->view = data;
    sim->woken = NULL;
  }
  sim->model = *model;
  sim->model.opt.disableflags |= mjDSBL_AUTORESET;
  shim_invalidate(sim);
  return SHIM_OK;
}
