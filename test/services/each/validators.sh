# shellcheck shell=bash
# Kubernetes's own API server, with etcd and kubectl. The test that needs it, on Linux alone, starts it.

validators_install() { [ "$(uname)" != Linux ] || provide validators from_conda kubernetes-{server,client}=1.34.3 etcd=3.4.16; }

validators_export() { export WEIR_TEST_VALIDATORS=$cache/validators/bin; }
