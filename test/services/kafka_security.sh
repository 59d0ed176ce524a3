# shellcheck shell=bash
# Kafka's secure listeners, their key stores, and an MIT Kerberos KDC. test/realsvc/security.go describes them.

security_install() {
  need keytool
  provide krb5 from_conda krb5=1.22.2
  # keytool takes a second a call, so the stores are kept until their recipe changes.
  provide kafka-stores make_stores "$(declare -f make_stores | cksum)"
  stores=$cache/kafka-stores
}

make_stores() (
  mkdir "$1"
  cd "$1" || exit
  tool() { keytool -J-XX:TieredStopAtLevel=1 -noprompt "$@"; }
  pair() { tool -genkeypair -keyalg RSA -keysize 2048 -startdate -1d -validity 36500 -keystore all.p12 -storepass store-secret -alias "$1" -dname "CN=$1" "${@:2}"; }
  copy() { tool -importkeystore -srckeystore all.p12 -srcstorepass store-secret -deststorepass store-secret -srcalias "$1" -destkeystore "$2" "${@:3}"; }
  trust() { tool -importcert -alias ca -file ca.pem -storepass store-secret -keystore "$1" -storetype "$2"; }
  ssl() { "$cache/krb5/bin/openssl" "$@"; }

  pair ca -ext bc:c
  pair broker -signer ca -ext san=dns:localhost
  pair client -signer ca
  tool -exportcert -rfc -alias ca -keystore all.p12 -storepass store-secret -file ca.pem
  trust trust.jks JKS
  trust trust.p12 PKCS12
  copy broker broker.p12
  copy client client.p12
  copy client client.jks -deststoretype JKS -destkeypass key-secret
  cp client.p12 both.p12
  trust both.p12 PKCS12

  ssl pkcs12 -in client.p12 -passin pass:store-secret -nokeys -out client.pem
  ssl pkcs12 -in client.p12 -passin pass:store-secret -nocerts -noenc -out client.key
  ssl pkcs8 -topk8 -in client.key -passout pass:key-secret -out client-pkcs8.key
  ssl rsa -traditional -aes256 -in client.key -passout pass:key-secret -out client-pkcs1.key
  ssl req -x509 -newkey rsa:2048 -noenc -subj /CN=stranger -days 36500 -keyout stranger.key -out stranger.pem

  ssl genrsa -out issuer.key 2048
  local modulus
  modulus=$(ssl rsa -in issuer.key -noout -modulus | sed 's/.*=//; s/../\\x&/g')
  printf '{"keys":[{"kty":"RSA","kid":"test","alg":"RS256","e":"AQAB","n":"%s"}]}\n' >issuer.jwks \
    "$(printf %b "$modulus" | ssl base64 -A | tr '+/' '-_' | tr -d =)"
)

security_export() {
  take_port sasl_ssl_port sasl_plaintext_port mutual_tls_port kdc_port
  export WEIR_TEST_KAFKA_SASL_SSL=localhost:$sasl_ssl_port WEIR_TEST_KAFKA_SASL_PLAINTEXT=localhost:$sasl_plaintext_port
  export WEIR_TEST_KAFKA_MUTUAL_TLS=localhost:$mutual_tls_port WEIR_TEST_KAFKA_STORES=$stores WEIR_TEST_KERBEROS=$data/kafka
  secure_listeners=SASL_SSL://$WEIR_TEST_KAFKA_SASL_SSL,SASL_PLAINTEXT://$WEIR_TEST_KAFKA_SASL_PLAINTEXT,SSL://$WEIR_TEST_KAFKA_MUTUAL_TLS
}

security_settings() {
  local modules=org.apache.kafka.common.security
  printf '%s\n' "ssl.keystore.location=$stores/broker.p12" "ssl.truststore.location=$stores/trust.p12" \
    ssl.{key,trust}store.{type=PKCS12,password=store-secret} listener.name.ssl.ssl.client.auth=required \
    listener.name.sasl_ssl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER,GSSAPI \
    listener.name.sasl_plaintext.sasl.enabled.mechanisms=SCRAM-SHA-512,GSSAPI \
    connections.max.reauth.ms=3600000 listener.name.sasl_plaintext.gssapi.connections.max.reauth.ms=5000 \
    sasl.kerberos.service.name=kafka \
    "listener.name.sasl_ssl.plain.sasl.jaas.config=$modules.plain.PlainLoginModule required user_weir=\"login-secret\";" \
    listener.name.sasl_{ssl,plaintext}.scram-sha-{256,512}".sasl.jaas.config=$modules.scram.ScramLoginModule required;" \
    listener.name.sasl_{ssl,plaintext}".gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required \
      isInitiator=false useKeyTab=true storeKey=true keyTab=\"$PWD/kafka.keytab\" principal=\"kafka/localhost@WEIR.TEST\";" \
    "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=$modules.oauthbearer.OAuthBearerLoginModule required;" \
    "listener.name.sasl_ssl.oauthbearer.sasl.server.callback.handler.class=$modules.oauthbearer.OAuthBearerValidatorCallbackHandler" \
    "sasl.oauthbearer.jwks.endpoint.url=file://$stores/issuer.jwks" sasl.oauthbearer.expected.{audience=kafka,issuer=weir-test}
}

kdc_start() {
  local PATH=$cache/krb5/sbin:$cache/krb5/bin:$PATH principal
  local -x KRB5_CONFIG=$PWD/krb5.conf KRB5_KDC_PROFILE=$PWD/krb5.conf
  cat >krb5.conf <<END
[libdefaults]
default_realm = WEIR.TEST
dns_lookup_kdc = false
udp_preference_limit = 1
# Servers honour a ticket for this many seconds past its end.
clockskew = 10
[kdcdefaults]
kdc_listen = 127.0.0.1:$kdc_port
kdc_tcp_listen = 127.0.0.1:$kdc_port
[realms]
WEIR.TEST = {
  kdc = 127.0.0.1:$kdc_port
  database_name = $PWD/principals
  key_stash_file = $PWD/stash
}
END
  kdb5_util create -s -P master
  for principal in kafka/localhost weir; do
    kadmin.local addprinc -randkey +requires_preauth "$principal"
    kadmin.local ktadd -k "${principal%/*}.keytab" "$principal"
  done
  daemon kdc krb5kdc -n
  until_true kinit -k -t weir.keytab -c weir.ccache weir
}
