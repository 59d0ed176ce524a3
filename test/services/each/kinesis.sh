# shellcheck shell=bash
# kinesalite, an emulator of Kinesis. test/realsvc/kinesis.go describes it.

# from_npm DIR PACKAGE@VERSION... fills DIR/node_modules.
from_npm() { npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$@"; }

kinesis_install() {
  need curl node npm
  provide kinesalite from_npm kinesalite@3.3.3
}

kinesis_export() {
  take_port kinesis_port
  export WEIR_TEST_KINESIS=http://127.0.0.1:$kinesis_port
}

# Its own command would listen on every interface.
kinesis_start() {
  daemon server node -e "require('$cache/kinesalite/node_modules/kinesalite')(
    {createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 1000}).listen($kinesis_port, '127.0.0.1')"
  until_true curl --silent --output /dev/null --noproxy '*' "http://127.0.0.1:$kinesis_port"
}
