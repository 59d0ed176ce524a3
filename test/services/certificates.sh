# shellcheck shell=bash

# make_certificates OPENSSL fills ./tls for a database server. test/realsvc/sql.go describes it.
make_certificates() (
  local new=("$1" req -quiet -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc) name
  local leaf=(-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE)
  mkdir tls
  cd tls || exit
  for name in ca stranger; do "${new[@]}" -subj "/CN=$name" -keyout $name.key -out $name.pem; done
  "${new[@]}" "${leaf[@]}" -subj /CN=server -addext subjectAltName=DNS:localhost -keyout server.key -out server.pem
  "${new[@]}" "${leaf[@]}" -subj /CN=certified -keyout client.key -out client.pem
)
