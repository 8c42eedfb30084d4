# shellcheck shell=bash
# Sourced by the other scripts. Leaves them at the top of the source tree.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

usage() {
	say "usage: scripts/${0##*/} $1"
	exit 2
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	tail -n 60 <<<"$output" >&2
	die "failed: $*"
}

# install_npm_packages DIRECTORY
install_npm_packages() {
	if [[ $1/package-lock.json -nt $1/node_modules/.package-lock.json ]]; then
		say "Installing the npm packages in $1"
		quietly env -C "$1" npm ci --no-audit --no-fund --ignore-scripts
	fi
}

# The files that say where this machine's Debian or Ubuntu packages come from.
apt_sources() {
	find /etc/apt/sources.list* -type f \( -name '*.list' -o -name '*.sources' \) \
		-exec grep -lE 'debian|ubuntu' {} +
}

# make_in NAME TARGET [CONFIGURE_OPTION...]: in build/NAME, which is configured first if need be.
make_in() {
	local directory=build/$1 target=$2
	shift 2
	mkdir -p "$directory"
	(
		# Two runs at once take turns.
		flock 9
		[[ configure -nt configure.ac && -f Makefile.in ]] || quietly autoreconf --install --force
		cd "$directory" || exit
		[[ -f Makefile ]] || quietly ../../configure "$@"
		quietly make -s -j"$(nproc)" "$target"
	) 9>build/.lock
}

# build NAME [CONFIGURE_OPTION...]: builds the programs in build/NAME.
build() {
	say "Building in build/$1"
	make_in "$1" all "${@:2}"
}

# build_test_programs NAME PROGRAM...: after the product, which alone needs optimising.
build_test_programs() {
	quietly make -s -j"$(nproc)" -C "build/$1" CFLAGS='-O0 -g1' "${@:2}"
}

# build_tests NAME [CONFIGURE_OPTION...]: the same, with the tests and with warnings as errors.
build_tests() {
	build "$@" --enable-werror
	# It makes and checks the tests' data, so it is optimised.
	make_in "$1" tests/libsupport.a
	build_test_programs "$1" tests/unit-tests tests/e2e-tests
}
