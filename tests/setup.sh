#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, and nothing else.
#   tests/setup.sh build    the compiler and libraries; NVRTC too if there is an NVIDIA driver
#   tests/setup.sh test     as build; cmocka, NVRTC, the programs that tests run, and the Python packages, in build/venv
#   tests/setup.sh lint     as test; the formatters and linters
#   tests/setup.sh gpu      as test; CuPy and PyTorch too if there is an NVIDIA driver
#   tests/setup.sh aarch64  as test; a cross-compiler, qemu-user, and the libraries for aarch64, in build/sysroot
#   tests/setup.sh cuda12   as test; the oldest NVRTC and cuda.h that rigpipe supports, in build/cuda12
set -euo pipefail
cd "$(dirname "$0")/.."

level=${1:-test}
if [[ ! $level =~ ^(build|test|lint|gpu|aarch64|cuda12)$ ]]; then
    echo "usage: tests/setup.sh [build|test|lint|gpu|aarch64|cuda12]" >&2
    exit 2
fi

has() { command -v "$1" >/dev/null; }

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        echo "setup: there is no sudo; run this as root, then try again: $*" >&2
        exit 1
    fi
}

# Takes PACKAGE, or PACKAGE:COMMAND to skip the package if COMMAND is already on the path.
install_packages() {
    local wanted missing=()
    for wanted in "$@"; do
        if [[ $wanted == *:* ]]; then
            has "${wanted#*:}" || missing+=("${wanted%:*}")
        elif [[ $(dpkg-query -W -f '${Status}' "$wanted" 2>/dev/null) != *'ok installed'* ]]; then
            missing+=("$wanted")
        fi
    done
    ((${#missing[@]})) || return 0
    if ! has apt-get; then
        echo "setup: there is no apt-get; going on, but the build needs your system's: ${missing[*]}" >&2
        return 0
    fi
    echo "setup: installing ${missing[*]}"
    # One unreachable third-party source fails the update, though the packages that we need may be there.
    as_root apt-get update -qq || echo "setup: apt-get update failed; trying the lists at hand" >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

make_venv() {
    build/venv/bin/python -m pip --version &>/dev/null && return
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv ca-certificates
    python3 -m venv --clear build/venv
}

# pip asks the index only for what is not there yet.
pip_install() {
    make_venv
    build/venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

# The NVIDIA driver's major version; nothing if there is no driver.
driver_version() {
    {
        cat /sys/module/nvidia/version || nvidia-smi --query-gpu=driver_version --format=csv,noheader
    } 2>/dev/null | sed -n '1s/^\([0-9][0-9]*\)\..*/\1/p' || true
}

# Searches the same places as rigpipe.
has_nvrtc() {
    local folder loader_path
    [[ -n ${RIGPIPE_NVRTC:-} ]] && return
    [[ $(PATH=$PATH:/sbin ldconfig -p) =~ libnvrtc\.so\.1[23] ]] && return
    IFS=: read -ra loader_path <<<"${LD_LIBRARY_PATH:-}"
    for folder in "${loader_path[@]}" ${CUDA_HOME:+"$CUDA_HOME/lib64"} /usr/local/cuda*/lib64 build/nvrtc; do
        [[ -e $folder/libnvrtc.so.13 || -e $folder/libnvrtc.so.12 ]] && return
    done
    return 1
}

fetch_nvrtc() {
    local driver=$1 wheel='nvidia-cuda-nvrtc>=13,<14' library
    if [[ -n $driver ]] && ((driver < 580)); then
        wheel=nvidia-cuda-nvrtc-cu12
    fi
    echo "setup: no NVRTC found; fetching $wheel into build/nvrtc"
    pip_install --upgrade --only-binary :all: --target build/nvrtc-wheel "$wheel"
    library=$(find build/nvrtc-wheel -name 'libnvrtc.so.1[23]' -print -quit)
    if [[ -z $library ]]; then
        echo "setup: $wheel holds no libnvrtc; install the CUDA Toolkit, or set RIGPIPE_NVRTC" >&2
        exit 1
    fi
    ln -sfn "$(dirname "${library#build/}")" build/nvrtc
}

# apt works on lists of its own here, so the system's architectures and packages stay as they are.
unpack_for_aarch64() {
    local sysroot=$PWD/build/sysroot package link
    [[ $(cat "$sysroot/packages" 2>/dev/null) != "$*" ]] || return 0
    echo "setup: unpacking $* for aarch64 into build/sysroot"
    rm -rf "$sysroot"
    mkdir -p "$sysroot"/apt/{lists,archives}/partial
    touch "$sysroot/apt/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$sysroot/apt" -o Dir::State::status="$sysroot/apt/status" -o Dir::Cache="$sysroot/apt")
    "${apt[@]}" update || true
    if ! "${apt[@]}" install --download-only --no-install-recommends "$@"; then
        echo "setup: apt's sources must offer arm64 packages; Debian's do, and Ubuntu's need its ports archive" >&2
        exit 1
    fi
    for package in "$sysroot"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    rm -rf "$sysroot/apt"
    find "$sysroot" -type l -lname '/*' -print0 | while read -rd '' link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
    # From Debian 13 on, the libraries are all under /usr, and none of their packages holds this link.
    [[ -e $sysroot/lib ]] || ln -s usr/lib "$sysroot/lib"
    echo "$*" >"$sysroot/packages"
}

libraries=(libc6-dev libpng-dev libjpeg-dev libtiff-dev libjansson-dev libyaml-dev libmicrohttpd-dev libisal-dev
    libcfitsio-dev libexpat1-dev)
for_modules=(pkg-config:pkg-config libavformat-dev libzstd-dev liblz4-dev libbz2-dev libsqlite3-dev libraw-dev
    libaravis-dev libusb-1.0-0-dev libgstreamer-plugins-base1.0-dev gstreamer1.0-plugins-base gstreamer1.0-plugins-good)
packages=(gcc:cc make:make cmake:cmake "${libraries[@]}" "${for_modules[@]}" libopenmpi-dev openmpi-bin:mpirun)
if [[ $level != build ]]; then
    packages+=(libcmocka-dev ffmpeg:ffmpeg python3-dev strace:strace iproute2:ip
        g++:c++ man-db:man groff-base:groff zsh:zsh fish:fish dpkg-dev:dpkg-shlibdeps file:file
        libimage-exiftool-perl:exiftool)
    # Ubuntu has Chromium only as a snap, and lacks the virtual cameras' kernel. Those tests skip there.
    if grep -qsx ID=debian /etc/os-release; then
        packages+=(chromium:chromium)
        if [[ $(uname -m) == x86_64 && -e ${RIGPIPE_VIVID:-../shared/tools/with-vivid} ]]; then
            packages+=(qemu-system-x86 busybox-static kmod v4l-utils)
        fi
    fi
fi
[[ $level != lint ]] || packages+=(git:git clang-format:clang-format clang-tidy:clang-tidy shellcheck:shellcheck)
[[ $level != aarch64 ]] || packages+=(gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc qemu-user:qemu-aarch64)
install_packages "${packages[@]}"
[[ $level != aarch64 ]] || unpack_for_aarch64 "${libraries[@]}" libcmocka-dev

[[ $level == build ]] || pip_install -r tests/requirements.txt
[[ $level != lint ]] || pip_install -r tests/requirements-lint.txt

driver=$(driver_version)
if [[ $level != build || -n $driver ]] && ! has_nvrtc; then
    fetch_nvrtc "$driver"
fi
if [[ $level == gpu && -n $driver ]]; then
    pip_install torch "cupy-cuda$((driver < 580 ? 12 : 13))x"
fi
if [[ $level == cuda12 && ! -e build/cuda12/nvidia/cuda_nvrtc/lib/libnvrtc.so.12 ]]; then
    pip_install --upgrade --only-binary :all: --target build/cuda12 nvidia-cuda-{nvrtc,runtime}-cu12=='12.0.*'
fi
