"""The built-in models have the size, the values and the inertia that they should."""

import itertools
import math

from command import CommandTest, array, parse_array


def laplacian_log_determinant(m, dimensions):
    line = [2 - 2 * math.cos(math.pi * k / (m + 1)) for k in range(1, m + 1)]
    return sum(math.log(sum(modes)) for modes in itertools.product(line, repeat=dimensions))


class Poisson(CommandTest):
    def test_determinants(self):
        for example, m, dimensions in (
            ("poisson2d:0.01", 11, 2),
            ("poisson2d:1e-9", 2, 2),
            ("poisson3d:0.07", 7, 3),
            ("poisson3d:0.025", 2, 3),  # 2.5 goes to the even neighbour
            ("poisson3d:0.055", 6, 3),  # and so does 5.5
        ):
            with self.subTest(example):
                said = self.run_json("--example", example)
                self.assertEqual((said["n"], said["positive"]), (m**dimensions,) * 2)
                wanted = laplacian_log_determinant(m, dimensions)
                self.assertAlmostEqual(said["log_abs_determinant"], wanted)
                self.assertLess(said["solution_error"], 1e-11)


class Convection(CommandTest):
    def test_solves_the_difference_equations(self):
        m = 12
        b = [math.sin(k) for k in range(m * m)]
        load = self.write("b.mtx", array([b]))
        said = self.run_json("--example=convection:0.012", load, "-o", "x.mtx")
        self.assertNotIn("negative", said)
        (solution,) = parse_array(self.read("x.mtx"))

        def u(i, j):
            return solution[i + m * j] if 0 <= i < m and 0 <= j < m else 0

        for i, j in itertools.product(range(m), repeat=2):
            x, y = (2 * (k + 1) / (m + 1) - 1 for k in (i, j))
            east, west, north, south = u(i + 1, j), u(i - 1, j), u(i, j + 1), u(i, j - 1)
            wind = 3 * y * (1 - x * x) * (east - west) - 3 * x * (1 - y * y) * (north - south)
            self.assertAlmostEqual(4 * u(i, j) - east - west - north - south + wind, b[i + m * j])


class Cylinders(CommandTest):
    def test_one_negative_eigenvalue_a_multiplier(self):
        for scale, (thick, around, along) in {
            1e-9: (2, 2, 2),
            0.02: (2, 3, 2),
            0.08: (2, 13, 5),
        }.items():
            with self.subTest(scale):
                said = self.run_json(f"--example=cylinders:{scale}")
                displacements = 9 * thick * around * along
                multipliers = 6 * math.ceil(around / 2) * math.ceil(along / 2)
                inertia = said["positive"], said["negative"], said["zero"]
                self.assertEqual(inertia, (displacements, multipliers, 0))
                self.assertLess(said["solution_error"], 1e-6)

    def test_full_blocks_without_duplicates(self):
        thick, around, along = 2, 16, 7
        nodes, multipliers = 3 * thick * around * along, 6 * 8 * 4
        blocks = 3 * (3 * thick - 2) * (3 * around) * (3 * along - 2)
        said = self.run_json("--example=cylinders:0.1", "--analyze-only")
        self.assertEqual(said["entries"], (9 * blocks + 3 * nodes) // 2 + 2 * multipliers)

    def test_uniform_load_moves_the_tubes_as_one_body(self):
        nodes, multipliers = 3 * 2 * 8 * 3, 6 * 4 * 2
        load = self.write("b.mtx", array([[0, 1, 0] * nodes + [0] * multipliers]))
        self.run_command("--example", "cylinders:0.05", load, "-o", "x.mtx")
        moved = parse_array(self.read("x.mtx"))[0][1 : 3 * nodes : 3]
        self.assertGreater(min(moved), 0.999 * max(moved))


class Refused(CommandTest):
    def test_names_and_scales(self):
        for example, cause in {
            "teapot": "cylinders, poisson2d, poisson3d",
            "poisson": "unknown example",
            "cylinders:": "scale",
            "cylinders:0": "scale",
            "cylinders:-1": "scale",
            "cylinders:nan": "scale",
            "cylinders:1x": "scale",
            "cylinders:1000": "too large",
            "poisson3d:1e308": "too large",
        }.items():
            with self.subTest(example):
                self.assertIn(cause, self.run_json("--example", example, status=2)["message"])
