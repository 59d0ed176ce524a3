# shellcheck shell=bash
# Kubernetes's own API server, and systemd's checker. The tests start the server, for as long as they need it.

validators_install() {
  [ "$(uname)" = Linux ] || return 0 # the tests that use them are Linux's alone
  command -v systemd-analyze >/dev/null || die "systemd-analyze is not on PATH. Install it (apt install systemd), then run this again."
  provide validators from_conda kubernetes-{server,client}=1.34.3 etcd=3.4.16
}

validators_export() { export WEIR_TEST_VALIDATORS=$cache/validators/bin; }
