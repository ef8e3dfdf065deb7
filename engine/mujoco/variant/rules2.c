// Frozen for version 2 of the rules: see rules2.go.

#define SHIM_INTERNAL
#include "variant.h"

// Exported by the library, for its compiler, but not declared in its headers.
MJAPI void mj_makeDofDofSparse(int nv, int nC, int nD, int nM, const int* dof_parentid,
                               const int* dof_simplenum, int* rownnz, int* rowadr, int* diag,
                               int* colind, int reduced, int upper, int* remaining);
MJAPI void mj_makeDofDofMaps(int nv, int nM, int nC, int nD, const int* dof_Madr,
                             const int* dof_simplenum, const int* dof_parentid, const int* D_rownnz,
                             const int* D_rowadr, const int* D_colind, const int* M_rownnz,
                             const int* M_rowadr, const int* M_colind, int* mapM2D, int* mapD2M,
                             int* mapM2M, int* M, int* scratch);

int shim_index_mass_matrix(mjModel* m, int* scratch, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mj_makeDofDofSparse(m->nv, m->nC, m->nD, m->nM, m->dof_parentid, m->dof_simplenum, m->M_rownnz,
                      m->M_rowadr, NULL, m->M_colind, /*reduced=*/1, /*upper=*/0, scratch);
  mj_makeDofDofMaps(m->nv, m->nM, m->nC, m->nD, m->dof_Madr, m->dof_simplenum, m->dof_parentid,
                    m->D_rownnz, m->D_rowadr, m->D_colind, m->M_rownnz, m->M_rowadr, m->M_colind,
                    m->mapM2D, m->mapD2M, m->mapM2M, scratch + m->nv, scratch);
  return shim_untrap(SHIM_OK);
}
