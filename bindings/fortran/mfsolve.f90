! mfsolve.h for Fortran 2018, name for name. The header says what each call does.
!
! A solver is a type(c_ptr). Arrays that C takes as void * may have any type and rank, which the
! flags of the analysis must describe. Where C allows NULL, the argument is optional. Text is
! passed and returned as Fortran's own, and a description is a pointer, disassociated past the last.
module mfsolve
    use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, c_funptr, &
                                           c_int, c_int64_t, c_null_char, c_ptr, c_size_t
    implicit none (type, external)
    private

    ! Statuses. Positive: done, with a caveat. Negative: not done.
    integer(c_int), parameter, public :: MF_OK = 0
    integer(c_int), parameter, public :: MF_SINGULAR = 1
    integer(c_int), parameter, public :: MF_INACCURATE = 2
    integer(c_int), parameter, public :: MF_BAD_INPUT = -1
    integer(c_int), parameter, public :: MF_BAD_CALL = -2
    integer(c_int), parameter, public :: MF_NOT_DEFINITE = -3
    integer(c_int), parameter, public :: MF_NO_MEMORY = -4
    integer(c_int), parameter, public :: MF_GPU_FAILED = -5
    integer(c_int), parameter, public :: MF_IO_FAILED = -6
    integer(c_int), parameter, public :: MF_CANCELLED = -7

    ! Flags, to be added up.
    integer(c_int), parameter, public :: MF_FULL = 2**0
    integer(c_int), parameter, public :: MF_ONE_BASED = 2**1
    integer(c_int), parameter, public :: MF_INDEX64 = 2**2
    integer(c_int), parameter, public :: MF_SINGLE = 2**3
    integer(c_int), parameter, public :: MF_COMPLEX = 2**4
    integer(c_int), parameter, public :: MF_HERMITIAN = 2**5
    integer(c_int), parameter, public :: MF_ON_GPU = 2**6
    integer(c_int), parameter, public :: MF_FIRST_GUESS = 2**7
    integer(c_int), parameter, public :: MF_UNSYMMETRIC = 2**8
    integer(c_int), parameter, public :: MF_TRANSPOSE = 2**9
    integer(c_int), parameter, public :: MF_CONJUGATE = 2**10

    ! The parts of a solve.
    integer(c_int), parameter, public :: MF_FORWARD = 1
    integer(c_int), parameter, public :: MF_DIAGONAL = 2
    integer(c_int), parameter, public :: MF_BACKWARD = 3

    ! The c_ptr components of these types are text, which mf_string reads.
    type, bind(c), public :: mf_description
        type(c_ptr) :: name, values, meaning
    end type mf_description

    type, bind(c), public :: mf_iterate
        integer(c_int64_t) :: column, iteration
        real(c_double) :: residual
    end type mf_iterate

    type, bind(c), public :: mf_front
        integer(c_int64_t) :: parent, pivots, border
        real(c_double) :: flops
        integer(c_int) :: on_gpu
    end type mf_front

    type, bind(c), public :: mf_progress
        type(c_ptr) :: phase
        real(c_double) :: done, total, seconds, seconds_left
    end type mf_progress

    type, bind(c), public :: mf_span
        type(c_ptr) :: name
        real(c_double) :: start, seconds
        integer(c_int) :: on_gpu, wave
        real(c_double) :: fronts, flops
    end type mf_span

    public :: mf_version, mf_status_name, mf_create, mf_destroy, mf_set, mf_get, mf_message
    public :: mf_describe_option, mf_describe_statistic, mf_describe_front, mf_history, mf_timeline
    public :: mf_analyze_csr, mf_analyze_csc, mf_analyze_coo, mf_analyze_elements, mf_share_analysis
    public :: mf_factor, mf_update_values, mf_free_factors, mf_set_stream
    public :: mf_solve, mf_solve_part, mf_inverse_entries, mf_inverse_diagonal, mf_get_pivots
    public :: mf_solve_sparse, mf_get_member, mf_save, mf_load, mf_get_matrix
    public :: mf_set_schur, mf_get_schur, mf_condense, mf_expand
    public :: mf_null_space, mf_null_unknowns, mf_estimate_condition
    public :: mf_get_ordering, mf_set_ordering, mf_set_progress, mf_progress_callback, mf_string

    abstract interface
        integer(c_int) function mf_progress_callback(context, progress) bind(c)
            import
            type(c_ptr), value :: context
            type(mf_progress), intent(in) :: progress
        end function mf_progress_callback
    end interface

    interface
        integer(c_int) function mf_create(solver) bind(c)
            import
            type(c_ptr), intent(out) :: solver
        end function mf_create

        subroutine mf_destroy(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end subroutine mf_destroy

        integer(c_int) function mf_analyze_csr(solver, n, row_start, column, values, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: n
            type(*), intent(in) :: row_start(*), column(*)
            type(*), intent(in), optional :: values(*)
            integer(c_int), value :: flags
        end function mf_analyze_csr

        integer(c_int) function mf_analyze_csc(solver, n, column_start, row, values, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: n
            type(*), intent(in) :: column_start(*), row(*)
            type(*), intent(in), optional :: values(*)
            integer(c_int), value :: flags
        end function mf_analyze_csc

        integer(c_int) function mf_analyze_coo(solver, n, entries, row, column, values, flags) &
            bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: n, entries
            type(*), intent(in) :: row(*), column(*)
            type(*), intent(in), optional :: values(*)
            integer(c_int), value :: flags
        end function mf_analyze_coo

        integer(c_int) function mf_analyze_elements(solver, n, elements, element_start, unknown, &
                                                    values, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: n, elements
            type(*), intent(in) :: element_start(*), unknown(*)
            type(*), intent(in), optional :: values(*)
            integer(c_int), value :: flags
        end function mf_analyze_elements

        integer(c_int) function mf_share_analysis(solver, source) bind(c)
            import
            type(c_ptr), value :: solver, source
        end function mf_share_analysis

        integer(c_int) function mf_factor(solver, values, flags) bind(c)
            import
            type(c_ptr), value :: solver
            type(*), intent(in) :: values(*)
            integer(c_int), value :: flags
        end function mf_factor

        integer(c_int) function mf_update_values(solver, values, flags) bind(c)
            import
            type(c_ptr), value :: solver
            type(*), intent(in) :: values(*)
            integer(c_int), value :: flags
        end function mf_update_values

        integer(c_int) function mf_free_factors(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function mf_free_factors

        integer(c_int) function mf_solve(solver, columns, b, ldb, x, ldx, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: columns, ldb, ldx
            type(*), intent(in) :: b(*)
            type(*), intent(inout) :: x(*)
            integer(c_int), value :: flags
        end function mf_solve

        integer(c_int) function mf_solve_sparse(solver, columns, column_start, row, values, &
                                                count, wanted, x, ldx, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: columns, count, ldx
            integer(c_int64_t), intent(in) :: column_start(*), row(*)
            type(*), intent(in) :: values(*)
            integer(c_int64_t), intent(in), optional :: wanted(*)
            type(*), intent(inout) :: x(*)
            integer(c_int), value :: flags
        end function mf_solve_sparse

        integer(c_int) function mf_get_matrix(solver, row, column, values, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), intent(inout), optional :: row(*), column(*)
            type(*), intent(inout), optional :: values(*)
            integer(c_int), intent(out), optional :: flags
        end function mf_get_matrix

        integer(c_int) function mf_solve_part(solver, part, columns, b, ldb, x, ldx, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: columns, ldb, ldx
            type(*), intent(in) :: b(*)
            type(*), intent(inout) :: x(*)
            integer(c_int), value :: part, flags
        end function mf_solve_part

        integer(c_int) function mf_inverse_entries(solver, count, row, column, values, flags) &
            bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: count
            integer(c_int64_t), intent(in), optional :: row(*), column(*)
            type(*), intent(inout) :: values(*)
            integer(c_int), value :: flags
        end function mf_inverse_entries

        integer(c_int) function mf_inverse_diagonal(solver, diagonal, flags) bind(c)
            import
            type(c_ptr), value :: solver
            type(*), intent(inout) :: diagonal(*)
            integer(c_int), value :: flags
        end function mf_inverse_diagonal

        integer(c_int) function mf_get_pivots(solver, pivots, flags) bind(c)
            import
            type(c_ptr), value :: solver
            type(*), intent(inout) :: pivots(*)
            integer(c_int), value :: flags
        end function mf_get_pivots

        integer(c_int) function mf_set_schur(solver, count, unknowns, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: count
            integer(c_int64_t), intent(in), optional :: unknowns(*)
            integer(c_int), value :: flags
        end function mf_set_schur

        integer(c_int) function mf_get_schur(solver, schur, ld, flags) bind(c)
            import
            type(c_ptr), value :: solver
            type(*), intent(inout) :: schur(*)
            integer(c_int64_t), value :: ld
            integer(c_int), value :: flags
        end function mf_get_schur

        integer(c_int) function mf_condense(solver, columns, b, ldb, g, ldg, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: columns, ldb, ldg
            type(*), intent(in) :: b(*)
            type(*), intent(inout) :: g(*)
            integer(c_int), value :: flags
        end function mf_condense

        integer(c_int) function mf_expand(solver, columns, b, ldb, y, ldy, x, ldx, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: columns, ldb, ldy, ldx
            type(*), intent(in) :: b(*), y(*)
            type(*), intent(inout) :: x(*)
            integer(c_int), value :: flags
        end function mf_expand

        integer(c_int) function mf_null_space(solver, basis, ld, flags) bind(c)
            import
            type(c_ptr), value :: solver
            type(*), intent(inout) :: basis(*)
            integer(c_int64_t), value :: ld
            integer(c_int), value :: flags
        end function mf_null_space

        integer(c_int) function mf_null_unknowns(solver, unknowns) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), intent(inout) :: unknowns(*)
        end function mf_null_unknowns

        integer(c_int) function mf_estimate_condition(solver, condition) bind(c)
            import
            type(c_ptr), value :: solver
            real(c_double), intent(out) :: condition
        end function mf_estimate_condition

        integer(c_int) function mf_get_ordering(solver, order) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), intent(inout) :: order(*)
        end function mf_get_ordering

        integer(c_int) function mf_set_ordering(solver, n, order, flags) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: n
            integer(c_int64_t), intent(in), optional :: order(*)
            integer(c_int), value :: flags
        end function mf_set_ordering

        integer(c_int) function mf_set_progress(solver, callback, context) bind(c)
            import
            type(c_ptr), value :: solver, context
            type(c_funptr), value :: callback
        end function mf_set_progress

        integer(c_int) function mf_set_stream(solver, stream) bind(c)
            import
            type(c_ptr), value :: solver, stream
        end function mf_set_stream
    end interface

    ! The calls with text or pointers, which those below wrap.
    interface
        type(c_ptr) function c_version() bind(c, name="mf_version")
            import
        end function c_version

        type(c_ptr) function c_status_name(status) bind(c, name="mf_status_name")
            import
            integer(c_int), value :: status
        end function c_status_name

        type(c_ptr) function c_message(solver) bind(c, name="mf_message")
            import
            type(c_ptr), value :: solver
        end function c_message

        integer(c_int) function c_set(solver, option, value) bind(c, name="mf_set")
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: option(*), value(*)
        end function c_set

        integer(c_int) function c_get(solver, statistic, value) bind(c, name="mf_get")
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: statistic(*)
            real(c_double), intent(out) :: value
        end function c_get

        integer(c_int) function c_get_member(solver, number, name, value) &
            bind(c, name="mf_get_member")
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: number
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), intent(out) :: value
        end function c_get_member

        integer(c_int) function c_save(solver, path) bind(c, name="mf_save")
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: path(*)
        end function c_save

        integer(c_int) function c_load(solver, path) bind(c, name="mf_load")
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: path(*)
        end function c_load

        type(c_ptr) function c_describe_option(index) bind(c, name="mf_describe_option")
            import
            integer(c_int), value :: index
        end function c_describe_option

        type(c_ptr) function c_describe_statistic(index) bind(c, name="mf_describe_statistic")
            import
            integer(c_int), value :: index
        end function c_describe_statistic

        type(c_ptr) function c_describe_front(solver, index) bind(c, name="mf_describe_front")
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: index
        end function c_describe_front

        type(c_ptr) function c_timeline(solver, index) bind(c, name="mf_timeline")
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: index
        end function c_timeline

        type(c_ptr) function c_history(solver, index) bind(c, name="mf_history")
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: index
        end function c_history

        integer(c_size_t) function c_length(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function c_length
    end interface

contains

    ! A copy of the C string; "" for a null pointer.
    function mf_string(text) result(copy)
        type(c_ptr), intent(in) :: text
        character(:), allocatable :: copy
        character(kind=c_char), pointer :: letters(:)
        if (c_associated(text)) then
            call c_f_pointer(text, letters, [c_length(text)])
            allocate (character(size(letters)) :: copy)
            copy = transfer(letters, copy)
        else
            copy = ""
        end if
    end function mf_string

    function mf_version() result(version)
        character(:), allocatable :: version
        version = mf_string(c_version())
    end function mf_version

    function mf_status_name(status) result(name)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: name
        name = mf_string(c_status_name(status))
    end function mf_status_name

    function mf_message(solver) result(message)
        type(c_ptr), intent(in) :: solver
        character(:), allocatable :: message
        message = mf_string(c_message(solver))
    end function mf_message

    ! Blanks around the value are dropped, as an internal write leaves them.
    integer(c_int) function mf_set(solver, option, value)
        type(c_ptr), intent(in) :: solver
        character(*), intent(in) :: option, value
        mf_set = c_set(solver, trim(option)//c_null_char, trim(adjustl(value))//c_null_char)
    end function mf_set

    integer(c_int) function mf_get(solver, statistic, value)
        type(c_ptr), intent(in) :: solver
        character(*), intent(in) :: statistic
        real(c_double), intent(out) :: value
        mf_get = c_get(solver, trim(statistic)//c_null_char, value)
    end function mf_get

    integer(c_int) function mf_get_member(solver, member, statistic, value)
        type(c_ptr), intent(in) :: solver
        integer(c_int64_t), intent(in) :: member
        character(*), intent(in) :: statistic
        real(c_double), intent(out) :: value
        mf_get_member = c_get_member(solver, member, trim(statistic)//c_null_char, value)
    end function mf_get_member

    integer(c_int) function mf_save(solver, path)
        type(c_ptr), intent(in) :: solver
        character(*), intent(in) :: path
        mf_save = c_save(solver, trim(path)//c_null_char)
    end function mf_save

    integer(c_int) function mf_load(solver, path)
        type(c_ptr), intent(in) :: solver
        character(*), intent(in) :: path
        mf_load = c_load(solver, trim(path)//c_null_char)
    end function mf_load

    function mf_describe_option(index) result(option)
        integer(c_int), intent(in) :: index
        type(mf_description), pointer :: option
        type(c_ptr) :: address
        address = c_describe_option(index)
        nullify (option)
        if (c_associated(address)) call c_f_pointer(address, option)
    end function mf_describe_option

    function mf_describe_statistic(index) result(statistic)
        integer(c_int), intent(in) :: index
        type(mf_description), pointer :: statistic
        type(c_ptr) :: address
        address = c_describe_statistic(index)
        nullify (statistic)
        if (c_associated(address)) call c_f_pointer(address, statistic)
    end function mf_describe_statistic

    function mf_describe_front(solver, index) result(front)
        type(c_ptr), intent(in) :: solver
        integer(c_int64_t), intent(in) :: index
        type(mf_front), pointer :: front
        type(c_ptr) :: address
        address = c_describe_front(solver, index)
        nullify (front)
        if (c_associated(address)) call c_f_pointer(address, front)
    end function mf_describe_front

    function mf_timeline(solver, index) result(span)
        type(c_ptr), intent(in) :: solver
        integer(c_int64_t), intent(in) :: index
        type(mf_span), pointer :: span
        type(c_ptr) :: address
        address = c_timeline(solver, index)
        nullify (span)
        if (c_associated(address)) call c_f_pointer(address, span)
    end function mf_timeline

    function mf_history(solver, index) result(iterate)
        type(c_ptr), intent(in) :: solver
        integer(c_int64_t), intent(in) :: index
        type(mf_iterate), pointer :: iterate
        type(c_ptr) :: address
        address = c_history(solver, index)
        nullify (iterate)
        if (c_associated(address)) call c_f_pointer(address, iterate)
    end function mf_history

end module mfsolve
