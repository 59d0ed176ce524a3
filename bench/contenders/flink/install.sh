# shellcheck shell=bash
version=2.2.1
need java javac
provide flink from_maven \
  org.apache.flink:flink-{clients,streaming-java,table-api-java,table-planner-loader,table-runtime}:$version \
  org.apache.flink:flink-{connector-base,connector-files,json,parquet,avro}:$version \
  org.apache.flink:flink-connector-kafka:5.0.0-2.2 org.apache.hadoop:hadoop-client-{api,runtime}:3.5.0
provide flink-s3 from_maven org.apache.flink:flink-s3-fs-hadoop:2.2.0
provide flink-iceberg from_maven org.apache.iceberg:iceberg-flink-runtime-2.1:1.12.0
javac -proc:none -cp "$cache/flink/jars/*:$cache/flink-iceberg/jars/*" -d "$built/flink" bench/contenders/{flink/RunScript,HourlyTable}.java
echo "Flink $version, with the S3 file system of 2.2.0 and Iceberg 1.12.0's runtime for 2.1"
