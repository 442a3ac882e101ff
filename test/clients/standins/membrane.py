"""GetFEM, with MUMPS as its solver: multipliers, Newton's method on convection, complex values."""

import getfem
import numpy as np

getfem.util_trace_level(0)
mesh = getfem.Mesh("cartesian", *[np.linspace(0, 1, 13)] * 2)
mesh.set_region(1, mesh.outer_faces())
space, rule = getfem.MeshFem(mesh, 1), getfem.MeshIm(mesh, 4)
space.set_classical_fem(2)

for scalars, term in ("real", ""), ("real", "50*u*Grad_u(1)*Test_u"), ("complex", ""):
    model = getfem.Model(scalars)
    model.add_fem_variable("u", space)
    model.add_initialized_data("load", [10])
    model.add_source_term_brick(rule, "u", "load")
    if scalars == "real":
        model.add_Laplacian_brick(rule, "u")
    else:
        model.add_initialized_data("wavenumber", [6 + 1j])
        model.add_Helmholtz_brick(rule, "u", "wavenumber")
    if term:
        model.add_nonlinear_term(rule, term)
    model.add_Dirichlet_condition_with_multipliers(rule, "u", space, 1)
    model.solve("lsolver", "mumps", "max_res", 1e-11)
    print("result", np.linalg.norm(model.variable("u")))
