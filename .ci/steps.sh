# The steps of .ci/run. Each builds what it needs under $scratch.

strict=-Ccmake.define.BANDITCORE_STRICT=ON
quick=-Ccmake.define.BANDITCORE_QUICK=ON
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_COMPILE=0

debian_packages() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local sudo=; [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get -qq update
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "$@" >/dev/null
}

conda_forge() { micromamba create -q -y -p "$scratch/$1" -c conda-forge "${@:2}"; }

# environment NAME [PIP ARGUMENTS]: makes $scratch/NAME if need be, and installs into it.
environment() {
    local folder=$scratch/$1
    [ -d "$folder" ] || "${python:-python3}" -m venv "$folder"
    "$folder/bin/pip" -q install "${@:2}"
}

# From outside the checkout, so that only the installed package can be imported.
outside() { (cd "$scratch" && "$@"); }

# test_installed NAME [PYTEST ARGUMENTS], under the command in $launcher, if any.
test_installed() {
    outside ${launcher:-} "$scratch/$1/bin/python" -m pytest -q -p no:cacheprovider \
        -n auto --dist worksteal "${@:2}"
}

# A manylinux wheel that is built from the sdist, in the environment `wheel` with nothing else.
install_wheel() {
    [ ! -d "$scratch/wheel" ] || return 0
    environment packaging build auditwheel patchelf
    CC=gcc "$scratch/packaging/bin/python" -m build "$strict" --outdir "$scratch/dist" >"$scratch/build.log" 2>&1 ||
        { cat "$scratch/build.log"; return 1; }
    PATH=$scratch/packaging/bin:$PATH auditwheel repair -w "$scratch/wheelhouse" "$scratch"/dist/*.whl
    environment wheel "$scratch"/wheelhouse/*manylinux*.whl
}

build_tools() { [ -d "$scratch/variant" ] || environment variant --group build --group test; }

# Replaces banditcore in the environment `variant`. The builds share a folder, so Cython runs once.
build_variant() {
    build_tools
    rm -f "$scratch/build/CMakeCache.txt"
    PATH=$scratch/variant/bin:$PATH environment variant --no-build-isolation \
        -Cbuild-dir="$scratch/build" "$strict" "$quick" "$@" "$root"
}

# cross_compile NAME [CMAKE ARGUMENTS]: the C core and tests/native, into $scratch/NAME.
cross_compile() {
    build_tools
    local PATH=$scratch/variant/bin:$PATH
    cmake -S tests/native -B "$scratch/$1" -G Ninja --log-level=WARNING \
        -DCMAKE_BUILD_TYPE=Release -DBANDITCORE_STRICT=ON \
        -DPython_NumPy_INCLUDE_DIRS="$(python -c 'import numpy; print(numpy.get_include())')" "${@:2}"
    ninja -C "$scratch/$1" --quiet
}

step_tests() {
    make test lint docs VENV="$scratch/dev"
}

step_wheel() {
    install_wheel
    outside "$scratch/wheel/bin/banditcore" compare
    BANDITCORE_NUM_THREADS=3 outside "$scratch/wheel/bin/python" \
        -c "import banditcore as b; assert b.get_num_threads() == 3"
    local installed file
    installed=$(echo "$scratch"/wheel/lib/python*/site-packages)
    for file in $(git -C src ls-files ':!*.pyx' ':!*.pxd'); do cmp "src/$file" "$installed/$file"; done
    cmp NOTICES.txt "$installed"/banditcore-*.dist-info/licenses/NOTICES.txt
    environment wheel --group test-runner
    test_installed wheel "$root"/tests/core/test_{backends,saved_files,forced_shortcuts}.py
}

step_cpus() {
    debian_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    cross_compile aarch64 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
        -DCMAKE_EXE_LINKER_FLAGS=-static
    qemu-aarch64 "$scratch/aarch64/check_kernels"
    qemu-aarch64 "$scratch/aarch64/check_pool"
    # The AVX-512 layout in baseline instructions, for machines that cannot run the real ones. It
    # goes by the name of the back end that needs no check of the CPU.
    gcc -O3 -Wall -Wextra -Werror -Wno-psabi -Icsrc -DLANES=8 -DBACKEND=neon -DBC_HAVE_neon \
        tests/native/check_kernels.c csrc/kernels/*.c -lm -o "$scratch/check"
    "$scratch/check"

    if [ -n "${OPENBLAS_CORETYPE:-}" ]; then
        echo "Skipping the CPU without AVX: OPENBLAS_CORETYPE forces kernels that it may lack."
        return
    fi
    install_wheel
    local no_avx=(qemu-x86_64 -cpu Nehalem "$scratch/wheel/bin/python")
    outside "${no_avx[@]}" -c "import banditcore as b; assert b.available_backends() == ('blas',)"
    outside "${no_avx[@]}" -m banditcore compare --rounds 500 --seeds 1
}

step_windows() {
    debian_packages clang lld llvm libwine-dev gcc-mingw-w64-x86-64-win32 wine wine64
    cross_compile clang-cl --toolchain "$root/tests/native/clang-cl.cmake"
    # MinGW's own isnan fails -Wconversion.
    cross_compile mingw -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-win32 \
        -DBANDITCORE_STRICT=OFF
    local -x WINEPREFIX=$scratch/wine WINEDEBUG=-all
    local check
    for check in "$scratch"/{clang-cl,mingw}/check_{kernels,pool}.exe; do wine "$check"; done
    wineserver --wait
}

# One build checks three things: the newest Python, Clang, and installing from git.
step_versions() {
    debian_packages clang
    conda_forge newest_python "python=3.15=*_cp315"
    CC=clang python=$scratch/newest_python/bin/python environment newest "$strict" "git+file://$root"
    outside "$scratch/newest/bin/python" -m banditcore compare
    environment newest --group test
    test_installed newest "$root/tests/core"
}

# Most other files of tests import Polars, which has no free-threaded build.
step_free_threading() {
    conda_forge free_python "python-freethreading=3.14"
    python=$scratch/free_python/bin/python environment free "$strict" "$quick" "$root"
    environment free --group test-runner
    test_installed free \
        "$root"/tests/core/test_{threads,thread_defaults,ctrl_c,signal_handlers,checkpoints,seeds,saving,learning}.py
}

# Every other step runs its one back end too, so this needs few tests.
step_portable() {
    build_variant -Ccmake.define.BANDITCORE_PORTABLE=ON
    outside "$scratch/variant/bin/python" \
        -c "import banditcore as b; assert b.available_backends() == ('blas',) and b.get_num_threads() == 1"
    test_installed variant "$root"/tests/core/test_{backends,threads,forced_shortcuts,saved_files}.py
}

# sanitized KINDS RUNTIME PYTEST ARGUMENTS
sanitized() {
    # A build type of None keeps the asserts.
    # Below -O2, GCC fuses no multiply-adds, and the kernels would not round as the shipped ones do.
    CC=gcc CFLAGS="-O2 -fsanitize=$1 -fno-sanitize-recover=all" build_variant \
        -Ccmake.build-type=None -Cinstall.strip=false
    # Python leaks at exit by design. ThreadSanitizer needs a fixed address layout.
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
        TSAN_OPTIONS=halt_on_error=1:die_after_fork=0 OPENBLAS_NUM_THREADS=1 \
        launcher="setarch -R env LD_PRELOAD=$(gcc -print-file-name="$2")" \
        test_installed variant --capture=sys -m "not address_limit" "${@:3}"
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
