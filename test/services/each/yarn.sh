# shellcheck shell=bash
# YARN for MapReduce jobs: a resource manager and one node manager. Jobs stage their files in hdfs, which must come first.

yarn_install() {
  need java
  provide yarn from_maven org.apache.hadoop:hadoop-{client,common,mapreduce-client-app,yarn-server-{resourcemanager,nodemanager,timelineservice}}:3.5.0 \
    org.bouncycastle:bcpkix-jdk18on:1.82 com.fasterxml.jackson.core:jackson-core:2.18.6 # which Maven would leave out, and take too old
}

yarn_export() {
  take_port yarn_port yarn_scheduler_port yarn_tracker_port
  export WEIR_TEST_YARN=$data/yarn # has conf/, and containers' files under logs/ and local/
  export WEIR_TEST_YARN_CLASSPATH="$data/yarn/conf:$WEIR_TEST_HDFS_CONF:$cache/yarn/jars/*"
}

# Finished containers' files are kept, for tests to search.
yarn_settings() {
  cat <<END
yarn.resourcemanager.hostname 127.0.0.1
yarn.resourcemanager.address 127.0.0.1:$yarn_port
yarn.resourcemanager.scheduler.address 127.0.0.1:$yarn_scheduler_port
yarn.resourcemanager.resource-tracker.address 127.0.0.1:$yarn_tracker_port
yarn.resourcemanager.admin.address 127.0.0.1:0
yarn.resourcemanager.webapp.address 127.0.0.1:0
yarn.resourcemanager.connect.retry-interval.ms 500
yarn.scheduler.capacity.maximum-am-resource-percent 0.5
yarn.scheduler.capacity.root.queues default
yarn.scheduler.capacity.root.default.capacity 100
yarn.nodemanager.hostname localhost
yarn.nodemanager.aux-services mapreduce_shuffle
mapreduce.shuffle.port 0
yarn.nodemanager.localizer.address 127.0.0.1:0
yarn.nodemanager.webapp.address 127.0.0.1:0
yarn.nodemanager.local-dirs $PWD/local
yarn.nodemanager.log-dirs $PWD/logs
yarn.nodemanager.env-whitelist JAVA_HOME,JAVA_TOOL_OPTIONS,PATH,LANG,AWS_EC2_METADATA_DISABLED
yarn.nodemanager.delete.debug-delay-sec 3600
yarn.nodemanager.disk-health-checker.enable false
yarn.nodemanager.resource.memory-mb 16384
yarn.application.classpath $WEIR_TEST_YARN_CLASSPATH
mapreduce.application.classpath $WEIR_TEST_YARN_CLASSPATH
mapreduce.framework.name yarn
mapreduce.jobhistory.address
END
}

yarn_start() {
  local java=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 --add-opens=java.base/java.lang=ALL-UNNAMED -cp "$WEIR_TEST_YARN_CLASSPATH")
  local package=org.apache.hadoop.yarn.server
  yarn_settings | sed 's/^[^ ]*$/& /' | hdfs_configure
  mv conf/core-site.xml conf/yarn-site.xml
  mv conf/hdfs-site.xml conf/mapred-site.xml
  cp conf/yarn-site.xml conf/capacity-scheduler.xml
  JAVA_HOME=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
  export JAVA_HOME
  until_true test -e "$data/hdfs/ready"
  daemon resourcemanager "${java[@]}" $package.resourcemanager.ResourceManager
  daemon nodemanager "${java[@]}" $package.nodemanager.NodeManager
  until_true grep -qs 'Registered with ResourceManager' nodemanager.log
}
