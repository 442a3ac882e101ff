"""Finds a soft spot in a membrane from its deflections, by gradient descent through the solver.

The membrane is a square net of springs, held at its rim. Each step assembles the stiffness matrix,
solves for a few loads, and takes the gradient of the misfit by the field from the same factors.
"""

import torch

import mfsolve.torch

SIDE, LOADS, STEPS = 24, 4, 150


class Membrane:
    """The net's pattern, and the places in it to which each spring adds."""

    def __init__(self) -> None:
        nodes = torch.arange(SIDE * SIDE).view(SIDE, SIDE)
        self.first = torch.cat([nodes[:-1].flatten(), nodes[:, :-1].flatten()])
        self.second = torch.cat([nodes[1:].flatten(), nodes[:, 1:].flatten()])
        self.rim = torch.cat([nodes[0], nodes[-1], nodes[:, 0], nodes[:, -1]])
        row = torch.cat([self.first, self.second, self.first, self.second, self.rim])
        column = torch.cat([self.first, self.second, self.second, self.first, self.rim])
        entries, self.places = torch.unique(row * SIDE**2 + column, return_inverse=True)
        self.indices = entries % SIDE**2
        self.indptr = torch.searchsorted(entries, torch.arange(SIDE**2 + 1) * SIDE**2)

    def deflections(self, log_stiffness: torch.Tensor, loads: torch.Tensor) -> torch.Tensor:
        field = log_stiffness.exp().flatten()
        springs = (field[self.first] + field[self.second]) / 2
        terms = torch.cat([springs, springs, -springs, -springs, field[self.rim]])
        values = terms.new_zeros(len(self.indices)).index_add(0, self.places, terms)
        return mfsolve.torch.solve((values, self.indices, self.indptr), loads)


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    membrane, loads = Membrane(), torch.randn(SIDE * SIDE, LOADS)
    x = torch.linspace(0, 1, SIDE)
    true_field = -torch.exp(-((x[:, None] - 0.3) ** 2 + (x - 0.6) ** 2) / 0.03)
    measured = membrane.deflections(true_field, loads)

    field = torch.zeros(SIDE, SIDE, requires_grad=True)
    optimizer = torch.optim.Adam([field], lr=0.05)
    for step in range(STEPS + 1):
        optimizer.zero_grad()
        misfit = (membrane.deflections(field, loads) - measured).square().mean()
        roughness = field.diff(dim=0).square().mean() + field.diff(dim=1).square().mean()
        torch.autograd.backward(misfit + 0.01 * roughness)
        optimizer.step()
        error = float((field.detach() - true_field).norm() / true_field.norm())
        if step % 25 == 0:
            print(f"step {step:3}: misfit {misfit.item():.1e}, the field is off by {error:.1%}")
    if not error < 0.05:
        raise SystemExit("the field was not found")


if __name__ == "__main__":
    main()
