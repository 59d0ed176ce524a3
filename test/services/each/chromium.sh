# shellcheck shell=bash
# Chromium, which tests find on PATH, and a Python with Playwright to drive it.

chromium_install() {
  if ! command -v chromium >/dev/null && command -v apt-get >/dev/null; then
    provide chromium unpack_chromium chromium
    PATH=$PATH:$cache/chromium/bin
  fi
  need chromium
  provide playwright from_pip playwright==1.66.1
}

# Debian's launcher knows only the system's folders. So does fontconfig, and with no font Chromium draws no text.
unpack_chromium() {
  from_debian "$@"
  local libraries=("$1"/usr/lib/*-linux-*)
  mkdir -p "$1/bin"
  echo "<fontconfig><include ignore_missing='yes'>/etc/fonts/fonts.conf</include>
<dir>$1/usr/share/fonts</dir><cachedir>$1/font-cache</cachedir></fontconfig>" >"$1/fonts.conf"
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q FONTCONFIG_FILE=%q exec %q "$@"\n' \
    "${libraries[0]}:${libraries[0]}/pulseaudio" "$1/fonts.conf" "$1/usr/lib/chromium/chromium" >"$1/bin/chromium"
  chmod +x "$1/bin/chromium"
}

chromium_export() { export WEIR_TEST_PLAYWRIGHT=$cache/playwright/bin/python; }
