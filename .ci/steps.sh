# The steps of .ci/run. Each builds what it needs under $scratch.

strict=-Ccmake.define.BANDITCORE_STRICT=ON
export PIP_DISABLE_PIP_VERSION_CHECK=1

debian_packages() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local sudo=; [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get -qq update
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y "$@" >/dev/null
}

conda_forge() { micromamba create -q -y -p "$scratch/$1" -c conda-forge "${@:2}"; }

# environment NAME [PIP ARGUMENTS]: makes $scratch/NAME if need be, and installs into it.
environment() {
    local folder=$scratch/$1
    if [ ! -d "$folder" ]; then
        "${python:-python3}" -m venv "$folder"
        "$folder/bin/pip" -q install "pip>=25.1"
    fi
    [ $# -eq 1 ] || "$folder/bin/pip" -q install "${@:2}"
}

# From outside the checkout, so that only the installed package can be imported.
outside() { (cd "$scratch" && "$@"); }

test_installed() {
    outside "$scratch/$1/bin/python" -m pytest -q -p no:cacheprovider "${@:2}"
}

# The sdist, and a manylinux wheel that is built from it.
distributions() {
    [ ! -d "$scratch/wheelhouse" ] || return 0
    environment packaging build auditwheel patchelf
    CC=gcc "$scratch/packaging/bin/python" -m build "$strict" --outdir "$scratch/dist" >"$scratch/build.log" 2>&1 ||
        { cat "$scratch/build.log"; return 1; }
    PATH=$scratch/packaging/bin:$PATH auditwheel repair -w "$scratch/wheelhouse" "$scratch"/dist/*.whl
}

wheel() { echo "$scratch"/wheelhouse/*manylinux*.whl; }
sdist() { echo "$scratch"/dist/*.tar.gz; }

# Replaces banditcore in the environment `variant` with a build of the sdist.
build_variant() {
    distributions
    [ -d "$scratch/variant" ] || environment variant --group build --group test loky tqdm
    PATH=$scratch/variant/bin:$PATH environment variant --force-reinstall --no-deps --no-cache-dir \
        --no-build-isolation "$strict" "$@" "$(sdist)"
}

step_tests() {
    make test lint docs VENV="$scratch/dev"
}

step_wheel() {
    distributions
    environment wheel "$(wheel)"
    outside "$scratch/wheel/bin/banditcore" compare
    BANDITCORE_NUM_THREADS=3 outside "$scratch/wheel/bin/python" \
        -c "import banditcore as b; assert b.get_num_threads() == 3"
    environment wheel --group test --group peers
    test_installed wheel "$root/tests"
}

step_git_install() {
    environment from_git "git+file://$root"
    outside "$scratch/from_git/bin/python" -m banditcore compare
}

step_cpus() {
    debian_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    local check=(-O3 -Wall -Wextra -Werror -Wno-psabi -static -Icsrc -DBACKEND=checked
        tests/native/check_kernels.c csrc/kernels/vector.c csrc/kernels/lapack.c -lm -o "$scratch/check")
    aarch64-linux-gnu-gcc -DLANES=2 "${check[@]}"
    qemu-aarch64 "$scratch/check"
    # The AVX-512 layout in baseline instructions, for machines that cannot run the real ones.
    gcc -DLANES=8 "${check[@]}"
    "$scratch/check"

    if [ -n "${OPENBLAS_CORETYPE:-}" ]; then
        echo "Skipping the CPU without AVX: OPENBLAS_CORETYPE forces kernels that it may lack."
        return
    fi
    distributions
    environment emulated "$(wheel)"
    local no_avx=(qemu-x86_64 -cpu Nehalem "$scratch/emulated/bin/python")
    outside "${no_avx[@]}" -c "import banditcore as b; assert b.available_backends() == ('blas',)"
    outside "${no_avx[@]}" -m banditcore compare --rounds 500 --seeds 1
}

step_compilers() {
    debian_packages clang
    CC=clang build_variant
    test_installed variant "$root/tests/core"
    build_variant -Ccmake.define.BANDITCORE_PORTABLE=ON
    outside "$scratch/variant/bin/python" -c "import banditcore as b; assert b.backend() == 'blas'"
    test_installed variant "$root/tests/core"
}

step_versions() {
    distributions
    conda_forge newest_python "python=3.15"
    python=$scratch/newest_python/bin/python environment newest "$(sdist)" --group test
    test_installed newest "$root/tests/core"
}

# sanitized KINDS RUNTIME PYTEST ARGUMENTS
sanitized() {
    # A build type of None keeps the asserts.
    # Below -O2, GCC fuses no multiply-adds, and the kernels would not round as the shipped ones do.
    CC=gcc CFLAGS="-O2 -fsanitize=$1 -fno-sanitize-recover=all" build_variant \
        -Ccmake.build-type=None -Cinstall.strip=false
    # Python leaks at exit by design. ThreadSanitizer needs a fixed address layout.
    outside setarch -R env LD_PRELOAD="$(gcc -print-file-name="$2")" OPENBLAS_NUM_THREADS=1 \
        ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
        TSAN_OPTIONS=halt_on_error=1:die_after_fork=0 \
        "$scratch/variant/bin/python" -m pytest -q -p no:cacheprovider --capture=sys \
        -m "not address_limit" "${@:3}"
}

step_sanitizers() {
    sanitized address,undefined libasan.so "$root/tests/core"
    # Only these files, because importing Polars crashes under ThreadSanitizer.
    sanitized thread libtsan.so "$root"/tests/core/test_{threads,shortcuts,forced_shortcuts}.py \
        -k "(thread or large_decision) and not fork"
}

step_workflow() {
    conda_forge actionlint actionlint
    "$scratch/actionlint/bin/actionlint" .github/workflows/*.yml
}
