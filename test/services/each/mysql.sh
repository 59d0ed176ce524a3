# shellcheck shell=bash
# MySQL, whose user root has no password. It offers TLS.

# shellcheck source=/dev/null
. "$services_dir/certificates.sh"

mysql_install() { provide mysql from_conda mysql-server=9.6.0; }

mysql_export() {
  take_port mysql_port
  export WEIR_TEST_MYSQL=mysql://root@127.0.0.1:$mysql_port/mysql WEIR_TEST_MYSQL_TLS=$data/mysql/tls
}

mysql_start() {
  local server=("$cache/mysql/bin/mysqld" --no-defaults "--user=$(id -un)" "--datadir=$PWD/tables")
  make_certificates "$cache/mysql/bin/openssl"
  server+=("--ssl-ca=$PWD/tls/ca.pem" "--ssl-cert=$PWD/tls/server.pem" "--ssl-key=$PWD/tls/server.key")
  "${server[@]}" --initialize-insecure
  # The socket's path is relative, since a whole one may be too long.
  daemon server "${server[@]}" "--port=$mysql_port" --bind-address=127.0.0.1 --socket=socket --mysqlx=OFF --skip-log-bin
  until_true grep -qs 'ready for connections' server.log
}
