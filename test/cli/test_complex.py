"""Complex systems: the type comes from the file."""

from command import LOAD, SADDLE, CommandTest, array, coordinate, market

SYMMETRIC = [[2 + 1j, 1 - 2j, 0], [1 - 2j, 0, 3j], [0, 3j, -1]]
HERMITIAN = [[2, 1 - 2j, 0], [1 + 2j, 0, 3j], [0, -3j, -1]]
SIDES = [[1, 2j, 3 - 1j], [0, 1j, 0]]


def parts(value):
    return f"{complex(value).real!r} {complex(value).imag!r}"


def entries(a, keep):
    return [
        f"{i + 1} {j + 1} {parts(value)}"
        for i, row in enumerate(a)
        for j, value in enumerate(row)
        if value and keep(i, j)
    ]


def sparse(a, symmetry, keep=lambda i, j: True):
    lines = entries(a, keep)
    return market(f"coordinate complex {symmetry}", f"{len(a)} {len(a)} {len(lines)}", *lines)


def dense(columns):
    values = [parts(value) for column in columns for value in column]
    return market("array complex general", f"{len(columns[0])} {len(columns)}", *values)


class Complex(CommandTest):
    def columns_in(self, name):
        banner, size, *lines = self.read(name).splitlines()
        self.assertEqual(banner, "%%MatrixMarket matrix array complex general")
        rows, columns = map(int, size.split())
        values = [complex(*map(float, line.split())) for line in lines]
        return [values[k * rows : (k + 1) * rows] for k in range(columns)]

    def solve(self, a, b, matrix_file, right_side_file=None):
        files = self.write("a.mtx", matrix_file), self.write("b.mtx", right_side_file or dense(b))
        said = self.run_json(*files, "-o", "x.mtx")
        self.assert_solution(a, b, self.columns_in("x.mtx"))
        return said

    def test_every_way_to_store_each_kind(self):
        for a, symmetry, negative in (SYMMETRIC, "symmetric", None), (HERMITIAN, "hermitian", 1):
            for content in (
                sparse(a, symmetry, lambda i, j: i >= j),
                sparse(a, symmetry, lambda i, j: i <= j),
                sparse(a, "general"),
                dense(list(zip(*a))),
                "\n".join(entries(a, lambda i, j: True)),
            ):
                with self.subTest(content):
                    self.assertEqual(self.solve(a, SIDES, content).get("negative"), negative)

    def test_one_side_may_be_real(self):
        self.solve(SYMMETRIC, [[1, 2, 3]], sparse(SYMMETRIC, "general"), array([[1, 2, 3]]))
        self.solve(SADDLE, [[1j, 2, 3 - 1j, 0], LOAD[0]], coordinate(SADDLE))

    def test_made_right_side(self):
        for a, symmetry in (SYMMETRIC, "symmetric"), (HERMITIAN, "hermitian"):
            name = self.write("a.mtx", sparse(a, symmetry, lambda i, j: i >= j))
            self.assertLess(self.run_json(name)["solution_error"], 1e-14)
            self.assertNotIn("nan", self.run_command(name, "--report", "run.html").stdout)

    def test_null_space(self):
        name = self.write("a.mtx", sparse([[1, 1j], [1j, -1]], "general"))
        self.assertEqual(self.run_json(name, "--null-space", "v.mtx")["zero"], 1)
        [[first, second]] = self.columns_in("v.mtx")
        self.assertAlmostEqual(second / first, 1j)

    def test_neither_kind(self):
        a = [[1, 1j, 0], [2j, 1, 3], [1, 0, 1 - 1j]]
        self.assertNotIn("negative", self.solve(a, SIDES, sparse(a, "general")))
        skew = [[0, -1 - 2j], [1 + 2j, 0]]
        self.solve(skew, [[1, 1j]], sparse(skew, "skew-symmetric", lambda i, j: i > j))

    def test_transpose_does_not_conjugate(self):
        for a in HERMITIAN, [[1, 1j, 0], [2j, 1, 3], [1, 0, 1 - 1j]]:
            files = self.write("a", sparse(a, "general")), self.write("b", dense(SIDES))
            self.run_command(*files, "--transpose", "-o", "x.mtx")
            self.assert_solution(list(zip(*a)), SIDES, self.columns_in("x.mtx"))
        name = self.write("a", sparse(HERMITIAN, "hermitian", lambda i, j: i >= j))
        self.assertLess(self.run_json(name, "--transpose")["solution_error"], 1e-14)
