#!/bin/sh
# Lets bubblewrap, and the runsc that it starts, use user namespaces under Ubuntu's AppArmor rule.
# Run it as root. docs/reference/doctor.md says what this changes.
set -eu
# A copy gets the profile, as Ubuntu may have its own for /usr/bin/bwrap, which stops runsc.
copy=/usr/local/libexec/importgate-apparmor/bwrap
profile=/etc/apparmor.d/importgate-bwrap

original=$(dirname "$0")/bwrap
[ -x "$original" ] || original=$(command -v bwrap) ||
  { echo "Install bubblewrap first: apt-get install bubblewrap" >&2 && exit 1; }
install -D -o root -g root -m 755 "$original" "$copy"
printf '%s\n' 'abi <abi/4.0>,' \
  "profile importgate-bwrap $copy flags=(unconfined) {" '  userns,' '}' >"$profile"
apparmor_parser --replace "$profile"
