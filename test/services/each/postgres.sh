# shellcheck shell=bash
# PostgreSQL, whose user postgres has no password. It offers TLS.

# shellcheck source=/dev/null
. "$services_dir/certificates.sh"

postgres_install() { provide postgres from_conda postgresql=18.6; }

postgres_export() {
  take_port postgres_port
  export WEIR_TEST_POSTGRES=postgres://postgres@127.0.0.1:$postgres_port/postgres WEIR_TEST_POSTGRES_TLS=$data/postgres/tls
}

postgres_start() {
  local bin=$cache/postgres/bin as=(env)
  mkdir -m 700 tables
  make_certificates "$bin/openssl"
  if [ "$EUID" -eq 0 ]; then # it refuses to run as root
    as=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
    chown nobody tables tls/server.key
  fi
  stop_signal=QUIT # after KILL, its workers and shared memory would linger
  "${as[@]}" "$bin/initdb" --pgdata tables --username postgres --auth trust --encoding UTF8 --no-locale --no-sync
  printf '%s\n' 'hostssl all certified all cert' 'host all certified all reject' 'host all all all trust' >tables/pg_hba.conf
  daemon server "${as[@]}" "$bin/postgres" -D tables -c "port=$postgres_port" \
    -c listen_addresses=127.0.0.1 -c unix_socket_directories= \
    -c ssl=on -c "ssl_ca_file=$PWD/tls/ca.pem" -c "ssl_cert_file=$PWD/tls/server.pem" -c "ssl_key_file=$PWD/tls/server.key"
  until_true "$bin/pg_isready" --host 127.0.0.1 --port "$postgres_port" --username postgres
}
