# shellcheck shell=bash
# What the scripts named `check` share. Each works in a new folder outside the checkout.
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../tools/setup.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

unset LD_LIBRARY_PATH MFSOLVE_OPTIONS PYTHONPATH
export OMP_WAIT_POLICY=passive

fail() {
    say "Failed: $*"
    exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    "$@" >"$work/output" 2>&1 || {
        cat "$work/output" >&2
        fail "$*"
    }
}

# A repository of the tracked files as they are now, in $work/mfsolve. Where ccache is in use, a
# build in its folder `build` has the relative paths of the checkout's own, and so finds its objects.
copy_sources() {
    mkdir "$work/mfsolve"
    (cd "$root" && git ls-files -z | xargs -0 cp --parents --preserve=mode -t "$work/mfsolve")
    quietly git -C "$work/mfsolve" init
    git -C "$work/mfsolve" add --all
    git -C "$work/mfsolve" -c user.name=test -c user.email= -c commit.gpgsign=false \
        commit --quiet --message "The working tree"
    export CCACHE_BASEDIR=$work
}

# finds_gpu_module COMMAND...: the command, made to use a GPU that no machine has, gets as far as
# asking CUDA for it.
finds_gpu_module() {
    local printed
    if printed=$(MFSOLVE_OPTIONS="device=gpu gpu_device=999" "$@" 2>&1); then
        fail "$* found the GPU 999"
    fi
    [[ $printed == *"no GPU can be used"* && $printed != *libmfsolve_cuda* ]] ||
        fail "$* did not load the CUDA module: $printed"
}
