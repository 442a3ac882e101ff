! A program that uses MKL's Fortran module. It prints x, and the count of negative eigenvalues.
program with_module
    use, intrinsic :: iso_fortran_env, only: real64
    use mkl_pardiso, only: mkl_pardiso_handle, pardiso, pardisoinit
    implicit none(type, external)
    type(mkl_pardiso_handle) :: pt(64)
    integer :: iparm(64), perm(3), error
    integer, parameter :: ia(4) = [1, 3, 5, 6], ja(5) = [1, 2, 2, 3, 3]
    real(real64), parameter :: a(5) = [2, 1, 3, 1, 0]
    real(real64) :: b(3), x(3)

    b = [4, 10, 2]
    call pardisoinit(pt, -2, iparm)
    call pardiso(pt, 1, 1, -2, 13, 3, a, ia, ja, perm, 1, iparm, 0, b, x, error)
    if (error /= 0) error stop
    print "(3f6.2, i2)", x, iparm(23)
    call pardiso(pt, 1, 1, -2, -1, 3, a, ia, ja, perm, 1, iparm, 0, b, x, error)
end program with_module
