# shellcheck shell=bash
version=4.1.2 sink=1.12.0 # that sink does not load in Connect 4.4
need java javac
provide connect-runtime from_maven org.apache.kafka:connect-{runtime,json}:$version org.slf4j:slf4j-simple:1.7.36
provide connect-iceberg from_maven org.apache.iceberg:iceberg-{kafka-connect,parquet,orc,data,core}:$sink \
  org.apache.hadoop:hadoop-client-{api,runtime}:3.5.0
javac -proc:none -cp "$cache/connect-runtime/jars/*:$cache/connect-iceberg/jars/*" -d "$built/connect" \
  bench/contenders/{connect/RunUntilLanded,HourlyTable}.java
echo "Kafka Connect $version with the Iceberg sink $sink"
