# shellcheck shell=bash
# What tools/demo, tools/check and .ci/run share: find what the machine lacks, install it, build.
# A package counts as present when its files are, wherever they came from.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
missing=()

say() { printf '==> %s\n' "$*" >&2; }

has_command() { command -v "$1" >/dev/null; }

# has_file FOLDERS NAME: whether one of the colon-separated folders, or a folder in it, holds NAME.
has_file() {
    local folders folder file
    IFS=: read -ra folders <<<"$1"
    for folder in "${folders[@]}"; do
        [[ -n $folder ]] || continue
        for file in "$folder/$2" "$folder"/*/"$2"; do
            [[ -e $file ]] && return 0
        done
    done
    return 1
}

# in_prefixes FOLDER: that folder in each prefix that CMake searches, separated by colons.
in_prefixes() {
    local prefixes
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}/usr/local:/usr"
    printf '%s:' "${prefixes[@]/%//$1}"
}

has_header() { has_file "$(in_prefixes include)${CMAKE_INCLUDE_PATH:-}" "$1"; }

has_library() {
    local folders
    folders=$(in_prefixes lib)$(in_prefixes lib64)${CMAKE_LIBRARY_PATH:-}
    has_file "$folders" "lib$1.so" || has_file "$folders" "lib$1.a"
}

has_compilers() {
    local compiler=${CC:-cc} cxx=${CXX:-c++}
    has_command "${compiler%% *}" && has_command "${cxx%% *}" && has_command make
}

has_python_module() { python3 -c "import $1" 2>/dev/null; }

# need PACKAGE TEST...: notes the package as missing unless the test succeeds.
need() { "${@:2}" || missing+=("$1"); }

# need_build_packages [CMAKE_OPTION...]: notes what the library and the command lack.
need_build_packages() {
    local option CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:-}
    for option in "$@"; do
        if [[ $option == -DCMAKE_PREFIX_PATH[:=]* ]]; then
            option=${option#*=}
            CMAKE_PREFIX_PATH=${option//;/:}${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
        fi
    done
    need build-essential has_compilers
    need cmake has_command cmake
    need libmetis-dev has_header metis.h
    need libsuitesparse-dev has_header amd.h
    need libopenblas-dev has_library openblas
    need liblapacke-dev has_header lapacke.h
    need zlib1g-dev has_header zlib.h
    need libarchive-dev has_header archive.h
}

# Names the missing packages and stops.
give_up() {
    say "Cannot install the missing packages: $1."
    say "Install these, or your system's equivalents, and run this again:"
    printf '    %s\n' "apt-get install ${missing[*]}" >&2
    exit 1
}

# Installs the packages noted so far, if there are any.
install_missing() {
    ((${#missing[@]})) || return 0
    has_command apt-get || give_up "this system has no apt-get"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
    if (($(id -u) != 0)); then
        has_command sudo || give_up "that needs root, and there is no sudo"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing ${missing[*]}"
    # One broken source fails the update, though the others may well have the packages.
    "${apt[@]}" update || say "The package lists are not all up to date; trying anyway"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || give_up "apt-get failed"
    missing=()
}

# build FOLDER [CMAKE_OPTION...]
build() {
    say "Building in $1"
    cmake -S "$root" -B "$1" "${@:2}"
    cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# build_for_this_machine [CMAKE_OPTION...]: in build/, which keeps an earlier choice of GPUs.
build_for_this_machine() {
    [[ -e $root/build/CMakeCache.txt ]] || set -- -DMFSOLVE_CUDA=NATIVE "$@"
    build "$root/build" "$@"
    [[ -e $root/build/libmfsolve_cuda.so ]] ||
        say "Built without CUDA. Where nvcc is found, -DMFSOLVE_CUDA=AUTO builds for all GPUs."
}

# run_tests FOLDER: all but those that match MFSOLVE_SKIPPED_TESTS.
run_tests() {
    say "Running the tests in $1"
    (cd "$1" && ctest --output-on-failure --no-tests=error --parallel "$(nproc)" \
        --exclude-regex "${MFSOLVE_SKIPPED_TESTS:-^$}")
}

# Open MPI must be told that it may run as root, and more processes than there are cores. The rest
# spares each start the search for networks and devices, and each exit with 1 a second's wait.
configure_open_mpi() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 \
        OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader \
        OMPI_MCA_osc=sm OMPI_MCA_odls_base_sigkill_timeout=0 HWLOC_PLUGINS_PATH=/dev/null \
        OPENBLAS_NUM_THREADS=1
}
