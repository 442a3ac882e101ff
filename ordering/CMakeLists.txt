add_library(mfsolve_ordering OBJECT
  metis.c minimum_degree.c
  dissection/arrays.c dissection/coarsen.c dissection/contract.c dissection/dissect.c
  dissection/lattice.c dissection/leaves.c dissection/levels.c dissection/refine.c
  dissection/renumber.c dissection/separate.c dissection/subgraph.c
  matching/match.c matching/search.c)
target_link_libraries(mfsolve_ordering PRIVATE mfsolve_internal)
