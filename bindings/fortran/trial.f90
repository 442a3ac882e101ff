! What mfsolve.f90 needs of Fortran 2018, to tell whether the compiler has it.
program trial
    implicit none (type, external)
    interface
        subroutine takes_anything(array) bind(c)
            type(*), intent(in), optional :: array(*)
        end subroutine takes_anything
    end interface
end program trial
