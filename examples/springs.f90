! A chain of springs, tied to a wall at one end and pulled at the other: from element matrices to
! the displacements, and to the number of its modes below a frequency.
program springs
    use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int32_t, c_int64_t, c_ptr
    use, intrinsic :: iso_fortran_env, only: error_unit
    use mfsolve, only: MF_OK, MF_ONE_BASED, mf_analyze_elements, mf_create, mf_destroy, &
                       mf_factor, mf_get, mf_message, mf_solve
    implicit none (type, external)

    integer(c_int64_t), parameter :: n = 1000
    real(c_double), parameter :: stiffness = 50, force = 2, shift = 1, pi = acos(-1.0_c_double)
    integer(c_int32_t) :: element_start(n + 1), unknown(2, n), e
    real(c_double) :: values(3, n), b(n), x(n), modes
    type(c_ptr) :: solver

    ! Spring e joins the masses e - 1 and e. The wall is number 0, and so constrained.
    do e = 1, n
        unknown(:, e) = [e - 1, e]
        values(:, e) = [stiffness, -stiffness, stiffness] ! the lower triangle, by columns
    end do
    element_start = [(2*e - 1, e=1, n + 1)]
    b = 0
    b(n) = force

    call check(mf_create(solver))
    call check(mf_analyze_elements(solver, n, n, element_start, unknown, flags=MF_ONE_BASED))
    call check(mf_factor(solver, values, 0))
    call check(mf_solve(solver, 1_c_int64_t, b, n, x, n, 0))
    print "(a, f0.6)", "the end moves by ", x(n)
    if (abs(x(n) - n*force/stiffness) > 1e-8_c_double) error stop "the displacement is wrong"

    ! With unit masses, K - shift M has a negative eigenvalue for each mode below sqrt(shift).
    values(3, :) = values(3, :) - shift
    call check(mf_factor(solver, values, 0))
    call check(mf_get(solver, "negative", modes))
    print "(i0, a)", nint(modes), " modes lie below the shift"
    if (nint(modes) /= count([(4*stiffness*sin((2*e - 1)*pi/(4*n + 2))**2 < shift, e=1, n)])) then
        error stop "the number of modes is wrong"
    end if
    call mf_destroy(solver)

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status == MF_OK) return
        write (error_unit, "(a)") mf_message(solver)
        error stop 1
    end subroutine check

end program springs
