# shellcheck shell=bash
# What test/faults/run adds to kafka and hdfs, before which it must be named: a listener for each worker, two more
# datanodes, and restarts. A listener or datanode advertises a proxy's address, and is exported as ADVERTISED>LISTENING.

start_limit=900 # seconds: six JVMs start at once

faults_install() { :; }

faults_export() {
  local i proxy port
  faults_brokers=() faults_datanodes=()
  for i in 0 1 2; do
    take_port proxy port
    faults_brokers+=("127.0.0.1:$proxy>127.0.0.1:$port")
    take_port port
    faults_datanodes+=("127.0.0.2:$port>127.0.0.1:$port") # a datanode can advertise only another host
  done
  export WEIR_TEST_FAULTS_BROKERS=${faults_brokers[*]} WEIR_TEST_FAULTS_DATANODES=${faults_datanodes[*]}
  export WEIR_TEST_FAULTS_SERVICES=$data WEIR_TEST_FAULTS_RESTART=$data/faults/restart
  export JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 # a broker that is often restarted gains nothing from compiling more
}

broker_arguments() {
  local i advertised=PLAINTEXT://$WEIR_TEST_KAFKA protocols=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
  local listening=$advertised,CONTROLLER://127.0.0.1:$kafka_controller_port
  for i in 0 1 2; do
    listening+=,WORKER$i://${faults_brokers[i]#*>} advertised+=,WORKER$i://${faults_brokers[i]%>*} protocols+=,WORKER$i:PLAINTEXT
  done
  printf -- '--override %s\n' "listeners=$listening" "advertised.listeners=$advertised" "listener.security.protocol.map=$protocols"
}

# The namenodes keep their defaults, so they offer a dead datanode to writers for ten minutes more.
datanode_arguments() { echo "-D dfs.datanode.hostname=127.0.0.2 -D dfs.datanode.address=${faults_datanodes[${1:-0}]#*>}"; }

faults_start() {
  local i
  until [ -e "$data/hdfs/datanode.log" ]; do sleep 0.3; done
  for i in 1 2; do
    # shellcheck disable=SC2046
    daemon "datanode-$i" java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$data/hdfs/conf:$cache/hadoop/jars/*" \
      org.apache.hadoop.hdfs.server.datanode.DataNode -D "dfs.datanode.data.dir=$PWD/$i" $(datanode_arguments "$i")
  done
  for i in 1 2; do until_true grep -qs 'Successfully sent block report' "datanode-$i.log"; done
  mkfifo restart
  touch ready
  faults_restart_on_request <>restart
}

# Each line of input names a service, and a daemon of it that has ended.
faults_restart_on_request() {
  local service name command
  unset -f broker_arguments datanode_arguments # the commands have them already
  while read -r service name; do
    cd "$data/$service" || exit
    mapfile -d '' command <"$name.command"
    daemon "$name" "${command[@]}"
  done
}
