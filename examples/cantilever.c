/* A steel cantilever of hexahedra, from its element matrices to two answers that beam theory
 * knows too: how far a load bends it, and how many of its modes lie below a frequency.
 *
 *     wall |=========================|  x along the beam, y across it, z with the load
 *          |                         v
 *
 * The program never assembles a matrix, and analyzes only once. Units are SI. */
#include <math.h>
#include <mfsolve.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define PI 3.14159265358979323846

/* The mesh is of equal cubes, each with 8 corners and 3 displacements at a corner. */
enum { NX = 120, NY = 8, NZ = 5, ELEMENTS = NX * NY * NZ };
enum { CORNERS = 8, SIZE = 3 * CORNERS, TRIANGLE = SIZE * (SIZE + 1) / 2 };
enum { SECTION_NODES = (NY + 1) * (NZ + 1), UNKNOWNS = 3 * NX * SECTION_NODES };

static const double edge = 1.0 / NX, length = 1, width = NY * (1.0 / NX), height = NZ * (1.0 / NX);
static const double young = 210e9, poisson = 0.3, density = 7850, load = 1000;

static void require(mf_solver *solver, mf_status status) {
    if (status == MF_OK) return;
    fprintf(stderr, "%s: %s\n", mf_status_name(status), mf_message(solver));
    exit(EXIT_FAILURE);
}

/* Step 1: number the unknowns. The nodes in the wall do not move, and a negative number says so. */
static int32_t unknown_at(int x, int y, int z, int direction) {
    return x == 0 ? -1 : 3 * ((x - 1) * SECTION_NODES + y * (NZ + 1) + z) + direction;
}

/* A corner's number has one bit an axis: 0 at the near side of the cube, 1 at the far one. */
static int side(int corner, int axis) { return corner >> axis & 1; }

/* Step 2: tell the solver which unknowns each element has. That is all the analysis needs. */
static void analyze(mf_solver *solver) {
    static int32_t start[ELEMENTS + 1], unknown[ELEMENTS][SIZE];
    for (int e = 0; e < ELEMENTS; e++) {
        const int x = e / (NY * NZ), y = e / NZ % NY, z = e % NZ;
        for (int p = 0; p < SIZE; p++) {
            const int c = p / 3;
            unknown[e][p] = unknown_at(x + side(c, 0), y + side(c, 1), z + side(c, 2), p % 3);
        }
        start[e + 1] = start[e] + SIZE;
    }
    require(solver, mf_analyze_elements(solver, UNKNOWNS, ELEMENTS, start, unknown, NULL, 0));
}

/* The slope along an axis of a corner's trilinear shape function, at one of the 8 Gauss points. */
static double slope(int corner, int axis, int point) {
    double product = (side(corner, axis) ? 1 : -1) / edge;
    for (int other = 0; other < 3; other++) {
        const bool near = side(corner, other) == side(point, other);
        if (other != axis) product *= (1 + (near ? 1 : -1) / sqrt(3)) / 2;
    }
    return product;
}

/* Between corner a in direction i and corner b in direction j, with Lamé's λ and μ:
 * ∫ λ ∂ᵢNa ∂ⱼNb + μ ∂ⱼNa ∂ᵢNb + μ δᵢⱼ ∇Na·∇Nb. */
static double stiffness(int a, int i, int b, int j) {
    const double mu = young / (2 + 2 * poisson), lambda = 2 * mu * poisson / (1 - 2 * poisson);
    double sum = 0;
    for (int point = 0; point < CORNERS; point++) {
        sum += lambda * slope(a, i, point) * slope(b, j, point) +
               mu * slope(a, j, point) * slope(b, i, point);
        for (int k = 0; k < 3 && i == j; k++) sum += mu * slope(a, k, point) * slope(b, k, point);
    }
    return sum * pow(edge, 3) / CORNERS;
}

/* Step 3: factor K − ω²M, with the mass lumped at the corners. Each element gives its lower
 * triangle by columns, with the rows of the wall's nodes left in. Here all elements are alike. */
static void factor(mf_solver *solver, double hertz) {
    static double values[ELEMENTS][TRIANGLE];
    const double omega = 2 * PI * hertz, mass = density * pow(edge, 3) / CORNERS;
    for (int column = 0, k = 0; column < SIZE; column++)
        for (int row = column; row < SIZE; row++, k++) {
            const double value = stiffness(row / 3, row % 3, column / 3, column % 3) -
                                 (row == column ? omega * omega * mass : 0);
            for (int e = 0; e < ELEMENTS; e++) values[e][k] = value;
        }
    require(solver, mf_factor(solver, values, 0));
}

/* Step 4: solve K u = f, for a load that is spread over the free end. u takes the place of f. */
static double deflection(mf_solver *solver) {
    double u[UNKNOWNS] = {0};
    for (int y = 0; y <= NY; y++)
        for (int z = 0; z <= NZ; z++) u[unknown_at(NX, y, z, 2)] = load / SECTION_NODES;
    factor(solver, 0);
    require(solver, mf_solve(solver, 1, u, UNKNOWNS, u, UNKNOWNS, 0));
    return u[unknown_at(NX, NY / 2, NZ / 2, 2)];
}

/* Step 5: count modes without computing one. By Sylvester's law of inertia, K − ω²M has a negative
 * eigenvalue for each mode below ω, and the factorization counts those as it goes. */
static int modes_below(mf_solver *solver, double hertz) {
    double negative;
    factor(solver, hertz);
    require(solver, mf_get(solver, "negative", &negative));
    return (int)negative;
}

/* Euler and Bernoulli's beam: F L³ / 3EI. */
static double beam_deflection(void) {
    return load * pow(length, 3) / (3 * young * width * pow(height, 3) / 12);
}

/* It bends in two planes, at ω = (βL)² √(EI / ρAL⁴), where cos βL cosh βL = −1. That is all it does
 * up to 500 Hz: twisting and stretching come higher. */
static int beam_modes_below(double hertz) {
    const double root[] = {1.8751, 4.6941, 7.8548}, speed = sqrt(young / (12 * density));
    int count = 0;
    for (int k = 0; k < 3; k++) {
        const double hertz_a_metre = pow(root[k] / length, 2) * speed / (2 * PI);
        count += (hertz_a_metre * height < hertz) + (hertz_a_metre * width < hertz);
    }
    return count;
}

int main(void) {
    mf_solver *solver;
    const mf_status created = mf_create(&solver);
    require(solver, created);
    analyze(solver);
    printf("%d hexahedra, %d unknowns\n", ELEMENTS, UNKNOWNS);

    const double found = deflection(solver), expected = beam_deflection();
    printf("deflection: %.3f mm; beam theory: %.3f mm\n", 1e3 * found, 1e3 * expected);
    bool agrees = fabs(found / expected - 1) < 0.05;

    const double hertz[] = {25, 45, 120, 280, 450};
    for (int k = 0; k < 5; k++) {
        const int modes = modes_below(solver, hertz[k]), beam_modes = beam_modes_below(hertz[k]);
        printf("modes below %3.0f Hz: %d; beam theory: %d\n", hertz[k], modes, beam_modes);
        agrees = agrees && modes == beam_modes;
    }
    mf_destroy(solver);
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
