#!/bin/sh
# Lets bubblewrap, and the runsc that it starts, use user namespaces under Ubuntu's AppArmor rule.
# Run it as root. docs/doctor.md says what this changes.
set -eu
profile=/etc/apparmor.d/importgate-bwrap
printf '%s\n' 'abi <abi/4.0>,' \
  'profile importgate-bwrap /usr/bin/bwrap flags=(unconfined) {' '  userns,' '}' >"$profile"
apparmor_parser --replace "$profile"
