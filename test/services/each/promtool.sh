# shellcheck shell=bash
# Prometheus's own checker of metrics and alert rules, which conda-forge's build leaves out. Tests find it on PATH.

promtool_install() {
  if ! command -v promtool >/dev/null && command -v apt-get >/dev/null; then
    provide promtool from_debian prometheus
    PATH=$PATH:$cache/promtool/usr/bin
  fi
  need promtool
}

promtool_export() { :; }
