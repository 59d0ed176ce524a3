# shellcheck shell=bash
# Fetches pinned programs, once, into folders of $cache.

# Root's home is closed to the user that PostgreSQL has to run as.
if [ "$EUID" -eq 0 ]; then cache=/var/cache; else cache=${XDG_CACHE_HOME:-$HOME/.cache}; fi
cache=${WEIR_TEST_CACHE:-$cache/weir-test}

# The tests and the benchmark share it.
duckdb_pin=duckdb==2.0.1

say() { echo "$0: $*" >&2; }
die() {
  say "$@"
  exit 1
}

# need PROGRAM... stops, saying how to get it, at the first that is missing.
need() {
  local program how
  for program; do
    command -v "$program" >/dev/null && continue
    case $program in
      java | javac) how="a JDK, 17 or later (apt install default-jdk-headless, brew install openjdk)" ;;
      mvn) how="Maven (apt install maven, brew install maven)" ;;
      promtool) how="Prometheus (apt install prometheus, brew install prometheus)" ;;
      python3) how="Python 3.10 or later with venv (apt install python3-venv, brew install python)" ;;
      micromamba) how="it, a single file that needs no root (brew install micromamba, or as
https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html says)" ;;
      *) how="it (apt install $program, brew install $program)" ;;
    esac
    die "$program is not on PATH. Install $how, then run this again."
  done
}

# provide NAME FETCHER PIN... has FETCHER fill $cache/NAME, unless that already holds those pins.
provide() {
  local dir=$cache/$1 fetcher=$2
  shift 2
  [ -f "$dir/.pins" ] && [ "$(<"$dir/.pins")" = "$*" ] && return
  say "installing $dir"
  mkdir -p "$cache"
  rm -rf "$dir"
  "$fetcher" "$dir" "$@" >&2
  echo "$*" >"$dir/.pins"
}

# from_conda DIR PACKAGE=VERSION... makes DIR/bin.
from_conda() {
  need micromamba
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

# from_pip DIR PACKAGE==VERSION... makes DIR/bin/python.
from_pip() {
  python3 -m venv "$1"
  # PySpark comes as source, and pip would deflate its 450 MB of jars only to unpack them again.
  printf '%s\n' '[bdist_wheel]' compression=stored >"$1/setuptools.cfg"
  DIST_EXTRA_CONFIG=$1/setuptools.cfg "$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "${@:2}"
}

# from_debian DIR PACKAGE unpacks it in DIR, with the libraries that the system lacks. It needs no root.
from_debian() {
  local apt=(apt-get -qq -o "Dir::State::Lists=$1/apt/lists" -o "Dir::Cache=$1/apt" -o Debug::NoLocking=true) deb
  mkdir -p "$1"/apt/{lists,archives}/partial
  "${apt[@]}" update
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "$2"
  for deb in "$1"/apt/archives/*.deb; do dpkg-deb --extract "$deb" "$1"; done
  rm -rf "$1/apt"
}

# from_maven DIR GROUP:ARTIFACT:VERSION[:CLASSIFIER]... puts those jars, and all that they need, in DIR/jars.
from_maven() {
  need mvn
  local dependency='<dependency><groupId>\1</groupId><artifactId>\2</artifactId><version>\3</version><classifier>\4</classifier></dependency>'
  mkdir "$1"
  cat >"$1/pom.xml" <<XML
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>weir</groupId><artifactId>${1##*/}</artifactId><version>0</version>
  <dependencies>$(printf '%s\n' "${@:2}" | sed -E "s|([^:]*):([^:]*):([^:]*):?(.*)|$dependency|")</dependencies>
</project>
XML
  mvn --batch-mode --quiet --file "$1/pom.xml" -DincludeScope=runtime -DoutputDirectory=jars dependency:copy-dependencies
}
