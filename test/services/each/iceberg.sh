# shellcheck shell=bash
# Apache Iceberg's own REST catalog, and a Python with PyIceberg and the newest Spark that Iceberg supports.

iceberg_install() {
  local version=1.12.0
  need java
  provide iceberg-rest from_maven org.apache.iceberg:iceberg-{api,core}:$version org.apache.iceberg:iceberg-core:$version:tests \
    org.eclipse.jetty.ee10:jetty-ee10-servlet:12.1.15 org.xerial:sqlite-jdbc:3.50.3.0 org.apache.hadoop:hadoop-client-{api,runtime}:3.5.0
  provide iceberg-spark from_maven org.apache.iceberg:iceberg-{spark-runtime-4.1_2.13,aws-bundle}:$version \
    org.xerial:sqlite-jdbc:3.50.3.0 org.postgresql:postgresql:42.7.15 com.mysql:mysql-connector-j:9.6.0
  provide iceberg-python from_pip pyspark==4.1.4 'pyiceberg[pyarrow,sql-postgres]==0.12.0' pymysql==1.2.4
}

iceberg_export() {
  take_port iceberg_port
  export WEIR_TEST_ICEBERG_REST=http://127.0.0.1:$iceberg_port WEIR_TEST_ICEBERG_JARS=$cache/iceberg-spark/jars
  export WEIR_TEST_ICEBERG_PYTHON=$cache/iceberg-python/bin/python SPARK_LOCAL_IP=127.0.0.1
}

iceberg_start() {
  daemon server java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$cache/iceberg-rest/jars/*" \
    "$services_dir/iceberg/RestCatalog.java" "$iceberg_port" "$PWD"
  until_true grep -q '^listening' server.log
}
