! Every call of the module, on [2 1 0; 1 3 1; 0 1 0] and its like, whose answers are known.
module watching
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_int, c_ptr
    use mfsolve, only: mf_progress, mf_string
    implicit none (type, external)
    private
    public :: cancel_factorization

contains

    ! Counts its calls in the context.
    integer(c_int) function cancel_factorization(context, progress) bind(c)
        type(c_ptr), value :: context
        type(mf_progress), intent(in) :: progress
        integer(c_int), pointer :: calls
        call c_f_pointer(context, calls)
        calls = calls + 1
        cancel_factorization = merge(1, 0, mf_string(progress%phase) == "factor")
    end function cancel_factorization

end module watching

program test_calls
    use, intrinsic :: iso_c_binding, only: c_double, c_float_complex, c_funloc, c_int, c_int32_t, &
                                           c_int64_t, c_loc, c_null_funptr, c_null_ptr, c_ptr
    ! allow(use-all)
    use mfsolve
    use watching, only: cancel_factorization
    implicit none (type, external)

    integer(c_int64_t), parameter :: n = 3, one = 1
    integer(c_int32_t), parameter :: start(*) = [1, 3, 5, 5], indices(*) = [1, 2, 2, 3]
    real(c_double), parameter :: values(*) = [2, 1, 3, 1], b(*) = [4, 10, 2], answer(*) = [1, 2, 3]
    type(c_ptr) :: solver

    call ok(mf_create(solver))
    call text()
    call solves()
    call descriptions()
    call sharing_and_ordering()
    call singular()
    call hermitian_floats()
    call unsymmetric()
    call saved_and_sparse()
    call batch()
    call iterations()
    call progress()
    call schur()
    call mf_destroy(solver)

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop "wrong: "//what
    end subroutine check

    subroutine ok(status)
        integer(c_int), intent(in) :: status
        call check(status == MF_OK, mf_message(solver))
    end subroutine ok

    logical function near(found, wanted)
        real(c_double), intent(in) :: found(:), wanted(:)
        near = all(abs(found - wanted) < 1e-12_c_double)
    end function near

    subroutine factor_anew()
        call ok(mf_analyze_csr(solver, n, start, indices, flags=MF_ONE_BASED))
        call ok(mf_factor(solver, values, 0))
    end subroutine factor_anew

    subroutine text()
        character(20) :: name, number
        name = "threads"
        write (number, *) 2
        call ok(mf_set(solver, name, number))
        call check(len(mf_message(solver)) == 0, "the empty message")
        call check(mf_set(solver, "thraeds", "2") == MF_BAD_CALL, "an unknown option")
        call check(index(mf_message(solver), "did you mean threads?") > 0, "its message")
        call check(mf_status_name(MF_NOT_DEFINITE) == "not_definite", "a status's name")
        call check(index(mf_version(), ".") > 1, "the version")
        call check(len(mf_string(c_null_ptr)) == 0, "the text of a null pointer")
    end subroutine text

    subroutine solves()
        real(c_double) :: x(n + 1, 2), y(n), z(n), number
        call factor_anew()
        x = 0
        call ok(mf_solve(solver, 2*one, reshape([b, 2*b], [3, 2]), n, x, n + 1, 0))
        call check(near([x], [answer, 0*b(1), 2*answer, 0*b(1)]), "two columns")
        call ok(mf_get(solver, "negative  ", number))
        call check(nint(number) == 1, "the inertia")
        call ok(mf_solve_part(solver, MF_FORWARD, one, b, n, y, n, 0))
        call ok(mf_solve_part(solver, MF_DIAGONAL, one, y, n, z, n, 0))
        call ok(mf_solve_part(solver, MF_BACKWARD, one, z, n, y, n, 0))
        call check(near(y, answer), "the three parts")
        call ok(mf_inverse_diagonal(solver, y, 0))
        call check(near(y, [1, 0, -5]/2.0_c_double), "the diagonal of the inverse")
        call ok(mf_estimate_condition(solver, number))
        call check(number >= 1 .and. number < 100, "the condition")
        call ok(mf_free_factors(solver))
        call check(mf_solve(solver, one, b, n, y, n, 0) == MF_BAD_CALL, "a solve without factors")
    end subroutine solves

    subroutine descriptions()
        type(mf_description), pointer :: description
        type(mf_front), pointer :: front
        type(mf_span), pointer :: span
        integer(c_int64_t) :: k, pivots
        description => mf_describe_option(0)
        call check(mf_string(description%values) == "auto|cpu|gpu", "the first option")
        description => mf_describe_statistic(0)
        call check(mf_string(description%name) == "n", "the first statistic")
        call check(.not. associated(mf_describe_statistic(10000)), "the end of the statistics")

        call ok(mf_set(solver, "timeline", "yes"))
        call factor_anew()
        span => mf_timeline(solver, 0*one)
        call check(mf_string(span%name) == "analyze" .and. span%wave == -1, "the first span")
        pivots = 0
        do k = 0, n
            front => mf_describe_front(solver, k)
            if (associated(front)) pivots = pivots + front%pivots
        end do
        call check(pivots == n, "the fronts' pivots")
    end subroutine descriptions

    subroutine sharing_and_ordering()
        type(c_ptr) :: other
        integer(c_int64_t) :: order(n)
        real(c_double) :: x(n)
        call check(mf_set_ordering(solver, n, [3, 3, 1]*one, MF_ONE_BASED) == MF_BAD_INPUT, &
                   "an ordering that is no permutation")
        call ok(mf_set_ordering(solver, n, [3, 2, 1]*one, MF_ONE_BASED))
        call ok(mf_analyze_csc(solver, n, start*one, indices*one, values, &
                               MF_ONE_BASED + MF_INDEX64))
        call ok(mf_get_ordering(solver, order))
        call check(all(order == [3, 2, 1]), "the given ordering")
        call ok(mf_set_ordering(solver, n, flags=0))

        call ok(mf_create(other))
        call ok(mf_share_analysis(other, solver))
        call ok(mf_factor(other, 2*values, 0))
        call ok(mf_solve(other, one, b, n, x, n, 0))
        call check(near(2*x, answer), "a shared analysis")
        call mf_destroy(other)
    end subroutine sharing_and_ordering

    ! A spring between the unknowns 1 and 3, with no support, and one from 2 to the wall.
    subroutine singular()
        real(c_double), parameter :: springs(*) = [1, -1, 1, 1, -1, 1]
        real(c_double) :: basis(n)
        integer(c_int64_t) :: loose(2)
        call ok(mf_analyze_elements(solver, n, 2*one, [1, 3, 5], [1, 3, 0, 2], flags=MF_ONE_BASED))
        call check(mf_factor(solver, springs, 0) == MF_SINGULAR, "a singular matrix")
        call ok(mf_null_space(solver, basis, n, 0))
        call check(near(abs(basis), [1, 0, 1]/sqrt(2.0_c_double)), "the null space")
        call ok(mf_null_unknowns(solver, loose))
        call check(all(loose == [1, 3]), "the loose unknowns")
    end subroutine singular

    subroutine hermitian_floats()
        complex(c_float_complex), parameter :: a(*) = [(2, 0), (0, 1), (3, 0)]
        complex(c_float_complex), parameter :: loads(*) = [(2, -1), (3, 1)]
        complex(c_float_complex) :: x(2)
        call ok(mf_analyze_coo(solver, 2*one, 3*one, [0, 1, 1], [0, 0, 1], a, &
                               MF_HERMITIAN + MF_SINGLE))
        call ok(mf_factor(solver, a, 0))
        call ok(mf_solve(solver, one, loads, 2*one, x, 2*one, 0))
        call check(all(abs(x - 1) < 1e-5_c_double), "Hermitian floats")
    end subroutine hermitian_floats

    ! [0 2; 1 3], which is not symmetric.
    subroutine unsymmetric()
        real(c_double), parameter :: a(*) = [2, 1, 3]
        real(c_double) :: x(2)
        call ok(mf_analyze_coo(solver, 2*one, 3*one, [1, 2, 2], [2, 1, 2], a, &
                               MF_UNSYMMETRIC + MF_ONE_BASED))
        call ok(mf_factor(solver, a, 0))
        call ok(mf_solve(solver, one, [4, 7]*answer(1), 2*one, x, 2*one, 0))
        call check(near(x, answer(:2)), "an LU")
        call ok(mf_solve(solver, one, [2, 8]*answer(1), 2*one, x, 2*one, MF_TRANSPOSE))
        call check(near(x, answer(:2)), "its transpose")
    end subroutine unsymmetric

    subroutine saved_and_sparse()
        character(40), parameter :: path = "fortran.factors"
        integer(c_int64_t) :: rows(4)
        integer(c_int) :: flags
        integer :: file
        real(c_double) :: x(1)
        call factor_anew()
        call ok(mf_save(solver, path))
        call ok(mf_load(solver, path))
        open (newunit=file, file=path, status="old", action="read")
        close (file, status="delete")
        call ok(mf_get_matrix(solver, rows, flags=flags))
        call check(all(rows == [1, 2, 2, 3]) .and. flags == MF_ONE_BASED, "the loaded matrix")
        call ok(mf_solve_sparse(solver, one, [1, 2]*one, [n], answer, one, [n], x, one, 0))
        call check(near(x, [-2.5_c_double]), "one entry of x for a sparse b")
    end subroutine saved_and_sparse

    subroutine batch()
        real(c_double) :: x(n, 2), negative
        call ok(mf_set(solver, "batch", "2"))
        call ok(mf_analyze_csr(solver, n, start, indices, flags=MF_ONE_BASED))
        call ok(mf_factor(solver, [values, -values], 0))
        call ok(mf_solve(solver, one, [b, b], n, x, n, 0))
        call check(near([x], [answer, -answer]), "a batch")
        call ok(mf_get_member(solver, one, "negative", negative))
        call check(nint(negative) == 2, "a member's inertia")
        call ok(mf_set(solver, "batch", "1"))
    end subroutine batch

    subroutine iterations()
        type(mf_iterate), pointer :: first
        real(c_double) :: x(n)
        call ok(mf_set(solver, "method", "gmres"))
        call ok(mf_set(solver, "preconditioner", "factor"))
        call factor_anew()
        call ok(mf_update_values(solver, 2*values, 0))
        x = answer/4
        call ok(mf_solve(solver, one, b, n, x, n, MF_FIRST_GUESS))
        call check(near(2*x, answer), "new values on old factors")
        first => mf_history(solver, 0*one)
        call check(first%column == 1 .and. first%iteration == 0, "the history's start")
        call check(near([first%residual], [0.5_c_double]), "the first guess's residual")
        call ok(mf_set(solver, "method", "direct"))
    end subroutine iterations

    subroutine progress()
        procedure(mf_progress_callback), pointer :: callback
        integer(c_int), target :: calls
        calls = 0
        callback => cancel_factorization
        call ok(mf_set_progress(solver, c_funloc(callback), c_loc(calls)))
        call ok(mf_analyze_csr(solver, n, start, indices, flags=MF_ONE_BASED))
        call check(mf_factor(solver, values, 0) == MF_CANCELLED, "cancelling")
        call check(calls >= 3, "the callback's context")
        call ok(mf_set_progress(solver, c_null_funptr, c_null_ptr))
    end subroutine progress

    subroutine schur()
        real(c_double) :: complement(1, 1), g(1), x(n)
        call ok(mf_set_schur(solver, one, [3*one], MF_ONE_BASED))
        call factor_anew()
        call ok(mf_get_schur(solver, complement, one, 0))
        call check(near([complement], [-0.4_c_double]), "the Schur complement")
        call ok(mf_condense(solver, one, b, n, g, one, 0))
        call ok(mf_expand(solver, one, b, n, g/complement(1, 1), one, x, n, 0))
        call check(near(x, answer), "condensing and expanding")
        call ok(mf_set_schur(solver, 0*one, flags=0))
    end subroutine schur

end program test_calls
