# shellcheck shell=bash
# HDFS without Kerberos: the nameservice "lake", whose namenode "one" is active
# and "two" standby, and one datanode.

hdfs_install() {
  need java
  provide hadoop from_maven org.apache.hadoop:hadoop-{common,hdfs,client}:3.5.0
}

hdfs_export() {
  take_port hdfs_rpc_one hdfs_rpc_two hdfs_http_one hdfs_http_two
  export WEIR_TEST_HDFS=hdfs://127.0.0.1:$hdfs_rpc_one
  export WEIR_TEST_HDFS_CONF=$data/hdfs/conf   # a HADOOP_CONF_DIR
  export WEIR_TEST_HADOOP_JARS=$cache/hadoop/jars
}

# hdfs_settings HOST RPC_ONE RPC_TWO HTTP_ONE HTTP_TWO
hdfs_settings() {
  cat <<END
fs.defaultFS hdfs://lake
hadoop.tmp.dir $PWD/tmp
dfs.nameservices lake
dfs.ha.namenodes.lake one,two
dfs.ha.fencing.methods shell(true)
dfs.client.failover.proxy.provider.lake org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider
dfs.namenode.rpc-address.lake.one $1:$2
dfs.namenode.rpc-address.lake.two $1:$3
dfs.namenode.http-address.lake.one $1:$4
dfs.namenode.http-address.lake.two $1:$5
dfs.namenode.name.dir.lake.one $PWD/one
dfs.namenode.name.dir.lake.two $PWD/two
dfs.namenode.shared.edits.dir file://$PWD/edits
dfs.namenode.safemode.extension 0
dfs.namenode.redundancy.considerLoad false
dfs.datanode.hostname localhost
dfs.datanode.address 127.0.0.1:0
dfs.datanode.ipc.address 127.0.0.1:0
dfs.datanode.http.address 127.0.0.1:0
dfs.heartbeat.interval 1
dfs.replication 1
END
}

# hdfs_configure makes ./conf from the KEY VALUE lines on its input.
hdfs_configure() {
  # The daemons look for their web pages on the class path, and the jars have none.
  mkdir -p edits conf/webapps/{static,hdfs,datanode}
  cat >conf/core-site.xml <<XML
<configuration>
$(sed -E 's|([^ ]+) (.*)|<property><name>\1</name><value>\2</value></property>|')
</configuration>
XML
  cp conf/core-site.xml conf/hdfs-site.xml # or Hadoop's defaults for HDFS would override it
  cat >conf/log4j.properties <<END
log4j.rootLogger=INFO,stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.Target=System.err
log4j.appender.stderr.layout=org.apache.log4j.TTCCLayout
END
}

hdfs_has_both_reports() { [ "$(grep -cs 'Successfully sent block report' datanode.log)" -ge 2 ]; }

hdfs_start() {
  local java=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$WEIR_TEST_HDFS_CONF:$WEIR_TEST_HADOOP_JARS/*")
  local package=org.apache.hadoop.hdfs id
  hdfs_settings 127.0.0.1 "$hdfs_rpc_one" "$hdfs_rpc_two" "$hdfs_http_one" "$hdfs_http_two" | hdfs_configure
  "${java[@]}" $package.server.namenode.NameNode -D dfs.ha.namenode.id=one -format -force
  cp -R one two
  for id in one two; do
    daemon "namenode-$id" "${java[@]}" $package.server.namenode.NameNode -D "dfs.ha.namenode.id=$id"
  done
  daemon datanode "${java[@]}" $package.server.datanode.DataNode
  until_true hdfs_has_both_reports
  "${java[@]}" $package.tools.DFSHAAdmin -transitionToActive one
}
